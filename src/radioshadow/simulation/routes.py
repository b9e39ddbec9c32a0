"""The shortest way on foot between two places: round corners, and through doorways."""

import numpy as np
import shapely
from scipy.sparse.csgraph import shortest_path

from radioshadow.arrays import Floats
from radioshadow.data.site import Site
from radioshadow.errors import InputError

CLEARANCE = 0.2
"""How close to a wall one walks, in metres. A doorway must be wider than twice this."""


def route_length(corners: Floats) -> float:
    return float(np.hypot(*np.diff(corners, axis=0).T).sum())


def round_about(outline: Floats, gap: float) -> Floats:
    """The corners of a closed path `gap` metres outside an outline; the last is the first."""
    grown = shapely.Polygon(outline).buffer(gap, join_style="mitre")
    return shapely.get_coordinates(shapely.get_exterior_ring(grown))


class Routes:
    """A visibility graph on the corners of the floor that is clear of walls."""

    def __init__(self, site: Site) -> None:
        floor, self._site = site.floor, site
        self._open_plan = not (site.outline or site.walls)
        walls = shapely.MultiLineString(list(floor.walls))
        self._clear = shapely.Polygon(floor.outline).buffer(
            -CLEARANCE, join_style="mitre"
        ) - walls.buffer(CLEARANCE, cap_style="square", join_style="mitre")
        self._walkable = self._clear.buffer(1e-6, join_style="mitre")
        shapely.prepare(self._walkable)
        self._corners = np.unique(shapely.get_coordinates(self._clear), axis=0)
        self._distance, self._before = shortest_path(
            self._in_sight(self._corners, self._corners), return_predecessors=True
        )

    def between(self, start: Floats, goal: Floats) -> Floats:
        """The route's corners `[corner, 2]` in metres, with both ends."""
        if self._open_plan:
            return np.array([start, goal])
        if self._clear.is_empty:
            raise InputError(f"the floor of {self._site.name} is too narrow to walk on")
        steps_out = shapely.shortest_line(self._clear, shapely.points([start, goal]))
        ends = shapely.get_coordinates(steps_out)[::2]
        turns = [] if self._in_sight(ends[:1], ends[1:]) < np.inf else self._turns(ends)
        route = np.array([start, ends[0], *turns, ends[1], goal])
        moves = np.linalg.norm(np.diff(route, axis=0), axis=1) > 1e-6
        return np.vstack([route[:-1][moves] if moves.any() else start, goal])

    def _turns(self, ends: Floats) -> list[Floats]:
        to_first, from_last = self._in_sight(ends, self._corners)
        lengths = to_first[:, None] + self._distance + from_last
        if np.isinf(lengths.min()):
            here, there = (
                tuple(end) for end in (ends / self._site.metres_per_unit).round(1).tolist()
            )
            raise InputError(
                f"no doorway leads from {here} to {there}; leave a gap between the walls, "
                f"over {2 * CLEARANCE / self._site.metres_per_unit:.1f} {self._site.units} wide"
            )
        first, last = np.unravel_index(lengths.argmin(), lengths.shape)
        backwards = [last]
        while backwards[-1] != first:
            backwards.append(self._before[first, backwards[-1]])
        return list(self._corners[backwards[::-1]])

    def _in_sight(self, starts: Floats, ends: Floats) -> Floats:
        """The length `[start, end]` of each straight walk, infinite if it is barred."""
        pairs = np.stack(np.broadcast_arrays(starts[:, None], ends), axis=2)
        lengths = np.linalg.norm(starts[:, None] - ends, axis=2)
        free = shapely.covers(self._walkable, shapely.linestrings(pairs)) | (lengths == 0)
        return np.where(free, lengths, np.inf)
