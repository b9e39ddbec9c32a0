"""The link model that the guard and the localizers share."""

from functools import cached_property

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.data.grid import Grid
from radioshadow.model import body
from radioshadow.model.background import Background
from radioshadow.model.fingerprints import Fingerprints

# The score that a person must gain to be believed. A cell's is higher: there are more of them,
# and the physical model is loose enough to fit a few chance changes.
SPOT_PRICE, CELL_PRICE = 0.5, 6.0
OFF_SURVEY_PRICE = 4.0  # people are mostly found where they were surveyed
# A body right beside a node looks much like that one node being bumped, or lying.
BESIDE_NODE, BESIDE_NODE_PRICE = 0.5, 12.0


class LinkModel:
    """What a person does to each link at each place.

    Places are the surveyed spots, which have fingerprints, then the grid's cells, which have the
    physical model. Link tables here are float32 `[..., channel, link]`, link = rx * nodes + tx.
    """

    def __init__(self, nodes: Floats, background: Background, fingerprints: Fingerprints) -> None:
        self.nodes = nodes
        self.grid = Grid.around(np.vstack([nodes, fingerprints.spots]))
        self.places: Floats = np.vstack([fingerprints.spots, self.grid.centres])
        self._points = self.places @ np.array([1, 1j])
        self.spot_count = len(fingerprints.spots)
        surveyed = np.arange(len(self.places)) < self.spot_count
        nearest_node = np.min([self.distances_from(node) for node in nodes], axis=0)
        self.beside_node: Mask = (nearest_node < BESIDE_NODE) & ~surveyed
        cell_price = CELL_PRICE + OFF_SURVEY_PRICE * bool(self.spot_count)
        prices = np.where(surveyed, SPOT_PRICE, cell_price) + BESIDE_NODE_PRICE * self.beside_node
        self.entry_prices: Floats = prices.astype(np.float32)
        self.spaces: list[int] = fingerprints.spaces.tolist()

        self.calibrated = np.isfinite(flatten(background.mean))
        self.quiet_variance = flatten(background.spread**2)
        self.baselines = flatten(fingerprints.baselines)
        self.spot_mean = flatten(fingerprints.mean)
        self.spot_variance = flatten(fingerprints.variance)

        fade = body.fade_levels(nodes, background.mean)
        self.restlessness = flatten(fingerprints.restlessness)
        effects = [body.body_effect(space, nodes, fade) for space in body.SURROUNDINGS]
        # Bands in which a body is not felt are all alike, so each space keeps only the first.
        felt = [int(variance.any(axis=(1, 2, 3)).sum()) for _, variance in effects]
        self.band_mean = [
            flatten(mean[: n + 1]) for (mean, _), n in zip(effects, felt, strict=True)
        ]
        self.band_variance = [
            flatten(variance[: n + 1]) for (_, variance), n in zip(effects, felt, strict=True)
        ]
        self._entries = np.arange(self.calibrated.size).reshape(self.calibrated.shape)
        self._reaches: dict[int, tuple[Ints, Ints]] = {}

    @cached_property
    def bands(self) -> Ints:
        """The detour band `[place, link]`."""
        return np.array([body.bands(self.nodes, place).ravel() for place in self.places])

    @cached_property
    def place_cells(self) -> Ints:
        return self.grid.cells_of(self.places)

    def reach(self, space: int) -> tuple[Ints, Ints]:
        """For each cell, the node pairs that a body there disturbs.

        Cell `c` has `entries[starts[c]:starts[c + 1]]`, each an index into `[band, rx, tx]`
        with rx above tx.
        """
        if space not in self._reaches:
            bands = self.bands[self.spot_count :]
            one_direction = np.tri(len(self.nodes), k=-1, dtype=bool).ravel()
            near = (bands < len(self.band_mean[space]) - 1) & one_direction
            entries = bands[near].astype(np.uint32) * bands.shape[1] + np.nonzero(near)[1]
            starts = np.r_[0, np.cumsum(near.sum(axis=1))]
            self._reaches[space] = starts.astype(np.uint32), entries.astype(np.uint32)
        return self._reaches[space]

    def distances_from(self, point: Floats | tuple[float, float]) -> Floats:
        distances: Floats = np.abs(self._points - complex(point[0], point[1]))
        return distances

    def crossed(self, links: Mask) -> Mask:
        """The places that at least one of `links[channel, link]` passes through."""
        return np.asarray((self.bands[:, links.any(axis=0)] <= body.CROSSING_BAND).any(axis=1))

    def effect(self, place: int, space: int) -> tuple[Floats, Floats]:
        """The mean and variance that a person at `place` adds to each link."""
        if place < self.spot_count:
            return self.spot_mean[place], self.spot_variance[place]
        return self.body_effect(place, space)

    def body_effect(self, place: int, space: int) -> tuple[Floats, Floats]:
        """The same by the physical model alone."""
        bands = np.minimum(self.bands[place], len(self.band_mean[space]) - 1, dtype=np.intp)
        entries = bands * self._entries.size + self._entries
        return self.band_mean[space].take(entries), self.band_variance[space].take(entries)

    def nearest_place(self, point: Floats) -> int:
        """The surveyed spot at `point` if there is one, or else the cell."""
        distances = self.distances_from(point)
        distances[: self.spot_count] -= self.grid.spacing
        return int(distances.argmin())


def flatten(table: Floats) -> Floats:
    """`[..., rx, tx]` to contiguous float32 `[..., link]`."""
    shape = (*table.shape[:-2], table.shape[-1] ** 2)
    return np.ascontiguousarray(table, np.float32).reshape(shape)
