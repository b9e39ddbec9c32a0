"""The guard: what is known of the nodes, as it enters a frame's likelihood and learns from it."""

import numpy as np

from radioshadow.arrays import Arrays, Floats, Mask
from radioshadow.inference.blame import Blame, assign_blame
from radioshadow.inference.likelihood import FrameLikelihood, Likelihood
from radioshadow.inference.liveness import DEAF, STUCK, UNHEARD, Liveness
from radioshadow.inference.node_states import NodeStates
from radioshadow.inference.reciprocity import DISPUTE, Reciprocity
from radioshadow.inference.search import Outcome
from radioshadow.model.background import Background

ARMS_LENGTH = 0.9  # metres
ONE_WAY = np.array([[DEAF], [UNHEARD]], np.int8)


class Guard:
    """If frames stand `alone`, nothing is remembered from one to the next."""

    def __init__(self, likelihood: Likelihood, background: Background, alone: bool) -> None:
        self._likelihood, self._links, self._alone = likelihood, likelihood.links, alone
        links = likelihood.links
        self._liveness = Liveness(links.usable, background.spread, links.parameters.accusation)
        self._pairs = Reciprocity(links, background.mean, alone)
        self._nodes = NodeStates(links, alone)
        self._touched: Mask = np.zeros(len(links.nodes), bool)
        self._innocent = assign_blame(
            links, self._liveness.conditions, self._nodes, self._pairs, None
        )
        self._blame: Blame = self._innocent
        self._adopt(self._innocent)
        self.lost: Mask = np.zeros((2, len(links.nodes)), bool)
        """The nodes that give this frame no link to rely on, as receivers and as senders."""

    def screen(self, rss: Floats, change: Floats, seconds: float) -> Floats:
        """Note which nodes are alive, and return `change` without the reports that are stuck."""
        if self._alone and self._blame is not self._innocent:
            self._adopt(self._innocent)
        absent = self._liveness.update(rss, self._blame.suspect, None if self._alone else seconds)
        self.lost = absent | self._blame.false_links | (self._liveness.conditions == ONE_WAY)
        if self._likelihood.guarded and STUCK in self._liveness.conditions.tolist():
            stuck = self._liveness.conditions == STUCK
            return np.where(stuck[:, None], np.float32(np.nan), change)
        return change

    def likelihood(self, readings: Floats, unrest: Floats) -> FrameLikelihood:
        """`unrest` adds to the variance of each pair's mean."""
        quiet = self._likelihood.quiet.copy()
        quiet[0] += unrest
        quiet[1] += self._pairs.allowance(readings) / 4
        return FrameLikelihood(self._likelihood, readings, quiet, self._penalties)

    def learn(self, frame: FrameLikelihood, outcome: Outcome, drift: Floats) -> None:
        """`drift` is the gain that the background has absorbed."""
        self._touched = self._links.nodes_near(outcome.people.cells, ARMS_LENGTH)
        if self._likelihood.guarded:
            self._pairs.update(frame, outcome.best)
            self._nodes.update(frame, outcome, drift, self._touched)

    def judge(self) -> Blame:
        before = self._blame
        blame = assign_blame(
            self._links, self._liveness.conditions, self._nodes, self._pairs, before
        )
        if blame.handling.tobytes() != before.handling.tobytes():
            self._adopt(blame)
        self._blame = blame
        return blame

    def beyond_doubt(self) -> tuple[Mask, Mask]:
        """The pairs, and the nodes' gains, that the background may learn from."""
        trusted, (one, other) = self._blame.trust > 0.5, self._links.pairs.ends
        agreed = self._pairs.against[DISPUTE] < self._links.parameters.accusation / 2
        return trusted[one] & trusted[other] & agreed, trusted & ~self._touched

    def accept_level(self, node: int) -> Floats:
        """Stop holding a node's level against it, and return it `[as receiver or sender]`."""
        level = self._nodes.forgive(node)
        self.judge()
        return level

    def memory(self) -> Arrays:
        nodes = self._nodes
        return {
            "against_nodes": nodes.against,
            "levels": nodes.levels,
            "against_pairs": self._pairs.against,
        }

    def restore(self, memory: Arrays) -> None:
        for name, array in self.memory().items():
            array[:] = memory[name]
        self.judge()

    def _adopt(self, blame: Blame) -> None:
        self._blame, self._penalties = blame, self._likelihood.penalties(*blame.handling)
