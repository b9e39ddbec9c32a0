"""The evidence against each node, as cumulative sums over frames (Page, 1954)."""

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.compiled import compiled
from radioshadow.inference import peeling
from radioshadow.inference.kernels import ranked
from radioshadow.inference.likelihood import FrameLikelihood
from radioshadow.inference.search import Outcome
from radioshadow.model.links import LinkModel

REPORTS, JUNK, COPY, SHIFT, POWER = range(5)
"""The rows of `against`: its reports are off the scene; all its links are junk, or another
scene's; its level is off; its level jumps about."""
CALM, GLARING = -0.3, 3.5
"""The least and the most evidence that one frame gives."""
REPORT_SLACK = 0.14  # the same for false reports, on a mesh of 28
COPY_SLACK = 0.45  # penalties by which a copy must fit better than the scene
LONE_SLACK = 0.6  # more for a node that is the only one
ALONE_SLACK = 1.5  # and so much more in a frame that stands alone


class NodeStates:
    """A frame that stands `alone` accuses a node only if its evidence is glaring."""

    def __init__(self, links: LinkModel, alone: bool) -> None:
        self._links, self._alone, nodes = links, alone, len(links.nodes)
        self.against = np.zeros((5, nodes), np.float32)
        self.levels = np.zeros((2, nodes), np.float32)
        """How far each node stands from its calibration, as receiver and as sender, in dB."""
        self._last = np.zeros((2, nodes), np.float32)
        # With few links, an honest node's reports can seem off by chance or by others' lies.
        slack = (
            np.array([REPORT_SLACK * max(28 / nodes, nodes / 28) ** 1.5, 1.5, COPY_SLACK])
            + ALONE_SLACK * alone
        )
        self._slack: Floats = slack.astype(np.float32)

    def update(
        self, frame: FrameLikelihood, outcome: Outcome, drift: Floats, touched: Mask
    ) -> None:
        """`touched` are the nodes that someone stands beside."""
        links, best, parameters = self._links, outcome.best, self._links.parameters
        cells = outcome.people.cells
        # Only a fingerprint tells a careful forgery from the error of the model itself.
        exact = links.surveyed and all(links.certainty[cell] > 0.5 for cell in cells)
        minority = bool(5 * np.count_nonzero(frame.known) < 2 * len(touched))
        exact = exact and minority and outcome.people.size == 1
        anchored = exact and bool(cells)
        if self._alone:
            self.against[:] = 0
        margins = best.margins / frame.model.lie_penalty
        if anchored:
            margins[REPORTS] = _report_margins(best.fits, best.states, links.pairs.index)
            margins[REPORTS] /= frame.model.lie_penalty
        _accumulate(
            self.against, self.levels, self._last, best.gains + drift,
            margins, self._slack, anchored, exact, touched,
            self._alone, parameters.largest_shift_db, parameters.memory,
        )  # fmt: skip
        if self._alone:
            self.against *= parameters.accusation / 3

    def forgive(self, node: int) -> Floats:
        level = self.levels[:, node].copy()
        self.against[SHIFT, node] = self.levels[:, node] = self._last[:, node] = 0
        return level


@compiled
def _report_margins(fits: Floats, states: Ints, index: Ints) -> Floats:
    """How much better each node's reports fit as false than as true, going by honest peers."""
    nodes = len(index)
    margins = np.zeros(nodes, np.float32)
    for node in range(nodes):
        peers = 0
        for peer in range(nodes):
            if peer != node and states[peer] == peeling.HONEST:
                both, first, second = fits[:3, index[node, peer]]
                own, theirs = (first, second) if node < peer else (second, first)
                # A scene that is off gains by doubting either end, and that says nothing.
                margins[node] += own - max(both, min(own, theirs))
                peers += 1
        margins[node] *= (nodes - 1) / max(peers, 1)
    return margins


@compiled
def _accumulate(
    against: Floats,
    levels: Floats,
    last: Floats,
    gains: Floats,
    margins: Floats,
    slack: Floats,
    judge_reports: bool,
    judge_copies: bool,
    touched: Mask,
    alone: bool,
    largest_shift: float,
    most: float,
) -> None:
    """`margins[kind of lie, node]` are in multiples of the penalty for a lie."""
    nodes = against.shape[1]
    usual = ranked(margins[REPORTS], nodes // 3)
    middles = ranked(gains[0], nodes // 2), ranked(gains[1], nodes // 2)
    evidence, copies, glaring = np.zeros(5), 0, False
    for node in range(nodes):
        copies += margins[COPY, node] > slack[COPY]
        fresh = against[REPORTS, node] < 10 * GLARING
        glaring |= fresh and margins[REPORTS, node] - usual > slack[REPORTS] + LONE_SLACK
    # The model's own error can make one node look false, so that takes more while no other does.
    report_slack = slack[REPORTS] + (not glaring) * LONE_SLACK
    copy_slack = slack[COPY] + (copies == 1) * LONE_SLACK
    for node in range(nodes):
        evidence[:] = CALM
        excess, kind = margins[JUNK, node] - slack[JUNK], JUNK
        if judge_reports and margins[REPORTS, node] - usual - report_slack > excess:
            excess, kind = margins[REPORTS, node] - usual - report_slack, REPORTS
        if judge_copies and margins[COPY, node] - copy_slack > excess:
            excess, kind = margins[COPY, node] - copy_slack, COPY
        evidence[kind] = min(max(12 * excess, CALM), GLARING)

        shifted = jumped = weakened = False
        for side in range(2):
            gain, before = gains[side, node] - middles[side], last[side, node]
            levels[side, node] += (1 if alone else 0.3) * (gain - levels[side, node])
            shifted |= min(abs(levels[side, node]), abs(gain)) > largest_shift
            jumped |= abs(gain - before) > 2.5 and not alone
            weakened |= min(gain, before) < -2
            last[side, node] = gain
        evidence[SHIFT] = GLARING if shifted else -GLARING
        evidence[POWER] = 1.5 if jumped else CALM
        # A body right in front of an antenna weakens all its links, by more than any model says.
        if touched[node] and weakened:
            evidence[SHIFT] = evidence[POWER] = 0
        for row in range(5):
            against[row, node] = min(max(against[row, node] + evidence[row], 0), most)
