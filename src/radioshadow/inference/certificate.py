"""How many nodes' links could be thrown out without changing the answer.

The answer leads each rival by a sum of one term a node pair. Throwing out k nodes removes only
terms that touch them, so it costs at most the k largest per-node sums of positive terms.
"""

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.compiled import compiled
from radioshadow.inference.kernels import pair_gains
from radioshadow.inference.scoring import Scan

TIE = 1e-3


def tolerance(answer: Floats, empties: list[Floats], scan: Scan, rivals: Mask) -> int:
    """The certificate of the link terms `answer` against `empties` and the `rivals` places."""
    links = scan.links
    nodes, spots = len(links.nodes), links.spot_count
    limit = _against_scenes(answer, scan.spots, rivals[:spots], nodes, nodes)
    if empties:
        limit = _against_scenes(answer, np.array(empties), np.ones(1, bool), nodes, limit)
    starts, entries = links.reach(scan.space)
    return _against_cells(answer, scan.bands, starts, entries, rivals[spots:], nodes, limit)


@compiled
def _lead(answer: Floats, rival: Floats, terms: Floats, support: Floats) -> float:
    """The answer's lead. Fills in its `terms[link]`, and its `support` from each node."""
    nodes, lead = np.uint64(len(support)), np.float32(0)
    for link in range(len(terms)):
        terms[link] = answer[link] - rival[link]
        lead += terms[link]
    for one in range(nodes):
        total = np.float32(0)
        for other in range(one):
            term = max(terms[one * nodes + other] + terms[other * nodes + one], np.float32(0))
            total += term
            support[other] += term
        support[one] = total
    return float(lead)


@compiled
def _survives(lead: float, support: Floats, limit: int, level: float) -> tuple[int, float]:
    """How many of the largest `support` entries a lead can lose, up to `limit`. Spoils them.

    For any `level`, the k largest add up to no more than k levels plus all that sticks out above
    it. That settles most rivals at once, so a good level is returned for the next.
    """
    excess = np.float32(0)
    for node in range(len(support)):
        excess += max(support[node] - np.float32(level), np.float32(0))
    if lead - limit * level - excess > TIE:
        return limit, level
    for lost in range(limit):
        largest = 0
        for node in range(len(support)):
            if support[node] > support[largest]:
                largest = node
        level = float(support[largest])
        lead -= level
        support[largest] = 0
        if lead <= TIE:
            return lost, level
    return limit, level


@compiled
def _against_scenes(answer: Floats, fits: Floats, which: Mask, nodes: int, limit: int) -> int:
    """`which` repeats along `fits`."""
    terms, support = np.empty(nodes * nodes, np.float32), np.empty(nodes, np.float32)
    level = 0.0
    for rival in range(len(fits)):
        if limit and which[rival % len(which)]:
            lead = _lead(answer, fits[rival], terms, support)
            limit, level = _survives(lead, support, limit, level)
    return limit


@compiled
def _against_cells(
    answer: Floats, bands: Floats, starts: Ints, entries: Ints, which: Mask, nodes: int, limit: int
) -> int:
    """A person in a cell differs from nobody, the last of `bands`, only at the cell's entries."""
    terms, far_support = np.empty(nodes * nodes, np.float32), np.empty(nodes, np.float32)
    far_lead = _lead(answer, bands[-1], terms, far_support)
    gains = pair_gains(bands, np.ones(nodes * nodes, np.bool_), nodes)
    extra, ends = np.empty(len(gains), np.float32), np.empty((len(gains), 2), np.uint8)
    for one in range(nodes):
        for other in range(one):
            far = terms[one * nodes + other] + terms[other * nodes + one]
            for entry in range(one * nodes + other, len(gains), nodes * nodes):
                extra[entry] = max(far - gains[entry], np.float32(0)) - max(far, np.float32(0))
                ends[entry, 0], ends[entry, 1] = one, other
    support, level = np.empty(nodes, np.float32), 0.0
    for cell in range(len(which)):
        if limit and which[cell]:
            gain = np.float32(0)
            for node in range(nodes):
                support[node] = far_support[node]
            for index in range(starts[cell], starts[cell + 1]):
                entry = entries[index]
                gain += gains[entry]
                support[ends[entry, 0]] += extra[entry]
                support[ends[entry, 1]] += extra[entry]
            limit, level = _survives(far_lead - float(gain), support, limit, level)
    return limit
