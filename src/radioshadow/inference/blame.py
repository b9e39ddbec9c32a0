"""Telling a node that lies from one that was thrown out only because the scene is imperfect.

A body with no fingerprint, a moved chair or a bumped antenna also gets a node thrown out, but
those change both directions of a link alike, by a few dB. Blame needs a symptom beyond that.
"""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.inference.peeling import JUNK, PLAUSIBLE, peel
from radioshadow.inference.scoring import Scene
from radioshadow.inference.symptoms import BLAMELESS, CONTRADICTS, diagnose
from radioshadow.inference.verdict import Verdict

ARMS_LENGTH = 0.75  # metres
NEATNESS, LONE_NEATNESS = 1.5, 2.6  # what a story must gain for each point of misfit in the frame
CLOSE_COPY = 8.0  # a story must fit a node this much better than junk does
TELLING_GAIN = 12.0
LEAST_DISORDER = 20.0
CALM_DB = 1.0  # with more noise than this, a scene is too rough to catch a careful liar


@dataclass(frozen=True)
class Blame:
    """One frame's case against each node."""

    reasons: Ints
    """An index into `symptoms.REASONS`, or `BLAMELESS`."""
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
    reasons, shift_db = diagnose(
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
    copying = np.array([False] * (PLAUSIBLE + 1) + other)[lies]
    copying &= gains - oddness > np.minimum(oddness + 2, CLOSE_COPY)
    # Someone a step off their spot makes a few nodes resemble some scene by chance, but leaves
    # more unexplained than a forgery does.
    involved = honest | (lies > PLAUSIBLE)
    disorder = max(involved @ odd @ involved, LEAST_DISORDER)
    needed = NEATNESS if np.count_nonzero(copying & (gains > TELLING_GAIN)) > 1 else LONE_NEATNESS
    storytellers: Mask = copying & (gains @ copying > needed * disorder)
    return storytellers
