"""How many nodes' influence could be removed with the evidence still favouring the answer.

The answer leads each rival by a sum of one term a reading. Removing a node costs that lead at most
the node's *support*, so the answer stands while its lead exceeds the k largest supports.

- All its links: the sum of the terms that touch it, less half of the negative ones. A pair with
  both ends removed is counted twice, which only errs on the safe side if its term is positive.
- Broadcast: the sum of its reports' terms, plus what the rival would gain on the readings of it if
  its transmit power were free.

Nothing here is fitted to the frame, since the liars would have a say in that. The noise is the
calibration's, no gain is allowed for, and a body has its usual size.
"""

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.compiled import compiled, missing
from radioshadow.inference import kernels
from radioshadow.inference.kernels import ZERO, F, fast_log, student
from radioshadow.model.links import NOBODY, LinkModel

TIE = F(1e-3)
SLACK_VARIANCE = 0.25  # dB², for a background that has drifted a little
BESIDE_NODE = 0.5  # metres; one node can always hide someone who stands this close to it


class Certifier:
    def __init__(self, links: LinkModel, watched: Mask) -> None:
        self._links = links
        self.noise: Floats = links.quiet + links.asymmetry / 4 + np.float32(SLACK_VARIANCE)
        """One reading's variance `[channel, pair]` with nobody near."""
        beside_node = (
            np.min([links.distances_from(node) for node in links.nodes], axis=0) < BESIDE_NODE
        )
        self.hiding_places: Mask = np.append(watched & ~beside_node, False)
        """The cells in which a further person is a rival."""
        self._nothing = np.zeros((*links.quiet.shape, 1), np.float32)

    def certify(
        self,
        change: Floats,
        cells: list[int],
        answers: list[tuple[float, float]],
        space: int,
        baseline: int,
    ) -> tuple[int, int]:
        """Against the links attacker and the broadcast one, for people in `cells` who are reported
        at `answers`. The rivals have one of them elsewhere or absent, or one person more."""
        links = self._links
        tables = links.mean[space], links.variance[space]

        def scene(people: list[int], baseline: int) -> Floats:
            effect = kernels.effect(*tables, np.array(people, np.intp), 1.0)
            effect[0] += links.baselines[baseline]
            effect[1] += self.noise
            return effect

        answer, surveyed = scene(cells, baseline), len(links.baselines) - 1
        limits = np.full(2, (len(links.nodes) - 1) // 2)

        def against(others: Floats, means: Floats, variances: Floats, rivals: Mask) -> None:
            if limits[1]:
                _lower(limits, change, links.pairs.index, answer, others, means, variances, rivals)

        further = self.hiding_places.copy()
        for number, position in enumerate(answers):
            others = cells[:number] + cells[number + 1 :]
            elsewhere = np.append(
                links.distances_from(position) > links.parameters.same_place, True
            )
            further &= elsewhere
            for level in {baseline, surveyed}:
                against(scene(others, level), *tables, elsewhere)
            if baseline:
                against(scene(others, 0), self._nothing, self._nothing, elsewhere[NOBODY:])
        if not cells and not further.any():
            return 0, 0
        for level in {baseline, surveyed}:
            against(answer if level == baseline else scene(cells, level), *tables, further)
        return int(limits[0]), int(limits[1])


@compiled
def _lower(
    limits: Ints,
    change: Floats,
    index: Ints,
    answer: Floats,
    others: Floats,
    means: Floats,
    variances: Floats,
    rivals: Mask,
) -> None:
    """Lower `limits` to what the `answer` survives against `others` plus a body in each cell."""
    channels, nodes, _ = change.shape
    cells = len(rivals)
    touching, reports = np.zeros((nodes, cells), F), np.zeros((nodes, cells), F)
    power, lead = np.zeros((nodes, cells), F), np.zeros(cells, F)
    sent, pull, heed = np.empty(cells, F), np.empty(cells, F), np.empty(cells, F)
    for tx in range(nodes):
        sent[:], pull[:], heed[:], count = 0, 0, 1e-6, ZERO
        for rx in range(nodes):
            for c in range(channels):
                if not missing(change[c, rx, tx]):
                    p, count = index[rx, tx], count + F(1)
                    own = student(change[c, rx, tx] - answer[0, c, p], answer[1, c, p])
                    error, base = change[c, rx, tx] - others[0, c, p], others[1, c, p]
                    _add_reading(
                        own,
                        error,
                        base,
                        means[c, p],
                        variances[c, p],
                        reports[rx],
                        touching[rx],
                        sent,
                        pull,
                        heed,
                    )
        for cell in range(cells):
            touching[tx, cell] += sent[cell]
            # One reweighted least-squares step towards the power that suits the rival.
            explained = pull[cell] * pull[cell] / (F(4) * heed[cell] * count + F(1e-6))
            power[tx, cell] = F(-2.5) * count * fast_log(max(F(1) - explained, F(1e-3)))
    for node in range(nodes):
        for cell in range(cells):
            lead[cell] += reports[node, cell]
            reports[node, cell] += power[node, cell]
    limits[0] = _survived(lead, touching, rivals, limits[0])
    # The broadcast attacker can do nothing that the other cannot.
    limits[1] = max(_survived(lead, reports, rivals, limits[1]), min(limits[0], limits[1]))


@compiled
def _add_reading(
    own: F, error: F, base: F, means: Floats, variances: Floats,
    reported: Floats, touching: Floats, sent: Floats, pull: Floats, heed: Floats,
) -> None:  # fmt: skip
    for cell in range(len(means)):
        left, spread = error - means[cell], base + variances[cell]
        width = spread + F(0.25) * left * left
        term = own - F(2) * fast_log(spread) + F(2.5) * fast_log(width)
        support, weight = max(term, F(0.5) * term), F(1) / width
        reported[cell] += term
        touching[cell] += support
        sent[cell] += support
        pull[cell] += weight * left
        heed[cell] += weight


@compiled
def _survived(lead: Floats, support: Floats, rivals: Mask, limit: int) -> int:
    """How many of its largest supports every rival's lead can lose, up to `limit`. Spoils them."""
    nodes, cells = support.shape
    left = np.where(rivals, lead, F(1e30))
    largest, whose = np.empty(cells, F), np.zeros(cells, np.int32)
    for lost in range(limit):
        largest[:] = 0
        for node in range(nodes):
            for cell in range(cells):
                larger = support[node, cell] > largest[cell]
                whose[cell] = node if larger else whose[cell]
                largest[cell] = max(support[node, cell], largest[cell])
        least = F(1e30)
        for cell in range(cells):
            left[cell] -= largest[cell]
            least = min(least, left[cell])
            support[whose[cell], cell] = 0
        if least <= TIE:
            return lost
    return limit
