"""Nodes that have gone silent, deaf or unheard, or that repeat one report."""

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.compiled import compiled, missing
from radioshadow.data.fix import DEAD_FRAMES, DEAD_SECONDS
from radioshadow.data.frames import silent_nodes
from radioshadow.model.background import ROUNDING_VARIANCE

WORKING, SILENT, DEAF, UNHEARD, STUCK = range(5)
REPORTED, HEARD = range(2)
LOSSY_FRAMES = 12  # a working node seldom loses so many reports in a row


class Liveness:
    """`usable[channel, rx, tx]` are the links that are expected, with their calibrated `spread`."""

    def __init__(self, usable: Mask, spread: Floats, accusation: float) -> None:
        self._usable, self._accusation = usable, accusation
        self._ever_heard, nodes = np.asarray(usable.any(axis=(0, 1))), usable.shape[-1]
        # The chance that a reading differs from the one before, taken on the low side.
        self._restlessness = np.clip(spread**2 - 1.1 * ROUNDING_VARIANCE, 0, 0.3)
        self._last = np.full(usable.shape, np.nan, np.float32)
        self._seconds, self._frames = np.zeros((2, 2, nodes))
        self._repeats = np.zeros(nodes + 1)
        self.conditions: Ints = np.zeros(nodes, np.int8)

    def update(self, rss: Floats, suspect: Mask, seconds: float | None) -> Mask:
        """Judge a frame that came so long after the last, or None if it stands alone.

        A `suspect` cannot vouch that a peer is alive. Returns the nodes that the frame lacks.
        """
        if seconds is None:
            absent = silent_nodes(rss)
            self.conditions = absent * np.int8(SILENT)
            return absent
        self.conditions, absent = _silences(
            rss, self._usable, self._ever_heard, suspect, self._seconds, self._frames, seconds
        )
        if _count_repeats(rss, self._last, self._restlessness, self._repeats) > self._accusation:
            stuck = np.maximum(self._repeats[:-1] / 3, self._repeats[-1]) > self._accusation
            self.conditions[stuck & (self.conditions == WORKING)] = STUCK
        return absent


@compiled
def _silences(
    rss: Floats,
    usable: Mask,
    ever_heard: Mask,
    suspect: Mask,
    quiet_for: Floats,
    frames: Floats,
    seconds: float,
) -> tuple[Ints, Mask]:
    channels, nodes, _ = rss.shape
    seen, chances = np.zeros((2, nodes), np.float32), np.zeros(nodes, np.float32)
    for c in range(channels):
        for rx in range(nodes):
            reported, trusted = 0, not suspect[rx]
            for tx in range(nodes):
                present = not missing(rss[c, rx, tx])
                reported += present
                seen[HEARD, tx] += present & trusted
            seen[REPORTED, rx] += reported
            for tx in range(nodes):
                chances[tx] += usable[c, rx, tx] & trusted & (reported > 0)
    conditions, absent = np.zeros(nodes, np.int8), np.zeros(nodes, np.bool_)
    for node in range(nodes):
        absent[node] = not (seen[REPORTED, node] or seen[HEARD, node])
        for side in (REPORTED, HEARD):
            quiet_for[side, node] = 0 if seen[side, node] else quiet_for[side, node] + seconds
            frames[side, node] = 0 if seen[side, node] else frames[side, node] + 1
        mute = quiet_for[0, node] >= DEAD_SECONDS - 1e-6 and frames[0, node] >= DEAD_FRAMES
        unheard = quiet_for[1, node] >= DEAD_SECONDS - 1e-6 and frames[1, node] >= DEAD_FRAMES
        if mute and unheard:
            conditions[node] = SILENT
        elif mute and frames[REPORTED, node] >= LOSSY_FRAMES + frames[HEARD, node]:
            conditions[node] = DEAF
        elif unheard and frames[HEARD, node] >= LOSSY_FRAMES + frames[REPORTED, node]:
            conditions[node] = UNHEARD if chances[node] or not ever_heard[node] else WORKING
    return conditions, absent


@compiled
def _count_repeats(rss: Floats, last: Floats, restlessness: Floats, repeats: Floats) -> float:
    """Add up the evidence that each node is stuck, and last that the mesh is. Returns the most.

    A quiet room repeats readings too, so a repeat counts by the changes that were due: those that
    the calibration's noise leads one to expect, and those that peers saw on the same links.
    """
    channels, nodes, _ = rss.shape
    all_due, any_moved, most = 0.0, False, 0.0
    for node in range(nodes):
        due, seen_by_peers, moved = 0.0, 0, False
        for c in range(channels):
            for peer in range(nodes):
                own, before = rss[c, node, peer], last[c, node, peer]
                if not (missing(own) or missing(before)):
                    moved |= own != before
                    due += restlessness[c, node, peer]
                    theirs, earlier = rss[c, peer, node], last[c, peer, node]
                    if not (missing(theirs) or missing(earlier)):
                        seen_by_peers += abs(theirs - earlier) > 1
        repeats[node] = 0 if moved else repeats[node] + min(due, 3) + min(seen_by_peers, 3)
        all_due, any_moved, most = all_due + due, any_moved or moved, max(most, repeats[node])
    repeats[-1] = 0 if any_moved else repeats[-1] + min(all_due / 2, 3.5)
    for c in range(channels):
        for rx in range(nodes):
            for tx in range(nodes):
                last[c, rx, tx] = last[c, rx, tx] if missing(rss[c, rx, tx]) else rss[c, rx, tx]
    return float(max(most, repeats[-1]))
