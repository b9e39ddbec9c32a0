"""Walls as radio waves meet them: each lets a share through, and mirrors another."""

from dataclasses import dataclass

import numpy as np
import shapely

from radioshadow.arrays import Floats
from radioshadow.data.site import Site
from radioshadow.simulation.environments import Environment
from radioshadow.simulation.rays import through_walls
from radioshadow.simulation.routes import round_about

SKIN = 0.05
"""Metres from the outline to the outer wall, so that a node on the outline is indoors."""
BOUNCES = 6
"""How many of each link's reflections off walls are traced: the shortest."""
FURNITURE_DEPTH = 0.6
NEIGHBOURS_SHARE = 0.15
"""The share of reflectors that lie beyond the outer wall."""


@dataclass(frozen=True)
class Building:
    walls: Floats
    """`[wall, end, 2]` in metres, the outer ones included."""
    transmission: Floats
    """The share of amplitude that passes each wall."""

    @classmethod
    def of(cls, site: Site, environment: Environment, rng: np.random.Generator) -> "Building":
        floor = site.floor
        walls = floor.walls
        loss_db = environment.wall_db * rng.uniform(0.6, 1.4, len(walls))
        if site.outline and environment.outer_wall_db:
            corners = round_about(floor.outline, SKIN)
            walls = np.vstack([walls, np.stack([corners[:-1], corners[1:]], axis=1)])
            loss_db = np.append(loss_db, np.full(len(corners) - 1, environment.outer_wall_db))
        return cls(walls, 10 ** (-loss_db / 20))

    def let_through(self, starts: Floats, ends: Floats) -> Floats:
        """The share of amplitude left on each straight path; `starts` and `ends` broadcast."""
        paths = np.stack(np.broadcast_arrays(starts, ends), axis=-2)
        left = through_walls(paths.reshape(-1, 2, 2), self.walls, self.transmission)
        return left.reshape(paths.shape[:-2])

    def bounces(self, nodes: Floats) -> tuple[Floats, Floats, Floats]:
        """Each link's mirror reflections `[rx, tx, bounce]`, by the method of images.

        Returns where each meets its wall, its length, and the share of it that other walls let
        through, which is 0 where a link has no further reflection.
        """
        first, along = self.walls[:, 0], self.walls[:, 1] - self.walls[:, 0]
        span = np.linalg.norm(along, axis=1)
        tangent = along / span[:, None]
        normal = tangent[:, ::-1] * (1, -1)
        offset = nodes[:, None] - first
        s, d = (offset * tangent).sum(-1), (offset * normal).sum(-1)
        same_side, depth = d[:, None] * d > 0, np.abs(d[:, None] + d) + 1e-12
        meets = s[:, None] + (s - s[:, None]) * np.abs(d[:, None]) / depth
        hits = same_side & (meets >= 0) & (meets <= span)
        length = np.hypot(s - s[:, None], depth)
        wall = np.argsort(np.where(hits, length, np.inf), axis=-1)[..., :BOUNCES]
        meets, length, hits, side = (
            np.take_along_axis(each, wall, -1)
            for each in (meets, length, hits, np.broadcast_to(np.sign(d), hits.shape))
        )
        just_off = 1e-4 * side[..., None] * normal[wall]  # so that it does not cross its own wall
        points = first[wall] + meets[..., None] * tangent[wall] + just_off
        left = self.let_through(nodes[:, None, None], points)
        return points, length, hits * left * self.let_through(points, nodes[:, None])


def furniture(site: Site, count: int, rng: np.random.Generator) -> Floats:
    """Reflectors that stand along the walls, with a few beyond the outline."""
    floor = site.floor
    lines = shapely.MultiLineString([[*floor.outline, floor.outline[0]], *floor.walls])
    feet = shapely.line_interpolate_point(lines, rng.random(20 * count), normalized=True)
    places = shapely.get_coordinates(feet) + rng.uniform(-1, 1, (len(feet), 2)) * FURNITURE_DEPTH
    indoors = floor.contains(places)
    beyond = places[~indoors][: round(NEIGHBOURS_SHARE * count)]
    return np.vstack([beyond, places[indoors]])[:count]
