"""The faults and lies that defence training shows a classifier, drawn anew for every frame."""

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.data.survey import Survey

FORGED_DBM = (-95, -35)
MOST_NOISE_IN_SIGNALS = 3.3
MOST_LYING = 0.25
MOST_DROPPED = 0.8
MOST_LOST = 0.3


class Perturber:
    """Adds noise to frames, replaces some nodes' readings and drops others'."""

    def __init__(self, survey: Survey, rng: np.random.Generator) -> None:
        self.survey = survey
        self.rng = rng
        self.nodes = survey.background.shape[-1]
        self.signal = signal_db(survey)

    def __call__(self, change: Floats) -> Floats:
        return self.drop(self.add_noise(self.replace(change)))

    def replace(self, change: Floats) -> Floats:
        """Some nodes send random readings, or real ones from another frame."""
        count = len(change)
        low, high = FORGED_DBM
        junk = low + (high - low) * self.rng.random(change.shape, np.float32)
        replayed = self.survey.change[self.rng.integers(len(self.survey.change), size=count)]
        forged = np.where(self._chance(count, 0.5), junk - self.survey.background, replayed)
        liars = self._scattered_nodes(self._strength(count, 0.3, MOST_LYING))
        return np.where(self._readings_of(liars), forged, change)

    def add_noise(self, change: Floats) -> Floats:
        most = MOST_NOISE_IN_SIGNALS * self.signal
        return self.noisy(change, self._strength(len(change), 0.5, most))

    def noisy(self, change: Floats, db: Floats | float) -> Floats:
        return change + db * self.rng.standard_normal(change.shape, np.float32)

    def drop(self, change: Floats) -> Floats:
        """Nodes die or are disbelieved, scattered or side by side, and single readings are lost."""
        count = len(change)
        share = self._strength(count, 0.7, MOST_DROPPED)
        gone = np.where(
            self._chance(count, 0.25), self._adjacent_nodes(share), self._scattered_nodes(share)
        )
        lost = self.rng.random(change.shape, np.float32) < self._strength(count, 0.2, MOST_LOST)
        return np.where(self._readings_of(gone) | lost, np.float32(np.nan), change)

    def _chance(self, count: int, chance: float) -> Mask:
        return self.rng.random((count, 1, 1, 1)) < chance

    def _strength(self, count: int, chance: float, most: float) -> Floats:
        """For each frame: nothing or, by `chance`, anything up to `most`."""
        return self._chance(count, chance) * self.rng.random((count, 1, 1, 1), np.float32) * most

    def _scattered_nodes(self, share: Floats) -> Mask:
        ranks = self.rng.random((len(share), 1, 1, self.nodes)).argsort()
        return np.asarray(ranks < np.floor(share * self.nodes))

    def _adjacent_nodes(self, share: Floats) -> Mask:
        """A run of nodes in the site's order, which usually follows the walls."""
        ranks = (
            np.arange(self.nodes) + self.rng.integers(self.nodes, size=share.shape)
        ) % self.nodes
        return np.asarray(ranks < np.floor(share * self.nodes))

    def _readings_of(self, nodes: Mask) -> Mask:
        """The nodes' rows and, in most frames, their columns too."""
        return nodes.swapaxes(-1, -2) | (nodes & self._chance(len(nodes), 0.8))


def signal_db(survey: Survey) -> float:
    """The root mean square of what a person changes, over all links."""
    occupied = np.flatnonzero(survey.classes < len(survey.spots))
    sample = survey.change[occupied[:: len(occupied) // 1000 + 1]]
    return float(np.sqrt(np.nanmean(np.square(sample))))
