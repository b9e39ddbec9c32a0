"""`sparse-coding`: compressive sensing. A frame is a sparse sum of the spots' mean frames.

    code = argmin over code >= 0 of |change - code @ atoms|^2 / 2 + penalty * |code|_1

on the links that were heard, and the person is at the largest coefficient. After Wang, Guo and
Zou, "Accurate and robust device-free localization approach via sparse representation in presence
of noise and outliers", 2016.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls
from scipy.special import log_softmax

from radioshadow.arrays import Arrays, Floats
from radioshadow.data.survey import Survey
from radioshadow.localizers import baselines
from radioshadow.localizers.classifier import Settings
from radioshadow.localizers.stored import stored
from radioshadow.progress import Progress

PENALTIES = (0.1, 0.3, 0.6)
"""As shares of the least penalty that would leave the code all zero."""
MOST_ATOMS = 40  # only those most like the frame take part, which bounds the time
MARGIN, LEAST_THRESHOLD_DB = 1.2, 1.0
LEAST_SHARE = 0.35  # of its spot's mean frame, for a frame to show a person
RIDGE = 1e-4


@dataclass(frozen=True)
class SparseCoding:
    atoms: Floats
    """`[spot, reading]`"""
    penalty: float
    threshold: float
    """In dB. A frame that reaches no further than this along any atom is empty."""
    sharpness: float = 1.0

    @classmethod
    def fit(cls, survey: Survey, settings: Settings, progress: Progress) -> "SparseCoding":
        def fitted(part: Survey, penalty: float) -> "SparseCoding":
            examples = baselines.examples(part)
            atoms = examples[:-1].mean(axis=1)
            threshold = MARGIN * float((examples[-1] @ _unit(atoms).T).max())
            return cls(atoms, penalty, max(threshold, LEAST_THRESHOLD_DB))

        def scorer(part: Survey, penalty: float) -> Callable[[Floats], Floats]:
            return fitted(part, penalty).log_probabilities

        survey = baselines.thinned(survey)
        penalty, sharpness = baselines.tune(scorer, PENALTIES, survey, settings.seed, progress)
        return replace(fitted(survey, penalty), sharpness=sharpness)

    def log_probabilities(self, change: Floats) -> Floats:
        scores = baselines.in_parts(self._scores, change)
        return np.asarray(log_softmax(self.sharpness * scores, axis=1))

    def _scores(self, flat: Floats) -> Floats:
        scores = np.ones((len(flat), len(self.atoms) + 1))
        for row, frame in zip(scores, flat, strict=True):
            heard = self.atoms * ~np.isnan(frame)
            atoms = _unit(heard)
            likeness = atoms @ np.nan_to_num(frame)
            code = nonnegative_lasso(atoms, likeness, self.penalty * max(likeness.max(), 0))
            threshold = max(self.threshold, LEAST_SHARE * np.linalg.norm(heard[code.argmax()]))
            row[:-1] = min(likeness.max() / threshold, 2) * code / max(code.max(), 1e-9)
        return scores

    def to_arrays(self) -> Arrays:
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        penalty = float(stored(arrays, "penalty", ()))
        if not 0 <= penalty < 1:
            raise ValueError("the classifier's penalty must be from 0 to 1")
        atoms = stored(arrays, "atoms", (None, None))
        threshold = max(float(stored(arrays, "threshold", ())), LEAST_THRESHOLD_DB)
        return cls(atoms, penalty, threshold, float(stored(arrays, "sharpness", ())))


def nonnegative_lasso(atoms: Floats, likeness: Floats, penalty: float) -> Floats:
    """The code of a frame, from `likeness`: its product with each of the atoms."""
    best = np.argsort(-likeness)[:MOST_ATOMS]
    chosen = atoms[best].astype(float)
    # With no negative coefficient the penalty is linear, and only moves the least-squares target.
    root = np.linalg.cholesky(chosen @ chosen.T + RIDGE * np.eye(len(best)))
    code = np.zeros(len(atoms))
    code[best] = nnls(root.T, solve_triangular(root, likeness[best] - penalty, lower=True))[0]
    return code


def _unit(atoms: Floats) -> Floats:
    return np.asarray(atoms / (np.linalg.norm(atoms, axis=1, keepdims=True) + 1e-6))
