"""Telling a node that lies from one that was thrown out only because the scene is imperfect.

A body with no fingerprint, a moved chair or a bumped antenna also gets a node thrown out, but
those change both directions of a link alike, by a few dB. Blame needs a symptom beyond that.
"""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.compiled import compiled, missing
from radioshadow.fix import Reason
from radioshadow.guard.peeling import BELIEVED, JUNK, LINKS, PLAUSIBLE, peel
from radioshadow.guard.scoring import Scene
from radioshadow.guard.shifts import SUSPICIOUS_SHIFT_DB
from radioshadow.guard.verdict import Verdict

REASONS: tuple[Reason, ...] = ("shifted", "erratic", "contradicts")
BLAMELESS, SHIFTED, ERRATIC, CONTRADICTS = -1, 0, 1, 2

WILD_DB = 7.0
ONE_SIDED_DB = 3.0
FALSIFIED_SHARE = 0.03
ARMS_LENGTH = 0.75  # metres
CALM_DB = 1.0  # with more noise than this, a scene is too rough to catch a careful liar


@dataclass(frozen=True)
class Blame:
    """One frame's case against each node."""

    reasons: Ints
    """An index into `REASONS`, or `BLAMELESS`."""
    shift_db: Floats
    gravity: Floats
    """How much better the node's links fit a lie than the scene, in multiples of its price."""

    @property
    def blamed(self) -> Mask:
        return self.reasons > BLAMELESS


def assign_blame(verdict: Verdict, price_share: float = 1.0) -> Blame:
    """Look for symptoms in the nodes that `price_share` of the usual price would throw out."""
    best, scorer = verdict.best, verdict.scorer
    _, thrown, lies, gains = peel(best.fit, *scorer.lies, scorer.prices * price_share)
    exact = _surveyed(verdict, best.scene) and verdict.noise_db <= CALM_DB
    reasons, shift_db = _symptoms(
        verdict.residual, verdict.falsified, thrown, scorer.shifts.own, exact
    )
    for place in best.scene.places:
        if place >= verdict.links.spot_count and np.count_nonzero(thrown):
            # A body right in front of an antenna can weaken all its links more than any model says.
            near = np.hypot(*(verdict.links.nodes - verdict.links.places[place]).T) < ARMS_LENGTH
            weakened = scorer.shifts.own.max(axis=0) <= 0
            reasons[near & weakened & (reasons != CONTRADICTS)] = BLAMELESS
    if exact and verdict.copied:
        reasons[_storytellers(verdict, lies, gains) & (reasons == BLAMELESS)] = CONTRADICTS
    return Blame(reasons, shift_db, gains / scorer.prices[0])


def _surveyed(verdict: Verdict, scene: Scene) -> bool:
    """Whether a scene is known link by link: nobody, or one person at a surveyed spot."""
    return len(scene.places) < 2 and max(scene.places, default=0) < verdict.links.spot_count


def _storytellers(verdict: Verdict, lies: Ints, gains: Floats) -> Mask:
    """The nodes whose odd links are, all of them, those of another scene."""
    best = verdict.best
    # In an empty area, a body that has no fingerprint may be real and seen by few.
    other = [
        rival.scene.places != best.scene.places
        and (bool(best.scene.places) or _surveyed(verdict, rival.scene))
        for rival in verdict.copied
    ]
    odd = np.maximum(verdict.scorer.lies.fits[JUNK] - best.fit, 0).reshape(len(gains), -1)
    honest = gains == 0
    oddness = odd @ honest + honest @ odd
    copying = np.array([False] * (PLAUSIBLE + 1) + other)[lies] & (gains > oddness)
    # Chance alone makes a few links of some node resemble some scene.
    telling = np.bincount(lies, oddness * copying) > verdict.scorer.prices.max()
    storytellers: Mask = copying & telling[lies]
    return storytellers


@compiled
def _one_sided(residual: np.float32, reverse: np.float32) -> int:
    return int(abs(residual) > ONE_SIDED_DB + 2 * abs(reverse))


@compiled
def _one_sided_share(residual: Floats, thrown: Ints) -> float:
    """How often, among the believed nodes, a link is off in one direction only."""
    channels, nodes, _ = residual.shape
    count = one_sided = 0
    for channel in range(channels):
        for rx in range(nodes):
            for tx in range(rx):
                there, back = residual[channel, rx, tx], residual[channel, tx, rx]
                if not (thrown[rx] or thrown[tx] or missing(there) or missing(back)):
                    count += 2
                    one_sided += _one_sided(there, back) + _one_sided(back, there)
    return one_sided / max(count, 1)


@compiled
def _symptoms(
    residual: Floats, falsified: Mask, thrown: Ints, shifts: Floats, exact: bool
) -> tuple[Ints, Floats]:
    """Judge each node on its links with peers that were not thrown out."""
    channels, nodes, _ = residual.shape
    reasons, shift_db = np.full(nodes, BLAMELESS, np.int8), np.zeros(nodes, np.float32)
    chance = _one_sided_share(residual, thrown)
    for node in range(nodes):
        if thrown[node] == BELIEVED:
            continue
        for side in range(2):  # as a receiver, then as a sender
            shift = shifts[side, node]
            count = steady = wild = one_sided = 0
            for channel in range(channels):
                for peer in range(nodes):
                    own, theirs = residual[channel, node, peer], residual[channel, peer, node]
                    if side:
                        own, theirs = theirs, own
                    if missing(own) or thrown[peer] == LINKS or (side and thrown[peer]):
                        continue
                    count += 1
                    steady += abs(own - shift) < 1.5 + 0.2 * abs(shift)
                    wild += abs(own) > WILD_DB
                    if not missing(theirs):
                        one_sided += _one_sided(own - shift, theirs) - _one_sided(theirs, own)
            if abs(shift) >= SUSPICIOUS_SHIFT_DB and steady > 0.55 * count:
                reasons[node], shift_db[node] = SHIFTED, shift
                break
            if side == 0 and count > 2 and wild > 0.5 * count:
                reasons[node] = ERRATIC
            elif (
                side == 0
                and one_sided >= max(2, 0.07 * count) + (not exact) + 4 * (chance * count) ** 0.5
            ):
                reasons[node] = CONTRADICTS
    if exact:
        # One odd link can be a deep fade; among proven liars it is likelier to be an accomplice.
        proven = 0
        for node in range(nodes):
            proven += reasons[node] == CONTRADICTS
        for node in range(nodes):
            false_reports = 0
            for channel in range(channels):
                for peer in range(nodes):
                    false_reports += falsified[channel, node, peer] & (thrown[peer] != LINKS)
            allowed = FALSIFIED_SHARE * channels * nodes + (proven == 0)
            if reasons[node] == BLAMELESS and false_reports > allowed:
                reasons[node] = CONTRADICTS
    return reasons, shift_db
