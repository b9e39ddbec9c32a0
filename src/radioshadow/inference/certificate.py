"""How many nodes' influence could be removed with the evidence still favouring the answer.

The answer leads each rival by a sum of one term a reading. Removing a node costs that lead at most
the node's *support*, so the answer stands while its lead exceeds the k largest supports.
docs/certificate.md has the equations.

The liars would have a say in anything fitted to the frame, so the noise is the calibration's, no
gain is allowed for, and a body has its usual size.
"""

from itertools import product

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.compiled import compiled, missing
from radioshadow.inference import kernels
from radioshadow.inference.kernels import HALF, ONE, ZERO, F, fast_log, student
from radioshadow.model.links import COMMON_NOISE, LinkModel

TIE = F(0.01)  # nats
PAIR_CAP = F(2)  # nats a channel; the most that the bound on `tolerates` takes from one pair
LONE_WEIGHT = F(1 + COMMON_NOISE)  # of a reading whose reverse is gone, against one of a pair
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
        self.hiding_places: Mask = watched & ~beside_node
        """The cells in which a further person is a rival."""
        self._empty = [np.array([level, self.noise], F) for level in links.baselines]
        self._settings = list(product(range(len(links.mean)), range(len(links.baselines))))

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
        if not cells and not self.hiding_places.any():
            return 0, 0
        links, ends, chosen = self._links, self._links.pairs.ends, (space, baseline)
        elsewhere = [links.distances_from(it) > links.parameters.same_place for it in answers]
        further = self.hiding_places
        for far in elsewhere:
            further = further & far
        remaining = [cells[:number] + cells[number + 1 :] for number in range(len(cells))]
        readings, credit = _under_answer(change, ends, self._scene(cells, *chosen))
        limits = np.full(2, (len(links.nodes) - 1) // 2)

        def against_scene(people: list[int], setting: tuple[int, int], limits: Ints) -> None:
            _lower_by_scene(limits, readings, credit, ends, self._scene(people, *setting))

        def in_doubt(setting: tuple[int, int]) -> bool:
            """Whether as many liars could have chosen the answer's setting over this one."""
            left = limits.copy()
            against_scene(cells, setting, left)
            return bool((left < limits).any())

        for setting in sorted(self._settings, key=chosen.__ne__):
            if limits[1] and (setting == chosen or in_doubt(setting)):
                tables = links.mean[setting[0]], links.variance[setting[0]]
                for people, rivals in (cells, further), *zip(remaining, elsewhere, strict=True):
                    if limits[1]:
                        others = self._scene(people, *setting)
                        _lower(limits, readings, credit, ends, others, *tables, rivals)
            for people in remaining if limits[1] else ():
                against_scene(people, setting, limits)
        return int(limits[0]), int(limits[1])

    def _scene(self, people: list[int], space: int, baseline: int) -> Floats:
        """Each reading's mean and variance `[2, channel, pair]`."""
        if not people:
            return self._empty[baseline]
        tables = self._links.mean[space], self._links.variance[space]
        return self._empty[baseline] + kernels.effect(*tables, np.array(people, np.intp), 1.0)


@compiled
def _power_gain(pull: F, heed: F, count: F) -> F:
    """What a node's `count` readings gain from one reweighted least-squares step in its power.

    `heed` is the sum of their weights, and `pull` that of their weighted errors.
    """
    explained = pull * pull / (F(4) * heed * count + F(1e-6))
    return F(-2.5) * count * fast_log(max(ONE - explained, F(1e-3)))


@compiled
def _under_answer(change: Floats, ends: Ints, answer: Floats) -> tuple[Floats, Floats]:
    """`[pair, channel, direction, 3]`: each reading, 1 if it is present, and its log-density. And
    `[2, node]`: how often each node was heard, and what the answer gains if its power is free."""
    channels, nodes, _ = change.shape
    readings, credit = np.zeros((ends.shape[1], channels, 2, 3), F), np.zeros((2, nodes), F)
    pull, heed = np.zeros(nodes, F), np.zeros(nodes, F)
    for p in range(ends.shape[1]):
        for c in range(channels):
            for side in range(2):
                tx = ends[1 - side, p]
                value = change[c, ends[side, p], tx]
                if not missing(value):
                    error, variance = value - answer[0, c, p], answer[1, c, p]
                    readings[p, c, side, 0], readings[p, c, side, 1] = value, ONE
                    readings[p, c, side, 2] = student(error, variance)
                    weight = ONE / (variance + F(0.25) * error * error)
                    pull[tx] += weight * error
                    heed[tx] += weight
                    credit[0, tx] += ONE
    for tx in range(nodes):
        credit[1, tx] = _power_gain(pull[tx], heed[tx], credit[0, tx])
    return readings, credit


@compiled
def _lower_by_scene(
    limits: Ints, readings: Floats, credit: Floats, ends: Ints, rival: Floats
) -> None:
    nobody = np.zeros((rival.shape[1], rival.shape[2], 1), F)
    _lower(limits, readings, credit, ends, rival, nobody, nobody, np.ones(1, np.bool_))


@compiled
def _lower(
    limits: Ints, readings: Floats, credit: Floats, ends: Ints,
    others: Floats, means: Floats, variances: Floats, rivals: Mask,
) -> None:  # fmt: skip
    """Lower `limits` to what the answer survives against `others` plus a body in each cell."""
    channels, nodes, cells = len(means), credit.shape[1], len(rivals)
    sums = _aligned_zeros(5 * nodes + 2, cells)
    by_node = sums[:-2].reshape(5, nodes, -1)
    reports, heard, touching = by_node[0], by_node[1], by_node[2]
    pull, heed = by_node[3], by_node[4]
    pair, capped_lead, cap = sums[-2], sums[-1], PAIR_CAP * F(channels)
    for p in range(ends.shape[1]):
        one, other = ends[0, p], ends[1, p]
        for c in range(channels):
            a, has_a, own_a = readings[p, c, 0, 0], readings[p, c, 0, 1], readings[p, c, 0, 2]
            b, has_b, own_b = readings[p, c, 1, 0], readings[p, c, 1, 1], readings[p, c, 1, 2]
            a, b, base = a - others[0, c, p], b - others[0, c, p], others[1, c, p]
            for cell in range(cells):
                spread = base + variances[c, p, cell]
                left_a, left_b = a - means[c, p, cell], b - means[c, p, cell]
                width_a = spread + F(0.25) * left_a * left_a
                width_b = spread + F(0.25) * left_b * left_b
                scale, inverse = F(2) * fast_log(spread), ONE / (width_a * width_b)
                term_a = own_a + has_a * (F(2.5) * fast_log(width_a) - scale)
                term_b = own_b + has_b * (F(2.5) * fast_log(width_b) - scale)
                weight_a, weight_b = has_a * width_b * inverse, has_b * width_a * inverse
                pair[cell] += term_a + term_b
                reports[one, cell] += term_a
                reports[other, cell] += term_b
                heard[other, cell] += term_a
                heard[one, cell] += term_b
                pull[other, cell] += weight_a * left_a
                pull[one, cell] += weight_b * left_b
                heed[other, cell] += weight_a
                heed[one, cell] += weight_b
        for cell in range(cells if limits[0] else 0):
            term = min(pair[cell], cap)
            # With both ends removed a pair counts twice, which is safe only if it is positive.
            support = max(term, HALF * term)
            pair[cell] = ZERO
            capped_lead[cell] += term
            touching[one, cell] += support
            touching[other, cell] += support
    limits[0] = _survived(capped_lead, touching, rivals, limits[0])
    broadcast = _survived_broadcast(reports, heard, pull, heed, credit, rivals, limits[1])
    # The broadcast attacker can do nothing that the other cannot.
    limits[1] = max(broadcast, limits[0])


@compiled
def _survived_broadcast(
    reports: Floats, heard: Floats, pull: Floats, heed: Floats,
    credit: Floats, rivals: Mask, limit: int,
) -> int:  # fmt: skip
    """`reports` and `heard` are the terms summed by receiver and by sender, `[node, cell]`."""
    nodes, cells = len(reports), len(rivals)
    lead, lone_cost = np.zeros(cells, F), np.zeros(cells, F)
    for node in range(nodes):
        count, own_gain = credit[0, node], credit[1, node]
        for cell in range(cells):
            gain = _power_gain(pull[node, cell], heed[node, cell], count)
            # Only honest nodes hear a lone liar, so the answer may choose its power too.
            kept = LONE_WEIGHT * (heard[node, cell] + own_gain - gain)
            lone_cost[cell] = max(lone_cost[cell], reports[node, cell] + heard[node, cell] - kept)
            lead[cell] += reports[node, cell]
            reports[node, cell] += gain
    lone = min(limit, 1)
    for cell in range(cells):
        lone = 0 if rivals[cell] and lead[cell] - lone_cost[cell] <= TIE else lone
    return max(_survived(lead, reports, rivals, limit), lone)


@compiled
def _survived(lead: Floats, support: Floats, rivals: Mask, limit: int) -> int:
    """How many of its largest supports every rival's lead can lose, up to `limit`. Spoils both."""
    nodes, cells = len(support), len(rivals)
    # An insertion sort of all rivals at once, which vectorises.
    largest = np.zeros((limit, cells), F)
    for node in range(nodes):
        for rank in range(min(limit, node + 1)):
            for cell in range(cells):
                held, offered = largest[rank, cell], support[node, cell]
                largest[rank, cell], support[node, cell] = max(held, offered), min(held, offered)
    for lost in range(limit):
        beaten = False
        for cell in range(cells):
            lead[cell] -= largest[lost, cell]
            beaten |= rivals[cell] & (lead[cell] <= TIE)
        if beaten:
            return lost
    return limit


@compiled
def _aligned_zeros(rows: int, columns: int) -> Floats:
    """Rows of at least `columns` that each start on a cache line, as wide vectors need."""
    width = -(-columns // 16) * 16
    spare = np.zeros(rows * width + 16, F)
    start = -np.int64(spare.ctypes.data // 4) % 16
    return spare[start : start + rows * width].reshape(rows, width)
