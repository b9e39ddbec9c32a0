"""Nodes that have gone silent, or that repeat one report for ever."""

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.compiled import compiled, missing
from radioshadow.data.fix import DEAD_FRAMES, DEAD_SECONDS

STUCK_FRAMES, STUCK_CHANGES = 6, 30
FROZEN_SECONDS, FROZEN_FRAMES = 30.0, 20  # for a mesh in which hardly any peer is left to compare
SILENT_SECONDS, SILENT_FRAMES, REPEATS, MISSED_CHANGES, SAME_SECONDS, SAME_FRAMES = range(6)


class Liveness:
    def __init__(self, shape: tuple[int, ...], noisy: bool) -> None:
        """`noisy` is whether readings changed at all during calibration."""
        self._noisy = noisy
        self._last = np.full(shape, np.nan, np.float32)
        self._tallies = np.zeros((6, shape[-1]))

    def update(self, rss: Floats, suspect: Mask, seconds: float) -> tuple[Mask, Mask]:
        """Which nodes are dead, and which stuck. A `suspect` cannot vouch that a peer is alive."""
        dead, stuck, frozen = _update(rss, suspect, self._last, self._tallies, seconds)
        if self._noisy and 2 * np.count_nonzero(frozen) > np.count_nonzero(~dead):
            stuck |= frozen
        return dead, stuck


@compiled
def _update(
    rss: Floats, suspect: Mask, last: Floats, tallies: Floats, seconds: float
) -> tuple[Mask, Mask, Mask]:
    channels, nodes, _ = rss.shape
    dead, stuck = np.zeros(nodes, np.bool_), np.zeros(nodes, np.bool_)
    frozen = np.zeros(nodes, np.bool_)
    for node in range(nodes):
        readings = compared = moved = moved_for_peers = 0
        for channel in range(channels):
            for peer in range(nodes):
                own, theirs = rss[channel, node, peer], rss[channel, peer, node]
                readings += not (missing(own) and (missing(theirs) or suspect[peer]))
                if not missing(own) and not missing(last[channel, node, peer]):
                    compared += 1
                    moved += own != last[channel, node, peer]
                    if not missing(theirs) and not missing(last[channel, peer, node]):
                        moved_for_peers += theirs != last[channel, peer, node]
        tally = tallies[:, node]
        tally[SILENT_SECONDS] = 0 if readings else tally[SILENT_SECONDS] + seconds
        tally[SILENT_FRAMES] = 0 if readings else tally[SILENT_FRAMES] + 1
        # A quiet room repeats readings too; a stuck node repeats them while its peers see the
        # same links move.
        if moved:
            tally[REPEATS:] = 0
        elif compared:
            tally[SAME_SECONDS] += seconds
            tally[SAME_FRAMES] += 1
            if 5 * moved_for_peers >= compared:
                tally[REPEATS] += 1
                tally[MISSED_CHANGES] += moved_for_peers
        if tally[SILENT_SECONDS] >= DEAD_SECONDS - 1e-6 and tally[SILENT_FRAMES] >= DEAD_FRAMES:
            dead[node] = True
        else:
            stuck[node] = tally[REPEATS] >= STUCK_FRAMES and tally[MISSED_CHANGES] >= STUCK_CHANGES
            frozen[node] = (
                tally[SAME_SECONDS] >= FROZEN_SECONDS and tally[SAME_FRAMES] >= FROZEN_FRAMES
            )
    for channel in range(channels):
        for rx in range(nodes):
            for tx in range(nodes):
                if not missing(rss[channel, rx, tx]):
                    last[channel, rx, tx] = rss[channel, rx, tx]
    return dead, stuck, frozen
