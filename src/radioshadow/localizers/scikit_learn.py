"""Any scikit-learn classifier as a method. It sees a column a link, with 0 dB for no reading."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax
from sklearn.base import clone, is_classifier

from radioshadow.arrays import Floats, Mask
from radioshadow.data.survey import Survey
from radioshadow.errors import InputError
from radioshadow.localizers.classifier import Settings
from radioshadow.progress import Progress

LEAST_PROBABILITY = 1e-9


class EstimatorLearner:
    def __init__(self, estimator: Any) -> None:
        self._estimator = estimator() if isinstance(estimator, type) else estimator
        if not is_classifier(self._estimator):
            raise InputError(f"{type(self._estimator).__name__} is not a classifier")

    def fit(self, survey: Survey, settings: Settings, progress: Progress) -> "FittedEstimator":
        estimator = clone(self._estimator)
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, settings.seed))
        links = np.isfinite(survey.background)
        estimator.fit(np.nan_to_num(survey.change[:, links]), survey.classes)
        return FittedEstimator(estimator, links, len(survey.spots) + 1)


@dataclass(frozen=True)
class FittedEstimator:
    estimator: Any
    links: Mask
    classes: int

    def log_probabilities(self, change: Floats) -> Floats:
        scores = np.full((len(change), self.classes), np.log(LEAST_PROBABILITY))
        if len(change):
            scores[:, self.estimator.classes_] = self._scores(np.nan_to_num(change[:, self.links]))
        return np.asarray(log_softmax(scores, axis=1))

    def _scores(self, table: Floats) -> Floats:
        """Its probabilities or, if it gives none, all belief in the class that it predicts."""
        if hasattr(self.estimator, "predict_proba"):
            belief = self.estimator.predict_proba(table)
        else:
            belief = self.estimator.predict(table)[:, None] == self.estimator.classes_
        return np.asarray(np.log(np.maximum(belief, LEAST_PROBABILITY)))
