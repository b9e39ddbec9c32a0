"""A room of radios, simulated as rays.

A link's field is the sum of its direct path and one bounce each off the floor, some fixed
reflectors and the people. A body weakens every path that it stands in. Fades, and their dependence
on the channel, come out of the paths' phases. None of this is what the localizers assume, so a
simulated result does not flatter them by construction.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from radioshadow.arrays import Floats
from radioshadow.data.labels import Point
from radioshadow.data.site import Site
from radioshadow.simulation.changes import Change
from radioshadow.simulation.environments import OUTDOOR, Environment

REFLECTORS = 24
BODY_RADIUS = 0.13
SWAY = 0.008
"""How far, in metres, someone who stands still moves between frames."""
NEAR_FIELD = 0.3
WAVELENGTH = 0.123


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

        hertz = np.linspace(2.405e9, 2.48e9, len(self.channels))
        self._wavenumber = (2 * np.pi * hertz / 3e8)[:, None, None]
        self._length = np.maximum(cdist(nodes, nodes), NEAR_FIELD)
        self._direct = np.exp(-1j * self._wavenumber * self._length)
        self._reflectors = _scatter_round(nodes, environment.echo_distance, rng)
        self._legs = np.exp(-1j * self._wavenumber * cdist(nodes, self._reflectors))
        strength = rng.normal(size=REFLECTORS) + 1j * rng.normal(size=REFLECTORS)
        self._reflectance = environment.echo * strength / np.linalg.norm(strength)
        height = rng.uniform(0.8, 1.2, size)
        via_floor = np.hypot(self._length, height[:, None] + height)
        self._floor = environment.floor_echo * np.exp(-1j * self._wavenumber * via_floor)
        # A body is no mirror: each link meets it from its own side, with its own phase.
        aspect = rng.normal(size=(size, size)) + 1j * rng.normal(size=(size, size))
        self._body_echo = environment.body_echo * (aspect + aspect.T) / 2
        self._budget_db = self._link_budget()

    def sample(self, people: Sequence[Point] | Floats = (), time: float = 0.0) -> Floats:
        """One frame `[channel, rx, tx]` of whole dBm with people at these places, in metres."""
        environment, rng = self.environment, self.rng
        bodies = np.reshape(people, (-1, 2))
        field = self._field(bodies + rng.normal(0, SWAY, bodies.shape))
        amplitude = np.abs(np.abs(field) + rng.normal(0, environment.flutter, field.shape))
        rss = self._budget_db + 20 * np.log10(amplitude + 0.02)
        rss += rng.normal(0, environment.noise_db, rss.shape)
        for change in self.changes:
            rss += change.offset(time)
        rss = np.minimum(np.rint(rss), environment.strongest_dbm)

        lost = rng.random(rss.shape) < environment.lost_packets
        lost |= rng.random((*rss.shape[:2], 1)) < self._report_loss[:, None]
        lost |= (rss < environment.sensitivity_dbm) | np.eye(len(self._nodes), dtype=bool)
        return np.where(lost, np.nan, rss).astype(np.float32)

    def _field(self, bodies: Floats) -> np.ndarray:
        """Each link's complex field, where 1 is its direct path with nothing in the way."""
        clear = self._let_through(self._nodes, bodies)
        field = self._direct * clear + self._floor * clear**0.5  # Legs are thinner than a trunk.
        legs = self._legs * self._let_through(self._reflectors, bodies)
        field = field + (legs * self._reflectance) @ legs.transpose(0, 2, 1)
        for reach in np.maximum(cdist(bodies, self._nodes), NEAR_FIELD):
            leg = np.exp(-1j * self._wavenumber[:, 0] * reach) / reach
            # A body scatters mostly forward: strongest when the bounce is barely a detour.
            forward = (self._length / (reach[:, None] + reach)) ** self.environment.body_focus
            bounce = forward * self._length * leg[:, :, None] * leg[:, None, :]
            field = field + self._body_echo * bounce
        return np.asarray(field)

    def _let_through(self, ends: Floats, bodies: Floats) -> Floats:
        """The share of amplitude that the bodies leave on each path `[node, end]`."""
        way = ends - self._nodes[:, None]
        squared_length = np.maximum((way**2).sum(axis=-1), 1e-9)
        loss_db = np.zeros(squared_length.shape)
        for offset in bodies[:, None, None] - self._nodes[:, None]:
            along = np.clip((offset * way).sum(axis=-1) / squared_length, 0, 1)
            squared_miss = ((offset - along[..., None] * way) ** 2).sum(axis=-1)
            # The Fresnel zone is widest mid-path, where a shadow is broader and shallower.
            fresnel = WAVELENGTH * np.sqrt(squared_length) * along * (1 - along)
            squared_width = BODY_RADIUS**2 + fresnel / 8
            depth = self.environment.body_loss_db * BODY_RADIUS / np.sqrt(squared_width)
            loss_db += depth * np.exp(-squared_miss / (2 * squared_width))
        return np.asarray(10 ** (-loss_db / 20))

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
