"""Telling a person from a door, a fan or a change of channel.

Among hundreds of places, one always fits part of any disturbance. A person either casts a plain
shadow, or accounts for most of what changed, or keeps moving, or walked to where they are.
"""

import math
from enum import Enum, auto

import numpy as np

from radioshadow.inference.estimate import Estimate
from radioshadow.inference.scoring import FrameScorer
from radioshadow.inference.verdict import Verdict
from radioshadow.model import body

SHADOW_WORTH = 0.055  # likeness is the share of the disturbance explained, plus this much shadow
LIKE_A_PERSON, UNLIKE_A_PERSON = 0.85, 0.6
ALL_EXPLAINED = 0.9
STILL_THE_SAME_PERSON = 0.45  # the likeness that is enough for someone already followed
SWAY, STRIDE = 0.35, 1.0  # metres from their last position
LIVELY = 2.0  # times the usual variance between frames
SHADOWLESS, FAINT_SHADOW = -1.0, 2.0
STRONG_SCATTER = 35.0
DISTURBED_VARIANCE = 25.0  # dB²
FRAMES_TO_DISMISS = FRAMES_TO_KNOW_THE_ROOM = 3


class Sighting(Enum):
    BLIND = auto()
    NOTHING = auto()
    HIDDEN = auto()
    """Nothing, but nor would there be if the person were still where they were last seen."""
    PERSON = auto()
    TELLING = auto()
    """A person who moves, or whose shadow is all that changed: less evidence is needed."""
    DOUBTFUL = auto()
    FURNITURE = auto()
    """A lasting change that is no person."""


class Sifter:
    def __init__(self) -> None:
        self._last: FrameScorer | None = None
        self._settled_frames = self._lively_frames = self._unlike_frames = 0

    def sift(self, verdict: Verdict, followed: list[Estimate]) -> Sighting:
        """What the verdict's best scene is, given those already `followed`."""
        last, self._last = self._last, verdict.scorer
        self._settled_frames += verdict.presence <= 0 or bool(followed)
        if verdict.presence <= 0 or SHADOW_WORTH * verdict.shadow >= LIKE_A_PERSON:
            self._lively_frames = self._unlike_frames = 0
            return Sighting.PERSON if verdict.presence > 0 else Sighting.NOTHING

        lively = last is not None and _motion(verdict, last) > LIVELY
        self._lively_frames = self._lively_frames + 1 if lively else 0
        sighting = self._sift_faint(verdict, followed)
        if sighting is not Sighting.FURNITURE:
            self._unlike_frames = max(self._unlike_frames - 1, 0)
            return Sighting.DOUBTFUL if self._unlike_frames else sighting
        self._unlike_frames = min(self._unlike_frames + 1, FRAMES_TO_DISMISS)
        return sighting if self._unlike_frames == FRAMES_TO_DISMISS else Sighting.DOUBTFUL

    def _sift_faint(self, verdict: Verdict, followed: list[Estimate]) -> Sighting:
        scene, shadow = verdict.best.scene, verdict.shadow
        explained = _explained(verdict)
        likeness = explained + SHADOW_WORTH * shadow
        # Among walls a body may scatter into links without standing in any.
        scatters = body.SURROUNDINGS[scene.space] is body.CLUTTERED
        if self._lively_frames and shadow < SHADOWLESS and not scatters:
            return Sighting.FURNITURE
        if self._lively_frames >= 2:  # a door moves for one frame only
            return Sighting.TELLING if likeness >= UNLIKE_A_PERSON else Sighting.PERSON
        if shadow > FAINT_SHADOW and explained > ALL_EXPLAINED:
            return Sighting.TELLING

        place = verdict.links.places[scene.places[0]]
        moved = min((math.dist((it.x, it.y), place) for it in followed), default=math.inf)
        if moved < SWAY or likeness >= (STILL_THE_SAME_PERSON if moved < STRIDE else LIKE_A_PERSON):
            return Sighting.PERSON
        if shadow > FAINT_SHADOW or (scatters and verdict.presence > STRONG_SCATTER):
            # At the start, what the shadow leaves unexplained may only be a stale calibration.
            starting = self._settled_frames < FRAMES_TO_KNOW_THE_ROOM
            return Sighting.PERSON if starting else Sighting.DOUBTFUL
        return Sighting.FURNITURE if likeness < UNLIKE_A_PERSON else Sighting.DOUBTFUL


def _explained(verdict: Verdict) -> float:
    """The share of the believed links' disturbance that the best scene's people account for."""
    best, scorer = verdict.best, verdict.scorer
    residual, variance = scorer.expect(best.scene.with_people())
    variance = variance + scorer.noises[best.noise]
    nobody = scorer.fit(residual, variance)
    disturbed = scorer.fit(residual, variance + np.float32(DISTURBED_VARIANCE))
    explained = np.maximum(np.minimum(best.fit, disturbed) - nobody, 0) @ best.believed
    return float((explained + 1) / (np.maximum(disturbed - nobody, 0) @ best.believed + 1))


def _motion(verdict: Verdict, last: FrameScorer) -> float:
    """The variance since the `last` frame on the links that people disturb, against the usual."""
    now = verdict.scorer
    added = now.expect(verdict.best.scene)[1] - now.quiet
    weight = added / (added + now.quiet) * (now.present & last.present & verdict.best.believed)
    surprise = np.minimum((now.change - last.change) ** 2 / (2 * now.quiet), 9)
    return float(np.vdot(surprise, weight) / (weight.sum() + 1e-6))
