"""Nodes that have gone silent, or that repeat one report for ever."""

import numpy as np

from radioshadow.arrays import Floats, Mask

DEAD_SECONDS, DEAD_FRAMES = 10.0, 3
STUCK_FRAMES, STUCK_CHANGES = 6, 30


def silent_nodes(rss: Floats) -> Mask:
    """The nodes that neither reported nor were heard in a frame."""
    present = np.isfinite(rss).any(axis=0)
    silent: Mask = ~(present.any(axis=0) | present.any(axis=1))
    return silent


class Liveness:
    def __init__(self, shape: tuple[int, ...]) -> None:
        nodes = shape[-1]
        self.silent_seconds: Floats = np.zeros(nodes)
        self._silent_frames = np.zeros(nodes, int)
        self._last = np.full(shape, np.nan, np.float32)
        self._repeats = np.zeros(nodes, int)
        self._missed_changes = np.zeros(nodes, int)

    def update(self, rss: Floats, seconds: float) -> None:
        silent = silent_nodes(rss)
        self.silent_seconds = (self.silent_seconds + seconds) * silent
        self._silent_frames = (self._silent_frames + 1) * silent

        # A quiet room repeats readings too; a stuck node repeats them while its peers see the
        # same links move.
        step = np.abs(rss - self._last)
        moved, compared = (step > 0).sum(axis=0), (step >= 0).sum(axis=0)
        np.copyto(self._last, rss, where=np.isfinite(rss))
        frozen, reported = ~moved.any(axis=1), compared.any(axis=1)
        seen_by_peers = (moved * (compared.T > 0)).sum(axis=0)
        widely = seen_by_peers * 5 >= compared.sum(axis=1)
        self._repeats = (self._repeats + (reported & widely)) * frozen
        self._missed_changes = (self._missed_changes + seen_by_peers * widely) * frozen

    @property
    def dead(self) -> Mask:
        dead: Mask = (self.silent_seconds >= DEAD_SECONDS - 1e-6) & (
            self._silent_frames >= DEAD_FRAMES
        )
        return dead

    @property
    def stuck(self) -> Mask:
        stuck: Mask = (self._repeats >= STUCK_FRAMES) & (self._missed_changes >= STUCK_CHANGES)
        return stuck
