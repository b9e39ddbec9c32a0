"""Telling a person from a door, a fan or a change of channel.

Among hundreds of places, one always fits part of any disturbance. A person either casts a plain
shadow, or accounts for most of what changed, or keeps moving, or walked to where they are.
"""

from enum import Enum

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.guard.verdict import Verdict
from radioshadow.links import body

SHADOW_WORTH = 0.055  # likeness is the share of the disturbance explained, plus this much shadow
LIKE_A_PERSON, UNLIKE_A_PERSON = 0.85, 0.6
STILL_THE_SAME_PERSON = 0.4  # the likeness that is enough for someone already followed
STRIDE = 1.2  # metres from their last position
LIVELY = 2.0  # times the usual variance between frames
SHADOWLESS = -1.0
DISTURBED_VARIANCE = 25.0  # dB²
FRAMES_TO_DISMISS = 3


class Sighting(Enum):
    NOTHING = "nothing"
    PERSON = "a person"
    MOVEMENT = "a person on the move, which needs less evidence"
    DOUBTFUL = "a person, or something else"
    FURNITURE = "a lasting change that is no person"


class Sifter:
    def __init__(self) -> None:
        self._last: Floats | None = None
        self._lively_frames = self._unlike_frames = 0

    def sift(self, verdict: Verdict, followed: list[Floats]) -> Sighting:
        """What the verdict's best scene is, given the positions of those already `followed`."""
        last, self._last = (
            self._last,
            np.where(verdict.scorer.present, verdict.scorer.change, np.nan),
        )
        if verdict.presence <= 0 or SHADOW_WORTH * verdict.shadow >= LIKE_A_PERSON:
            self._lively_frames = self._unlike_frames = 0
            return Sighting.PERSON if verdict.presence > 0 else Sighting.NOTHING

        # A door moves for one frame only.
        lively = last is not None and _motion(verdict, self._last - last) > LIVELY
        self._lively_frames = self._lively_frames + 1 if lively else 0
        scene = verdict.best.scene
        scattering = body.SURROUNDINGS[scene.space] is body.CLUTTERED
        fanning = verdict.shadow < SHADOWLESS and not scattering
        likeness = _explained(verdict) + SHADOW_WORTH * verdict.shadow
        place = verdict.links.places[scene.places[0]]
        known = any(np.hypot(*(position - place)) < STRIDE for position in followed)

        if self._lively_frames >= 2 and not fanning:
            sighting = Sighting.MOVEMENT if likeness >= UNLIKE_A_PERSON else Sighting.PERSON
        elif lively and fanning:
            sighting = Sighting.FURNITURE
        elif likeness >= (STILL_THE_SAME_PERSON if known else LIKE_A_PERSON):
            sighting = Sighting.PERSON
        else:
            sighting = Sighting.FURNITURE if likeness < UNLIKE_A_PERSON else Sighting.DOUBTFUL

        if sighting is not Sighting.FURNITURE:
            self._unlike_frames = max(self._unlike_frames - 1, 0)
            return Sighting.DOUBTFUL if self._unlike_frames else sighting
        self._unlike_frames = min(self._unlike_frames + 1, FRAMES_TO_DISMISS)
        return sighting if self._unlike_frames == FRAMES_TO_DISMISS else Sighting.DOUBTFUL


def _explained(verdict: Verdict) -> float:
    """The share of the believed links' disturbance that the best scene's people account for."""
    best, scorer = verdict.best, verdict.scorer
    residual, variance = scorer.expect(best.scene.with_people())
    variance = variance + scorer.noises[best.noise]
    nobody = scorer.fit(residual, variance)
    disturbance = scorer.fit(residual, variance + np.float32(DISTURBED_VARIANCE)) - nobody
    disturbance = np.maximum(disturbance, 0) * best.believed
    explained = np.minimum(np.maximum(best.fit - nobody, 0), disturbance)
    return float(explained.sum() / (disturbance.sum() + 1e-6))


def _motion(verdict: Verdict, step: Floats) -> float:
    """The variance of the last `step` on the links that the people disturb, against the usual."""
    quiet = verdict.scorer.quiet
    added = verdict.scorer.expect(verdict.best.scene)[1] - quiet
    compared = np.isfinite(step) & verdict.best.believed
    weight = (added / (added + quiet))[compared]
    surprise = np.minimum(step**2 / (2 * quiet), 9)[compared]
    return float(surprise @ weight / (weight.sum() + 1e-6))
