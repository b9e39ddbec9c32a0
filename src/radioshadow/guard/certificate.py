"""How many nodes' links could be thrown out without changing the answer.

The answer leads each rival by a sum of one term a node pair. Throwing out k nodes removes only
terms that touch them, so it costs at most the k largest per-node sums of positive terms.
"""

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.guard.kernels import cell_totals, compiled, pair_gains
from radioshadow.guard.scoring import Scan

TIE = 1e-3


def tolerance(answer: Floats, empties: list[Floats], scan: Scan, rivals: Mask) -> int:
    """The certificate of the link terms `answer` against `empties` and the `rivals` places."""
    links = scan.links
    nodes, spots = len(links.nodes), links.spot_count
    limit = nodes
    for fits in scan.spots:
        limit = _against_scenes(answer, fits, rivals[:spots], nodes, limit)
    for fit in empties:
        limit = _against_scenes(answer, fit[None], np.ones(1, bool), nodes, limit)
    starts, entries = links.reach(scan.space)
    return _against_cells(answer, scan.bands, starts, entries, rivals[spots:], nodes, limit)


@compiled
def _lead(answer: Floats, rival: Floats, terms: Floats, support: Floats) -> float:
    """The answer's lead. Fills in its `terms[rx, tx]` for each pair and `support` for each node."""
    nodes, lead = len(support), np.float32(0)
    flat = terms.reshape(nodes * nodes)
    for link in range(len(flat)):
        flat[link] = answer[link] - rival[link]
        lead += flat[link]
    for one in range(nodes):
        total = np.float32(0)
        for other in range(nodes):
            total += max(terms[one, other] + terms[other, one], np.float32(0))
        support[one] = total
    return float(lead)


@compiled
def _survives(lead: float, support: Floats, limit: int) -> tuple[int, float]:
    """How many of the largest `support` entries a lead can lose, up to `limit`, and what is left.

    Spoils `support`.
    """
    for lost in range(limit):
        largest = 0
        for node in range(len(support)):
            if support[node] > support[largest]:
                largest = node
        if lead - support[largest] <= TIE:
            return lost, lead
        lead -= support[largest]
        support[largest] = 0
    return limit, lead


@compiled
def _against_scenes(answer: Floats, fits: Floats, which: Mask, nodes: int, limit: int) -> int:
    terms, support = np.empty((nodes, nodes), np.float32), np.empty(nodes, np.float32)
    for rival in range(len(fits)):
        if which[rival]:
            limit, _ = _survives(_lead(answer, fits[rival], terms, support), support, limit)
    return limit


@compiled
def _against_cells(
    answer: Floats, bands: Floats, starts: Ints, entries: Ints, which: Mask, nodes: int, limit: int
) -> int:
    """A person in a cell differs from nobody, the last of `bands`, only at the cell's entries."""
    terms, far_support = np.empty((nodes, nodes), np.float32), np.empty(nodes, np.float32)
    far_lead = _lead(answer, bands[-1], terms, far_support)
    gains = pair_gains(bands, np.ones(nodes * nodes, np.bool_), nodes)
    # Most cells lose even when granted every pair that they fit better than nobody does, and
    # forgiven the others. That costs one sum a cell.
    support = far_support.copy()
    kept, spare = _survives(far_lead, support, limit)
    hope = np.empty(len(gains), np.float32)
    for entry in range(len(gains)):
        hope[entry] = max(gains[entry], np.float32(0))
    hopes = cell_totals(hope, starts, entries)
    size, side = np.uint32(nodes * nodes), np.uint32(nodes)
    for cell in range(len(which)):
        if not which[cell] or (limit <= kept and hopes[cell] < spare - TIE):
            continue
        lead = far_lead
        for node in range(nodes):
            support[node] = far_support[node]
        for entry in entries[starts[cell] : starts[cell + 1]]:
            one, other = divmod(np.uint32(entry % size), side)
            far = terms[one, other] + terms[other, one]
            lead -= gains[entry]
            extra = max(far - gains[entry], np.float32(0)) - max(far, np.float32(0))
            support[one] += extra
            support[other] += extra
        survived, _ = _survives(lead, support, limit)
        if survived < limit:
            limit = survived
            for node in range(nodes):
                support[node] = far_support[node]
            kept, spare = _survives(far_lead, support, limit)
    return limit
