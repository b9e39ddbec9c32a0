"""What is wrong with a node's links, judged against peers that were not thrown out."""

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.compiled import compiled, missing
from radioshadow.data.fix import Reason
from radioshadow.inference.peeling import BELIEVED, LINKS
from radioshadow.inference.shifts import SUSPICIOUS_SHIFT_DB

REASONS: tuple[Reason, ...] = ("shifted", "erratic", "contradicts")
BLAMELESS, SHIFTED, ERRATIC, CONTRADICTS = -1, 0, 1, 2

WILD_DB = 7.0
ONE_SIDED_DB = 3.0
ONE_SIDED_SHARE, FALSIFIED_SHARE = 0.07, 0.03  # of a node's reports
CHANCE_SIGMAS = 4.0
CONSPIRACY = 3  # nodes


@compiled
def diagnose(
    residual: Floats, falsified: Mask, thrown: Ints, shifts: Floats, exact: bool
) -> tuple[Ints, Floats]:
    """Each node's index into `REASONS`, or `BLAMELESS`, and its shift in dB.

    Only where the scene is `exact` is a node looked into without having been thrown out.
    """
    nodes = len(thrown)
    reasons, shift_db = np.full(nodes, BLAMELESS, np.int8), np.zeros(nodes, np.float32)
    chance = _one_sided_share(residual, thrown)
    for node in range(nodes):
        if thrown[node] == BELIEVED:
            continue
        heard, sent = shifts[0, node], shifts[1, node]
        count, steady, wild, one_sided = _tally(residual, thrown, node, heard, False)
        sent_count, sent_steady, _, _ = _tally(residual, thrown, node, sent, True)
        by_chance = CHANCE_SIGMAS * (chance * count) ** 0.5 + (not exact)
        if abs(heard) >= SUSPICIOUS_SHIFT_DB and 2 * steady > count + 1:
            reasons[node], shift_db[node] = SHIFTED, heard
        elif abs(sent) >= SUSPICIOUS_SHIFT_DB and 2 * sent_steady > sent_count + 1:
            reasons[node], shift_db[node] = SHIFTED, sent
        elif count > 2 and 2 * wild > count:
            reasons[node] = ERRATIC
        elif one_sided >= max(2, ONE_SIDED_SHARE * count) + by_chance:
            reasons[node] = CONTRADICTS
    if exact:
        _blame_false_reports(falsified, thrown, reasons)
    return reasons, shift_db


@compiled
def _tally(
    residual: Floats, thrown: Ints, node: int, shift: np.float32, as_sender: bool
) -> tuple[int, int, int, int]:
    """A node's readings; and how many are near `shift`, wild, and off in its direction only."""
    count = steady = wild = one_sided = 0
    for channel in range(len(residual)):
        for peer in range(len(thrown)):
            own, theirs = residual[channel, node, peer], residual[channel, peer, node]
            if as_sender:
                own, theirs = theirs, own
            if missing(own) or thrown[peer] == LINKS or (as_sender and thrown[peer]):
                continue
            count += 1
            steady += abs(own - shift) < 1.5 + 0.2 * abs(shift)
            wild += abs(own) > WILD_DB
            if not missing(theirs) and thrown[peer] == BELIEVED:
                one_sided += _one_sided(own - shift, theirs) - _one_sided(theirs, own)
    return count, steady, wild, one_sided


@compiled
def _blame_false_reports(falsified: Mask, thrown: Ints, reasons: Ints) -> None:
    channels, nodes, _ = falsified.shape
    false_reports, odd_nodes, proven = np.zeros(nodes, np.int64), 0, False
    for node in range(nodes):
        for channel in range(channels):
            for peer in range(nodes):
                false_reports[node] += falsified[channel, node, peer] & (thrown[peer] == BELIEVED)
        odd_nodes += false_reports[node] > FALSIFIED_SHARE * channels * nodes
        proven |= reasons[node] == CONTRADICTS
    # One odd link can be a deep fade; among liars it is likelier to be an accomplice's.
    allowed = FALSIFIED_SHARE * channels * nodes + (not proven and odd_nodes < CONSPIRACY)
    for node in range(nodes):
        if reasons[node] == BLAMELESS and false_reports[node] > allowed:
            reasons[node] = CONTRADICTS


@compiled
def _one_sided(residual: np.float32, reverse: np.float32) -> int:
    return int(abs(residual) > ONE_SIDED_DB + 2 * abs(reverse))


@compiled
def _one_sided_share(residual: Floats, thrown: Ints) -> float:
    """How often, among the believed nodes, a link is off in one direction only."""
    count = one_sided = 0
    for channel in range(len(residual)):
        for rx in range(len(thrown)):
            for tx in range(rx):
                there, back = residual[channel, rx, tx], residual[channel, tx, rx]
                if not (thrown[rx] or thrown[tx] or missing(there) or missing(back)):
                    count += 2
                    one_sided += _one_sided(there, back) + _one_sided(back, there)
    return one_sided / max(count, 1)
