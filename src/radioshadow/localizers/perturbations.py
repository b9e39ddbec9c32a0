"""The faults and lies that defence training shows a classifier, drawn anew for every frame."""

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.data.survey import Survey

FORGED_DBM = (-95, -35)
MAIN_FAULTS = {"none": 0.05, "noise": 0.3, "loss": 0.4, "lies": 0.25}
"""Each frame has one grave fault. With several at once, too little is left to learn from."""
MILD_CHANCE, MILD_STRENGTH = 0.25, 0.3
MOST_NOISE_IN_SIGNALS = 3.5
MOST_DROPPED = 0.8
MOST_LOST = 0.3
MOST_REPLAYING = 0.25
MOST_JUNK, MOST_JUNK_IF_SCREENED = 0.25, 0.65


class Perturber:
    """Adds noise to frames, replaces some nodes' readings and drops others'."""

    def __init__(
        self, survey: Survey, rng: np.random.Generator, most_junk: float = MOST_JUNK
    ) -> None:
        self.survey = survey
        self.rng = rng
        self.most_junk = most_junk
        self.nodes = survey.background.shape[-1]
        self.signal = signal_db(survey)

    def __call__(self, change: Floats) -> tuple[Floats, Mask]:
        """The frames, and `[frame, node, 2]`: whether a node's row is false, and its column."""
        count = len(change)
        main = self.rng.choice(list(MAIN_FAULTS), (count, 1, 1, 1), p=list(MAIN_FAULTS.values()))

        def strength(fault: str, power: float = 1) -> Floats:
            mild = self._strength(count, MILD_CHANCE, MILD_STRENGTH)
            return np.where(main == fault, self._strength(count, 1, 1) ** power, mild)

        change, rows, columns = self.replace(change, self._strength(count, 1, 1) * (main == "lies"))
        change = self.noisy(change, strength("noise") * MOST_NOISE_IN_SIGNALS * self.signal)
        # The root favours heavy loss, which is the slowest to learn.
        change = self.drop(change, strength("loss", 0.5) * MOST_DROPPED)
        heard = np.asarray(~np.isnan(change).all(axis=1))
        forged = rows[:, 0, :, 0] & heard.any(axis=2), columns[:, 0, 0] & heard.any(axis=1)
        return change, np.stack(forged, axis=-1)

    def replace(self, change: Floats, strength: Floats) -> tuple[Floats, Mask, Mask]:
        """Some nodes send random readings, or real ones from another frame; and which they are."""
        count = len(change)
        low, high = FORGED_DBM
        junk = low + (high - low) * self.rng.random(change.shape, np.float32)
        replayed = self.survey.change[self.rng.integers(len(self.survey.change), size=count)]
        random = self._chance(count, 0.6)
        forged = np.where(random, junk - self.survey.background, replayed)
        share = strength * np.where(random, self.most_junk, MOST_REPLAYING)
        rows, columns = self._readings_of(self._scattered_nodes(share), np.where(random, 0.7, 0.3))
        return np.where(rows | columns, forged, change), rows, columns

    def noisy(self, change: Floats, db: Floats | float) -> Floats:
        return change + db * self.rng.standard_normal(change.shape, np.float32)

    def drop(self, change: Floats, share: Floats) -> Floats:
        """Nodes die or are disbelieved, scattered or side by side, and single readings are lost."""
        count = len(change)
        gone = np.where(
            self._chance(count, 0.2), self._adjacent_nodes(share), self._scattered_nodes(share)
        )
        lost = self.rng.random(change.shape, np.float32) < self._strength(count, 0.15, MOST_LOST)
        rows, columns = self._readings_of(gone, 0.85)
        return np.where(rows | columns | lost, np.float32(np.nan), change)

    def _chance(self, count: int, chance: Floats | float) -> Mask:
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

    def _readings_of(self, nodes: Mask, both_ways: Floats | float) -> tuple[Mask, Mask]:
        """The nodes' rows and, by the chance `both_ways`, their columns."""
        return nodes.swapaxes(-1, -2), nodes & self._chance(len(nodes), both_ways)


def signal_db(survey: Survey) -> float:
    """The root mean square of what a person changes, over all links."""
    occupied = np.flatnonzero(survey.classes < len(survey.spots))
    sample = survey.change[occupied[:: len(occupied) // 1000 + 1]]
    return float(np.sqrt(np.nanmean(np.square(sample))))
