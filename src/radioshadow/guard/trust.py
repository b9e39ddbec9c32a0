"""Trust in each node, built up over frames, and the reason for each doubt."""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Arrays, Floats, Mask
from radioshadow.averages import median_of_present
from radioshadow.fix import Reason
from radioshadow.guard.kernels import BELIEVED, LINKS
from radioshadow.guard.scoring import JUNK
from radioshadow.guard.verdict import Verdict

LEARNING_RATE = 0.18  # six bad frames in a row make a suspect; nine good ones clear it
ACCUSE_BELOW, CLEAR_ABOVE = 0.33, 0.8
DISTRUST_DISCOUNT = 0.6  # a distrusted node is this much cheaper to throw out
GLARING = 3.0  # one frame accuses a node only if its lie gains this many times its price
SMALLEST_SHIFT_DB = 3.5
REASONS: tuple[Reason, ...] = ("shifted", "erratic", "contradicts")


@dataclass(frozen=True)
class Symptoms:
    """How the links of the nodes that one frame threw out went wrong."""

    reasons: Floats
    """`[node, reason]`, 1 for the entry of `REASONS` that fits."""
    shift_db: Floats


def diagnose(verdict: Verdict) -> Symptoms:
    best, residual = verdict.best, verdict.residual
    nodes = len(best.thrown)
    symptoms = Symptoms(np.zeros((nodes, len(REASONS))), np.zeros(nodes))
    thrown = np.flatnonzero(best.thrown)
    if not len(thrown):
        return symptoms
    # Judge each against believed peers only, as receiver and as sender.
    heard = residual[:, thrown][:, :, best.thrown != LINKS].transpose(1, 0, 2)
    sent = residual[:, :, thrown][:, best.thrown == BELIEVED].transpose(2, 0, 1)
    for side in (heard, sent):
        if side.size:
            links = side.reshape(len(thrown), -1)
            shift = np.nan_to_num(median_of_present(links, axis=1))
            wobble = median_of_present(np.abs(links - shift[:, None]), axis=1)
            steady = (np.abs(shift) > SMALLEST_SHIFT_DB) & (wobble < 0.35 * np.abs(shift))
            steady &= wobble < 2.5
            symptoms.shift_db[thrown[steady]] = shift[steady]
    shifted = symptoms.shift_db[thrown] != 0
    reason = np.where(shifted, 0, np.where(best.lies[thrown] == JUNK, 1, 2))
    symptoms.reasons[thrown, reason] = 1
    return symptoms


def glaring(verdict: Verdict) -> Mask:
    """The nodes that this frame alone is enough to accuse."""
    accused: Mask = verdict.best.gains > GLARING * verdict.scorer.prices[0]
    return accused


class Trust:
    def __init__(self, nodes: int) -> None:
        self.score: Floats = np.ones(nodes)
        self.suspect: Mask = np.zeros(nodes, bool)
        self.symptoms = Symptoms(np.zeros((nodes, len(REASONS))), np.zeros(nodes))

    @property
    def price_factors(self) -> Floats:
        return 1 - DISTRUST_DISCOUNT * (1 - self.score)

    def update(self, verdict: Verdict) -> None:
        best = verdict.best
        thrown = best.thrown != BELIEVED
        # A node that said nothing, or that could not be checked, has proved nothing.
        checked = np.isfinite(verdict.residual).any(axis=0) @ (best.thrown != LINKS)
        rate = LEARNING_RATE * (checked | thrown)
        self.score = self.score + rate * (~thrown - self.score)
        self.suspect = np.where(self.suspect, self.score < CLEAR_ABOVE, self.score < ACCUSE_BELOW)
        if best.liars:
            now, before = diagnose(verdict), self.symptoms
            reasons = before.reasons + (LEARNING_RATE * thrown)[:, None] * (
                now.reasons - before.reasons
            )
            blend = np.where(before.reasons[:, 0] > 0.1, LEARNING_RATE, 1.0) * now.reasons[:, 0]
            self.symptoms = Symptoms(
                reasons, before.shift_db + blend * (now.shift_db - before.shift_db)
            )

    def memory(self) -> Arrays:
        return {"trust": self.score, "suspect": self.suspect, **vars(self.symptoms)}

    def restore(self, memory: Arrays) -> None:
        self.score, self.suspect = memory["trust"], memory["suspect"]
        self.symptoms = Symptoms(memory["reasons"], memory["shift_db"])
