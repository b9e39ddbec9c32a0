"""What the classical methods share: a table of examples, and settings chosen on held-out frames."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from radioshadow.arrays import Floats, Ints
from radioshadow.averages import mean_of_present
from radioshadow.data.survey import Survey
from radioshadow.localizers.classifier import evenly, frames_by_class, kinship
from radioshadow.localizers.perturbations import Perturber
from radioshadow.progress import Progress

Setting = TypeVar("Setting")

MOST_READINGS = 8_000_000
MOST_FRAMES = 3000
MOST_FRAMES_A_CLASS = 50
MOST_TRIAL_FRAMES = 1000
HELD_OUT_SHARE = 0.25
BLUR = 0.3  # metres
LEAST_SHARE = 0.02


def thinned(survey: Survey) -> Survey:
    """Evenly spaced frames of each class, few enough to keep time and memory bounded."""
    affordable = min(MOST_FRAMES, MOST_READINGS // survey.background.size) // (
        len(survey.spots) + 1
    )
    most = int(np.clip(affordable, 2, MOST_FRAMES_A_CLASS))
    kept = [evenly(frames, min(most, len(frames))) for frames in frames_by_class(survey)]
    return _subset(survey, np.concatenate(kept))


def examples(survey: Survey) -> Floats:
    """`[class, example, reading]`: a class with few frames repeats them.

    A missing reading takes the class's mean for that link. Close spots' frames are blended.
    """
    groups = frames_by_class(survey)
    size = int(np.percentile([len(frames) for frames in groups], 90, method="higher"))
    table = np.zeros((len(groups), size, survey.background.size), np.float32)
    for label, frames in enumerate(groups):
        flat = survey.change[evenly(frames, size)].reshape(size, -1)
        table[label] = np.where(np.isnan(flat), np.nan_to_num(mean_of_present(flat, axis=0)), flat)
    shares = kinship(survey.spots, BLUR)
    shares[shares < LEAST_SHARE] = 0
    return np.tensordot(shares / shares.sum(axis=1, keepdims=True), table, axes=1)


def in_parts(score: Callable[[Floats], Floats], change: Floats) -> Floats:
    """`score` of the frames as rows of readings, a bounded number at a time."""
    flat = change.reshape(len(change), math.prod(change.shape[1:])).astype(np.float32)
    return np.concatenate([score(part) for part in np.array_split(flat, len(flat) // 64 + 1)])


def tune(
    scorer: Callable[[Survey, Setting], Callable[[Floats], Floats]],
    candidates: Sequence[Setting],
    survey: Survey,
    seed: int,
    progress: Progress,
) -> tuple[Setting, float]:
    """The most accurate candidate, and the factor that turns its scores into log-probabilities.

    Each class's last frames are held out and tried both clean and as defence training
    perturbs them.
    """
    rng = np.random.default_rng(seed)
    held_out = np.zeros(len(survey.classes), bool)
    for frames in frames_by_class(survey):
        held_out[frames[max(1, int(len(frames) * (1 - HELD_OUT_SHARE))) :]] = True
    fitting = _subset(survey, np.flatnonzero(~held_out))
    # With one frame a class nothing can be held out, and perturbed copies are all there is.
    pool = np.flatnonzero(held_out if held_out.any() else ~held_out)
    count = min(MOST_TRIAL_FRAMES, MOST_READINGS // survey.background.size)
    trial = _subset(survey, rng.choice(pool, count))
    trial.change[count // 4 :], _ = Perturber(survey, rng)(trial.change[count // 4 :])

    results = []
    for candidate in candidates:
        results.append(scorer(fitting, candidate)(trial.change))
        progress("tuning", len(results), len(candidates))
    best = int(np.argmax([(scores.argmax(1) == trial.classes).mean() for scores in results]))
    return candidates[best], _sharpness(results[best], trial.classes)


def _sharpness(scores: Floats, classes: Ints) -> float:
    def cross_entropy(exponent: float) -> float:
        log_probabilities = log_softmax(np.exp(exponent) * scores, axis=1)
        return -float(log_probabilities[np.arange(len(classes)), classes].mean())

    return float(np.exp(minimize_scalar(cross_entropy, bounds=(-8, 5), method="bounded").x))


def _subset(survey: Survey, frames: Ints) -> Survey:
    return replace(survey, change=survey.change[frames], classes=survey.classes[frames])
