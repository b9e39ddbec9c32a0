"""`mle`: the maximum-likelihood fingerprint. Each link is an independent Gaussian in each class.

    score(class) = -1/2 sum over the links heard of (change - mean)^2 / variance + log variance

After Moussa and Youssef, "Smart devices for smart environments: device-free passive detection in
real environments", PerCom 2009.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import log_softmax

from radioshadow.arrays import Arrays, Floats
from radioshadow.data.survey import Survey
from radioshadow.localizers import baselines
from radioshadow.localizers.classifier import Settings
from radioshadow.localizers.stored import stored
from radioshadow.progress import Progress

ADDED_VARIANCES = (1.0, 4.0, 16.0, 64.0, 256.0)
"""In dB². A few seconds at a spot show less than all of a link's variance."""


@dataclass(frozen=True)
class Mle:
    means: Floats
    """`[class, reading]`"""
    variances: Floats
    sharpness: float = 1.0

    @classmethod
    def fit(cls, survey: Survey, settings: Settings, progress: Progress) -> "Mle":
        def fitted(part: Survey, added: float) -> "Mle":
            examples = baselines.examples(part)
            return cls(examples.mean(axis=1), examples.var(axis=1) + added)

        def scorer(part: Survey, added: float) -> Callable[[Floats], Floats]:
            return fitted(part, added).log_probabilities

        survey = baselines.thinned(survey)
        added, sharpness = baselines.tune(scorer, ADDED_VARIANCES, survey, settings.seed, progress)
        return replace(fitted(survey, added), sharpness=sharpness)

    def log_probabilities(self, change: Floats) -> Floats:
        scores = baselines.in_parts(self._log_likelihoods, change)
        return np.asarray(log_softmax(self.sharpness * scores, axis=1))

    def _log_likelihoods(self, flat: Floats) -> Floats:
        heard = ~np.isnan(flat)
        flat = np.where(heard, flat, 0).astype(float)
        return np.asarray(-0.5 * np.hstack([np.square(flat), flat, heard]) @ self._coefficients)

    @cached_property
    def _coefficients(self) -> Floats:
        """Of a reading's square, of the reading, and of its being heard."""
        means, variances = self.means.astype(float), self.variances.astype(float)
        constant = np.square(means) / variances + np.log(variances)
        return np.hstack([1 / variances, -2 * means / variances, constant]).T

    def to_arrays(self) -> Arrays:
        sharpness = np.array(self.sharpness)
        return {"means": self.means, "variances": self.variances, "sharpness": sharpness}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        means = stored(arrays, "means", (None, None))
        variances = stored(arrays, "variances", means.shape)
        if (variances <= 0).any():
            raise ValueError("the classifier's variances must be positive")
        return cls(means, variances, float(stored(arrays, "sharpness", ())))
