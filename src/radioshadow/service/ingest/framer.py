"""Grouping live reports into frames, and choosing the moment to close each."""

from collections import defaultdict, deque
from collections.abc import Collection, Mapping

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.data.frames import gather

DEPTH = 16
"""How many of a node's reports a frame keeps: the newest. They count once, by their median."""
MEMORY = 3
"""A node that has missed this many frames in a row is no longer waited for."""
GRACE = 0.25
"""The share of a period for which a late node is waited for."""


class Framer:
    """Closes a frame when every live node has reported, or else when its period is well over.

    Frames so lock on to the mesh's own rhythm, be it sweeps or nodes on their own schedules,
    where a fixed tick would beat against it and split some sweeps in two.
    """

    def __init__(self, channels: int, enabled: Mask, period: float, now: float) -> None:
        nodes = len(enabled)
        self.period = period
        self.may_close_early = True
        self._shape = channels, nodes, nodes
        self._rows: defaultdict[tuple[int, int], deque[tuple[int, float]]] = defaultdict(
            lambda: deque(maxlen=DEPTH * nodes)
        )
        self._missed = np.tile(np.where(enabled, 0, MEMORY), (channels, 1))
        self._awaited = self._live()
        self._opened = now
        self._complete = False

    def add(self, channel: int, rx: int, heard: Mapping[int, float]) -> bool:
        """Take one node's report. True if it is the last that the frame was waiting for."""
        self._rows[channel, rx].extend(heard.items())
        self._missed[channel, rx] = -1
        if (channel, rx) not in self._awaited:
            return False
        self._awaited.remove((channel, rx))
        self._complete = not self._awaited
        return self._complete

    def forget(self, receivers: Collection[int]) -> None:
        """Take these nodes' reports back out of the open frame."""
        for key in [key for key in self._rows if key[1] in receivers]:
            del self._rows[key]

    @property
    def due(self) -> float:
        """When to close the open frame, on the clock that `close` is given."""
        early = self._complete and self.may_close_early
        return self._opened + self.period * (0.5 if early else 1 + GRACE)

    def close(self, now: float) -> Floats:
        """The frame's readings `[channel, rx, tx]`. The next frame starts with none."""
        nodes, rows = self._shape[-1], self._rows
        rss = gather(
            self._shape,
            [(c * nodes + rx) * nodes + tx for (c, rx), row in rows.items() for tx, _ in row],
            [reading for row in rows.values() for _, reading in row],
        )
        rows.clear()
        self._missed += 1
        self._awaited = self._live()
        # Time spent waiting for a lost report comes out of the next frame, so the rate holds.
        waited = 0.0 if self._complete and self.may_close_early else GRACE * self.period
        self._opened = max(min(self._opened + self.period, now), now - waited)
        self._complete = False
        return rss

    def _live(self) -> set[tuple[int, int]]:
        return {(channel, rx) for channel, rx in np.argwhere(self._missed < MEMORY).tolist()}
