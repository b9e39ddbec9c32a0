"""Trust in each node, built up over frames."""

import numpy as np

from radioshadow.arrays import Arrays, Floats, Mask
from radioshadow.inference.blame import Blame
from radioshadow.inference.symptoms import REASONS, SHIFTED

FALL, RISE = 0.2, 0.08  # three to five bad frames make a suspect; twenty good ones clear it
ACCUSE_BELOW, CLEAR_ABOVE = 0.33, 0.8
DISTRUST_DISCOUNT = 0.6  # a distrusted node is this much cheaper to throw out


class Trust:
    def __init__(self, nodes: int) -> None:
        self.score: Floats = np.ones(nodes)
        self.suspect: Mask = np.zeros(nodes, bool)
        self.reasons: Floats = np.zeros((nodes, len(REASONS)))
        """How often, lately, each node was blamed for each reason."""
        self.shift_db: Floats = np.zeros(nodes)

    @property
    def price_factors(self) -> Floats:
        return 1 - DISTRUST_DISCOUNT + DISTRUST_DISCOUNT * self.score

    def update(self, blame: Blame, checked: Mask) -> None:
        """A node that was not `checked` against a believed peer has proved nothing."""
        vindicated = checked & (blame.gravity == 0) & ~blame.blamed
        self.score = self.score + RISE * vindicated * (1 - self.score)
        for node in blame.blamed.nonzero()[0].tolist():
            self.score[node] *= 1 - FALL * (1 + min(blame.gravity[node] / 3, 0.75))
            reasons = self.reasons[node]
            reasons *= 1 - FALL
            reasons[blame.reasons[node]] += FALL
            if blame.reasons[node] == SHIFTED:
                share = FALL / reasons[SHIFTED]
                self.shift_db[node] += share * (blame.shift_db[node] - self.shift_db[node])
        self.suspect = self.score < np.where(self.suspect, CLEAR_ABOVE, ACCUSE_BELOW)

    def restore(self, memory: Arrays) -> None:
        for name in vars(self):
            setattr(self, name, memory[name])
