"""Nearest neighbours: a class scores by its k frames nearest to this one, on the links heard.

Cover and Hart, "Nearest neighbor pattern classification", IEEE Trans. Information Theory, 1967.
"""

from collections.abc import Callable
from dataclasses import dataclass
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

NEIGHBOURS = (1, 3, 5, 9)
ROUNDING_DB2 = 0.25


@dataclass(frozen=True)
class Knn:
    examples: Floats
    """`[class, example, reading]`; a class with few frames repeats them."""
    neighbours: int
    sharpness: float = 1.0

    @classmethod
    def fit(cls, survey: Survey, settings: Settings, progress: Progress) -> Self:
        def scorer(part: Survey, neighbours: int) -> Callable[[Floats], Floats]:
            return cls(baselines.examples(part), neighbours).log_probabilities

        survey = baselines.thinned(survey)
        neighbours, sharpness = baselines.tune(scorer, NEIGHBOURS, survey, settings.seed, progress)
        return cls(baselines.examples(survey), neighbours, sharpness)

    def log_probabilities(self, change: Floats) -> Floats:
        scores = baselines.in_parts(self._closeness, change)
        return np.asarray(log_softmax(self.sharpness * scores, axis=1))

    def _closeness(self, flat: Floats) -> Floats:
        heard = ~np.isnan(flat)
        flat = np.where(heard, flat, 0)
        own = np.square(flat).sum(1, keepdims=True)
        squares = own + np.hstack([-2 * flat, heard]) @ self._values_and_squares
        count = heard.sum(1, keepdims=True)
        squares = squares.reshape(len(flat), *self.examples.shape[:2])
        nearest = np.sort(squares, axis=2)[:, :, : self.neighbours].mean(2)
        # The logarithm makes the score independent of the noise level.
        return np.asarray(
            -np.sqrt(count) * np.log(np.maximum(nearest, 0) + ROUNDING_DB2 * count + 1)
        )

    @cached_property
    def _values_and_squares(self) -> Floats:
        flat = self.examples.reshape(-1, self.examples.shape[-1])
        return np.hstack([flat, np.square(flat)]).T

    def to_arrays(self) -> Arrays:
        return {
            "examples": self.examples,
            "neighbours": np.array(self.neighbours),
            "sharpness": np.array(self.sharpness),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        neighbours = int(stored(arrays, "neighbours", ()))
        if neighbours < 1:
            raise ValueError("the classifier's neighbours must be at least 1")
        examples = stored(arrays, "examples", (None, None, None))
        return cls(examples, neighbours, float(stored(arrays, "sharpness", ())))
