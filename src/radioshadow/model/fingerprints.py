"""What a survey saw, and the correction to the physical prior that follows from it.

The correction is a Gaussian process (Rasmussen and Williams, 2006) on the difference between each
spot's mean and the prior's, so it fades with distance from what was surveyed.
"""

from dataclasses import dataclass, replace

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.averages import median_of_present
from radioshadow.model import body
from radioshadow.model.parameters import Parameters

CLEAR_DETOUR = 0.5  # metres; a body this far off a link leaves its average alone
FEWEST_CLEAR_SPOTS = 5
NOTABLE_OFFSET_DB = 0.4
SPOT_SPACING = 0.25  # metres between the spots along a walked leg
MOST_SPOTS = 400
BATCH = 1000  # frames
FRAME_NOISE = 1.2  # a frame's own fading, against what all frames at a spot have in common
NEARNESS = 0.7  # how sharply a spot's say in the variance falls with distance
SURVEY_SAY = 0.7  # the share of the prior's variance that a fully known place gives up
UNKNOWN_SHARE = 0.25  # of the prior's variance stays where the mean is unknown


@dataclass(frozen=True)
class Fingerprints:
    spots: Floats
    """Surveyed places `[spot, 2]` in metres."""
    frames: Floats
    """How many frames each spot was learnt from."""
    mean: Floats
    """The change `[spot, channel, rx, tx]` that a person there caused, in dB; NaN if not heard."""
    variance: Floats
    """Its variance from frame to frame."""
    baselines: Floats
    """How the empty area can look `[baseline, channel, rx, tx]`: as calibrated (zero) and, if
    things moved between calibration and survey, as it was during the survey."""

    def over_baselines(self, nodes: Floats) -> "Fingerprints":
        """With what the links showed wherever the person stood taken as a second baseline."""
        clear = np.array([body.detours(nodes, spot) > CLEAR_DETOUR for spot in self.spots])
        means = np.where(clear[:, None], self.mean, np.nan)
        enough = np.isfinite(means).sum(axis=0) >= FEWEST_CLEAR_SPOTS
        offset = np.where(enough, median_of_present(means, axis=0), np.float32(0))
        if not enough.any() or np.median(np.abs(offset[enough])) <= NOTABLE_OFFSET_DB:
            return self
        return replace(self, mean=self.mean - offset, baselines=np.array([0 * offset, offset]))

    def merged(self, later: "Fingerprints") -> "Fingerprints":
        """Both sets of spots, over these baselines. Past a limit, the least learnt are dropped."""
        names = "spots", "frames", "mean", "variance"
        both = {name: np.concatenate([getattr(self, name), getattr(later, name)]) for name in names}
        kept = np.sort(np.argsort(-both["frames"], kind="stable")[: 2 * MOST_SPOTS])
        return replace(self, **{name: array[kept] for name, array in both.items()})


def no_fingerprints(shape: tuple[int, ...]) -> Fingerprints:
    nothing = np.zeros((0, *shape), np.float32)
    baselines = np.zeros((1, *shape), np.float32)
    return Fingerprints(np.zeros((0, 2)), np.zeros(0), nothing, nothing, baselines)


def choose_spots(positions: Floats) -> Floats:
    """Every place where someone stood, then evenly spaced places along what they walked."""
    places, frames = np.unique(positions.round(6), axis=0, return_counts=True)
    places = places[np.argsort(-frames, kind="stable")]
    spacing = SPOT_SPACING
    while True:
        spots: list[Floats] = []
        left = places
        while len(left) and len(spots) <= MOST_SPOTS:
            spots.append(left[0])
            left = left[np.linalg.norm(left - left[0], axis=1) >= spacing]
        if len(spots) <= MOST_SPOTS:
            return np.array(spots).reshape(-1, 2)
        spacing *= 1.3


def learn_fingerprints(change: Floats, positions: Floats, spots: Floats) -> Fingerprints:
    """Learn from frames of `change` with a person at `positions`; each teaches its nearest spot."""
    count, total, squares = np.zeros((3, len(spots), *change.shape[1:]), np.float32)
    frames, middles = np.zeros(len(spots)), np.zeros(spots.shape)
    for start in range(0, len(change), BATCH):
        some = slice(start, start + BATCH)
        nearest = _distances(spots, positions[some]).argmin(axis=0)
        weights = (nearest == np.arange(len(spots))[:, None]).astype(np.float32)
        readings = np.nan_to_num(change[some])
        frames += weights.sum(axis=1)
        middles += weights @ positions[some]
        count += np.tensordot(weights, np.isfinite(change[some]).astype(np.float32), 1)
        total += np.tensordot(weights, readings, 1)
        squares += np.tensordot(weights, readings**2, 1)
    count[count == 0] = np.nan
    mean, middles = total / count, middles / frames[:, None]
    variance = np.maximum(squares / count - mean**2, 0)
    return Fingerprints(middles, frames, mean, variance, np.zeros_like(mean[:1]))


class Correction:
    """Carries what was seen at the spots to some places. Tables are `[channel, pair, …]`."""

    def __init__(self, fingerprints: Fingerprints, places: Floats, parameters: Parameters) -> None:
        spots, reach = fingerprints.spots, parameters.survey_reach
        self._frames = fingerprints.frames.astype(np.float32)
        self._prior_frames = parameters.survey_prior
        among, towards = _distances(spots, spots) / reach, _distances(spots, places) / reach
        # A frame's own fading is about as large as what a spot's frames have in common.
        inverse = np.linalg.inv(np.exp(-among) + np.diag(FRAME_NOISE / self._frames + 0.003))
        self._to_places = (inverse @ np.exp(-towards)).astype(np.float32)
        self._to_spots = (inverse @ np.exp(-among)).astype(np.float32)
        self._nearness = np.exp(-NEARNESS * towards**2).astype(np.float32)
        self.certainty: Floats = (self._to_places * np.exp(-towards)).sum(axis=0, dtype=np.float32)
        """The share of the prior's error at each place that the survey removes."""

    def mean(self, errors: Floats) -> Floats:
        """What to add to the prior's mean, given its `errors` at the spots."""
        return np.asarray(np.nan_to_num(errors) @ self._to_places)

    def variance_factor(self, errors: Floats, spread: Floats, expected: Floats) -> Floats:
        """The factor on the prior's variance, given the spots' `spread` and the `expected`."""
        heard = np.isfinite(errors)
        left = np.nan_to_num(errors) - np.nan_to_num(errors) @ self._to_spots
        ratio = np.where(heard, (spread + left**2) / expected, 0)
        weights = heard * self._frames
        prior = self._prior_frames * (1 - SURVEY_SAY * self.certainty)
        measured = ((weights * ratio) @ self._nearness + prior) / (weights @ self._nearness + prior)
        unknown = UNKNOWN_SHARE * (1 - self.certainty)
        factor: Floats = unknown + (1 - unknown) * measured
        return factor


def _distances(some: Floats, others: Floats) -> Floats:
    distances: Floats = np.linalg.norm(some[:, None] - others, axis=-1)
    return distances
