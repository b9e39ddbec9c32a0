"""What a run of any length leaves behind for plotting, in bounded memory."""

from typing import Generic, TypeVar

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.fix import Fix
from radioshadow.data.site import Site

Item = TypeVar("Item")
STATES = ("occupied", "empty", "unknown")


class Thinned(Generic[Item]):
    """Evenly spaced items of a stream: all of them up to `limit`, then at least half as many."""

    def __init__(self, limit: int) -> None:
        self.limit, self.stride, self._seen = limit, 1, 0
        self.items: list[Item] = []

    def due(self) -> bool:
        """Count one item, and say whether to append it to `items`. Others need not be made."""
        position, self._seen = self._seen, self._seen + 1
        if position % self.stride == 0 and len(self.items) == self.limit:
            self.items, self.stride = self.items[::2], self.stride * 2
        return position % self.stride == 0


class Timeline:
    """How many frames had each state, dead node and suspect node, in slices that widen to fit."""

    SLICES = 512

    def __init__(self, site: Site) -> None:
        self._index = {name: row for row, name in enumerate(site.ids)}
        self._states: Floats = np.zeros((len(STATES), self.SLICES))
        self._health: Floats = np.zeros((2, len(site.ids), self.SLICES))
        self._starts = np.zeros(self.SLICES)
        self._width, self.frames, self.end = 1, 0, 0.0

    def add(self, fix: Fix) -> None:
        if self.frames == self._width * self.SLICES:
            self._states, self._health = _halved(self._states), _halved(self._health)
            self._starts[: self.SLICES // 2] = self._starts[::2]
            self._width *= 2
        column, within = divmod(self.frames, self._width)
        if not within:
            self._starts[column] = fix.time
        self._states[STATES.index(fix.state), column] += 1
        for counts, names in zip(self._health, (fix.dead, fix.suspect), strict=True):
            for name in names:
                counts[self._index[name], column] += 1
        self.frames, self.end = self.frames + 1, fix.time

    @property
    def starts(self) -> Floats:
        """The time at which each slice in use begins."""
        return self._starts[: -(-self.frames // self._width)]

    @property
    def states(self) -> Floats:
        """`[state, slice]`, in the order of `STATES`."""
        return self._states[:, : len(self.starts)]

    @property
    def health(self) -> Floats:
        """`[dead or suspect, node, slice]`."""
        return self._health[..., : len(self.starts)]


def _halved(counts: Floats) -> Floats:
    merged = counts[..., ::2] + counts[..., 1::2]
    return np.concatenate([merged, np.zeros_like(merged)], axis=-1)
