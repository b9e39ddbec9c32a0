"""A trained classifier as a localizer."""

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.localizers.classifier import Classifier
from radioshadow.model.links import LinkModel

LEAST_LOG_PROBABILITY = -20.0
REACH = 0.45  # metres; further than this from every spot, a classifier has no answer


class Learned:
    """`layout` says where in a frame the classifier finds each of its inputs, if not in place."""

    def __init__(
        self, classifier: Classifier, spots: Floats, links: LinkModel, layout: Ints | None
    ) -> None:
        self._classifier, self._layout = classifier, layout
        distances = np.array([links.distances_from(spot) for spot in spots])
        self._cells, self._reached = distances.argmin(axis=1), distances.min(axis=0) <= REACH

    def reaches(self, cell: int) -> bool:
        return bool(self._reached[cell])

    def weigh(self, change: Floats) -> tuple[Floats, bool]:
        change = change if self._layout is None else change.take(self._layout)
        scores = np.asarray(self._classifier.log_probabilities(change[None]))[0]
        spots = np.maximum(scores[:-1] - max(scores[:-1].max(), -1e30), LEAST_LOG_PROBABILITY)
        cells = np.full(len(self._reached), 2 * LEAST_LOG_PROBABILITY, np.float32)
        np.maximum.at(cells, self._cells, spots)
        return cells, bool(scores.argmax() < len(spots))
