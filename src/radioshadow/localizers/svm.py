"""A linear support vector machine, one class against the rest."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_softmax

from radioshadow.arrays import Arrays, Floats
from radioshadow.localizers import tuning
from radioshadow.localizers.classifier import Settings
from radioshadow.localizers.stored import stored
from radioshadow.progress import Progress
from radioshadow.survey import Survey

PENALTIES = (0.1, 1.0, 10.0, 100.0)
QUIET_DB = 1.0


@dataclass(frozen=True)
class Svm:
    weights: Floats
    """`[reading, class]`"""
    biases: Floats

    @classmethod
    def fit(cls, survey: Survey, settings: Settings, progress: Progress) -> Self:
        def scorer(part: Survey, penalty: float) -> Callable[[Floats], Floats]:
            return cls._separate(part, penalty)._margins

        survey = tuning.thinned(survey)
        penalty, sharpness = tuning.tune(scorer, PENALTIES, survey, settings.seed, progress)
        svm = cls._separate(survey, penalty)
        return replace(svm, weights=sharpness * svm.weights, biases=sharpness * svm.biases)

    @classmethod
    def _separate(cls, survey: Survey, penalty: float) -> Self:
        from sklearn.svm import SVC

        features = _features(survey.change)
        kernel = (features @ features.T).astype(float)
        duals = np.zeros((len(features), len(survey.spots) + 1), np.float32)
        biases = np.full(duals.shape[1], -10, np.float32)
        for label in np.unique(survey.classes):
            machine = SVC(C=penalty, kernel="precomputed", class_weight="balanced")
            machine.fit(kernel, survey.classes == label)
            duals[machine.support_, label] = machine.dual_coef_[0]
            biases[label] = machine.intercept_[0]
        return cls(features.T @ duals, biases)

    def _margins(self, change: Floats) -> Floats:
        return _features(change) @ self.weights + self.biases

    def log_probabilities(self, change: Floats) -> Floats:
        return np.asarray(log_softmax(self._margins(change), axis=1))

    def to_arrays(self) -> Arrays:
        return {"weights": self.weights, "biases": self.biases}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        weights = stored(arrays, "weights", (None, None))
        return cls(weights, stored(arrays, "biases", weights.shape[1:]))


def _features(change: Floats) -> Floats:
    """Each frame as a vector of at most unit length, so that loss does not shrink its margins."""
    flat = change.reshape(len(change), np.prod(change.shape[1:]))
    heard = ~np.isnan(flat)
    flat = np.where(heard, flat, 0).astype(np.float32)
    energy = np.square(flat).sum(1) + QUIET_DB**2 * (heard.sum(1, dtype=np.float32) + 1)
    return np.asarray(flat / np.sqrt(energy)[:, None])
