"""Linear support vector machines, one for each pair of classes.

Cortes and Vapnik, "Support-vector networks", Machine Learning 20(3), 1995.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import log_softmax

from radioshadow.arrays import Arrays, Floats
from radioshadow.data.survey import Survey
from radioshadow.localizers import baselines
from radioshadow.localizers.classifier import Settings
from radioshadow.localizers.stored import stored
from radioshadow.progress import Progress

PENALTIES = (0.1, 1.0, 10.0, 100.0)


@dataclass(frozen=True)
class Svm:
    examples: Floats
    """`[class, example, reading]`"""
    duals: Floats
    """`[class, example, rival]`: an example's weight in its class's contest with a rival."""
    biases: Floats
    """`[class, rival]`"""
    sharpness: float = 1.0

    @classmethod
    def fit(cls, survey: Survey, settings: Settings, progress: Progress) -> Self:
        def scorer(part: Survey, penalty: float) -> Callable[[Floats], Floats]:
            return cls.separating(baselines.examples(part), penalty).log_probabilities

        survey = baselines.thinned(survey)
        penalty, sharpness = baselines.tune(scorer, PENALTIES, survey, settings.seed, progress)
        return replace(cls.separating(baselines.examples(survey), penalty), sharpness=sharpness)

    @classmethod
    def separating(cls, examples: Floats, penalty: float) -> Self:
        from sklearn.svm import SVC

        classes, each, readings = examples.shape
        flat = examples.reshape(-1, readings)
        kernel = flat @ flat.T
        # The penalty is relative to the frames' power, so the same few suit every mesh.
        machine = SVC(C=penalty / (kernel.diagonal().mean() + 1), kernel="precomputed")
        machine.fit(kernel, np.arange(classes).repeat(each))
        # scikit-learn leaves out each example's own class, and flips the signs of a lone pair.
        sign = -1 if classes == 2 else 1
        packed = np.zeros((len(flat), classes - 1), np.float32)
        packed[machine.support_] = np.abs(machine.dual_coef_.T)
        duals = [
            np.insert(part, own, 0, axis=1) for own, part in enumerate(np.split(packed, classes))
        ]
        biases = np.zeros((classes, classes), np.float32)
        biases[np.triu_indices(classes, 1)] = sign * machine.intercept_
        return cls(examples, np.stack(duals), biases - biases.T)

    def log_probabilities(self, change: Floats) -> Floats:
        scores = baselines.in_parts(self.worst_margins, change)
        return np.asarray(log_softmax(self.sharpness * scores, axis=1))

    def worst_margins(self, flat: Floats) -> Floats:
        """Each class's margin in its hardest contest, `[frame, class]`."""
        classes, each, readings = self.examples.shape
        heard = ~np.isnan(flat)
        kernel = self.examples.reshape(-1, readings) @ np.where(heard, flat, 0).T
        support = self.duals.mT @ kernel.reshape(classes, each, len(flat))
        # The bias shrinks with the readings that are missing, or loss would favour the empty area.
        links = np.count_nonzero(self.examples[:, 0].any(axis=0))
        share = np.minimum(heard.sum(1, dtype=np.float32) / max(links, 1), 1)
        margins = support - support.swapaxes(0, 1) + self.biases[:, :, None] * share
        margins[np.diag_indices(classes)] = np.inf
        return np.asarray((margins.min(axis=1) / np.sqrt(share + 1e-3)).T)

    def to_arrays(self) -> Arrays:
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        examples = stored(arrays, "examples", (None, None, None))
        classes, each, _ = examples.shape
        return cls(
            examples,
            stored(arrays, "duals", (classes, each, classes)),
            stored(arrays, "biases", (classes, classes)),
            float(stored(arrays, "sharpness", ())),
        )
