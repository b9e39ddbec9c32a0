"""A room of radios, simulated as rays.

A link's field is the sum of its direct path and one bounce each off the floor, the walls, some
fixed reflectors and the bodies. A wall or a body weakens every path that it stands in. Fades, and
their dependence on the channel, come out of the paths' phases. None of this is what the localizers
assume, so a simulated result does not flatter them by construction.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from radioshadow.arrays import Floats
from radioshadow.data.labels import Point
from radioshadow.data.site import Site
from radioshadow.simulation.bodies import PERSON, Body
from radioshadow.simulation.building import Building, furniture
from radioshadow.simulation.changes import Change
from radioshadow.simulation.environments import OUTDOOR, Environment
from radioshadow.simulation.rays import NEAR_FIELD, Rays, field
from radioshadow.simulation.routes import Routes

REFLECTORS = 24
FAR_AWAY = 1e6
"""Metres to a body that is absent."""


class Room:
    """A site in an environment. The seed fixes the room, and then the noise of each sample."""

    def __init__(
        self,
        site: Site,
        environment: Environment = OUTDOOR,
        channels: int | None = None,
        seed: int = 0,
        changes: Sequence[Change] = (),
    ) -> None:
        self.site, self.environment, self.changes = site, environment, tuple(changes)
        self.channels = tuple(map(str, range(channels or environment.channels)))
        self.period = site.frame_period or environment.period
        self.rng = rng = np.random.default_rng(seed)
        self._nodes = nodes = site.positions
        size = len(nodes)
        self.report_offsets = rng.uniform(0, self.period, size) * (not environment.synchronised)
        """When in each period each node takes its readings, in seconds."""
        self._report_loss = np.full(size, environment.lost_reports)
        self._report_loss[rng.permutation(size)[: round(environment.lossy_share * size)]] = 0.5
        self._unheard = np.eye(size, dtype=bool) | ~(site.enabled & site.enabled[:, None])
        self._length = np.maximum(cdist(nodes, nodes), NEAR_FIELD)
        self._rays = self._trace()
        self._budget_db = self._link_budget()

    @cached_property
    def routes(self) -> Routes:
        return Routes(self.site)

    def sample(
        self,
        people: Sequence[Point] | Floats = (),
        time: float = 0.0,
        bodies: Sequence[Body] | None = None,
    ) -> Floats:
        """One frame `[channel, rx, tx]` of whole dBm with people at these places, in metres.

        `bodies` says what is at each place, if not a standing person. Places `[rx, body, 2]` are
        those that each receiver finds, NaN for one that is not there yet.
        """
        environment, rng = self.environment, self.rng
        places = np.asarray(people if np.ndim(people) == 3 else np.reshape(people, (1, -1, 2)))
        kinds = np.reshape(bodies or [PERSON] * places.shape[1], (-1, len(Body._fields)))
        places = places + rng.normal(0, 1, places.shape[1:]) * kinds[:, -1:]
        seen = np.empty((len(self._nodes), *places.shape[1:]))
        seen[:] = np.where(np.isnan(places), FAR_AWAY, places)
        strength = np.abs(field(self._rays, seen, kinds))
        amplitude = np.abs(strength + rng.normal(0, environment.flutter, strength.shape))
        rss = self._budget_db + 20 * np.log10(amplitude + 0.02)
        rss += rng.normal(0, environment.noise_db, rss.shape)
        for change in self.changes:
            rss += change.offset(time)
        rss = np.minimum(np.rint(rss), environment.strongest_dbm)

        lost = rng.random(rss.shape) < environment.lost_packets
        lost |= rng.random((*rss.shape[:2], 1)) < self._report_loss[:, None]
        lost |= (rss < environment.sensitivity_dbm) | self._unheard
        return np.where(lost, np.nan, rss).astype(np.float32)

    def _trace(self) -> Rays:
        environment, rng, nodes, length = self.environment, self.rng, self._nodes, self._length
        size = len(nodes)
        wavenumbers = 2 * np.pi * np.linspace(2.405e9, 2.48e9, len(self.channels)) / 3e8

        def phase(distance: Floats) -> np.ndarray:
            return np.asarray(np.exp(-1j * np.multiply.outer(wavenumbers, distance)))

        building = Building.of(self.site, environment, rng)
        walled = len(building.walls) > 0
        if walled:
            reflectors = furniture(self.site, 2 * REFLECTORS, rng)
        else:
            reflectors = _scatter_round(nodes, environment.echo_distance, rng)
        legs, clear = cdist(nodes, reflectors), building.let_through(nodes[:, None], nodes)
        strength = rng.normal(size=len(reflectors)) + 1j * rng.normal(size=len(reflectors))
        reflectance = np.tile(strength, (size, size, 1))
        if walled:  # Then a link's echoes come mostly from its own room.
            left = building.let_through(nodes[:, None], reflectors)
            detour = np.maximum(legs[:, None] + legs, length[..., None])
            reflectance *= left[:, None] * left * length[..., None] / detour
        reflectance *= environment.echo / np.median(np.linalg.norm(reflectance, axis=2) / clear)
        heights = rng.uniform(*environment.heights, size)
        via_floor = np.hypot(length, heights[:, None] + heights)
        points, via_wall, left = building.bounces(nodes)
        mirrored = -environment.wall_echo * left * np.minimum(length[..., None] / via_wall, 1)
        # A body is no mirror: each link meets it from its own side, with its own phase.
        aspect = rng.normal(size=(size, size)) + 1j * rng.normal(size=(size, size))
        return Rays(
            nodes=nodes,
            heights=heights,
            wavenumbers=wavenumbers,
            direct=clear * phase(length),
            floor=environment.floor_echo * clear * phase(via_floor),
            reflectors=reflectors,
            legs=phase(legs),
            reflectance=reflectance,
            bounce_points=np.ascontiguousarray(points),
            bounces=np.ascontiguousarray(mirrored * phase(via_wall)),
            walls=building.walls,
            transmission=building.transmission,
            body_echo=environment.body_echo * (aspect + aspect.T) / 2,
            body_loss_db=float(environment.body_loss_db),
            body_focus=float(environment.body_focus),
        )

    def _link_budget(self) -> Floats:
        """The dBm `[rx, tx]` that each direct path alone would deliver."""
        environment, rng, size = self.environment, self.rng, len(self._nodes)
        spreading = 10 * environment.path_loss_exponent * np.log10(self._length)
        obstacles = rng.normal(0, environment.obstacle_db / np.sqrt(2), (size, size))
        hardware = rng.normal(0, environment.hardware_db, (2, size))
        places = self._nodes @ np.array([1, 1j])
        off_axis = np.angle(places - places[:, None]) - np.angle(places.mean() - places)[:, None]
        beam = environment.beam_db / 2 * np.cos(off_axis)
        each_end = obstacles + beam
        budget = environment.dbm_at_one_metre - spreading + each_end + each_end.T
        return np.asarray(budget + hardware[0][:, None] + hardware[1])


def _scatter_round(nodes: Floats, margin: float, rng: np.random.Generator) -> Floats:
    """Reflectors outside the box that the nodes span, and within `margin` of it."""
    low, high = nodes.min(axis=0), nodes.max(axis=0)
    bearing = rng.uniform(0, 2 * np.pi, REFLECTORS)
    outward = np.stack([np.cos(bearing), np.sin(bearing)], axis=1)
    outward /= np.abs(outward).max(axis=1, keepdims=True)
    half = (high - low) / 2 + rng.uniform(0.1, 1, (REFLECTORS, 1)) * margin
    return np.asarray((low + high) / 2 + outward * half)
