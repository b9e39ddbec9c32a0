"""A trained classifier (`cnn`, `be-cnn`, `resnet`, `svm`, `knn`) as a localizer."""

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.inference.verdict import Verdict
from radioshadow.localizers.classifier import Classifier
from radioshadow.localizers.evidence import Evidence
from radioshadow.model.links import LinkModel

LEAST_LOG_PROBABILITY = -20.0
PRESENCE_SCALE = 3.0


class Learned:
    def __init__(self, classifier: Classifier, spots: Floats, links: LinkModel) -> None:
        self._classifier = classifier
        self._places = [links.nearest_place(spot) for spot in spots]
        self._place_count = len(links.places)

    def weigh(self, change: Floats, verdict: Verdict) -> Evidence:
        scores = np.maximum(
            self._classifier.log_probabilities(change[None])[0], LEAST_LOG_PROBABILITY
        )
        spots, nobody = scores[:-1], scores[-1]
        evidence = np.full(self._place_count, 2 * LEAST_LOG_PROBABILITY)
        evidence[self._places] = spots
        return Evidence(PRESENCE_SCALE * float(spots.max() - nobody), (evidence,))
