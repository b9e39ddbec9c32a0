"""How many nodes' links could be thrown out without changing the answer.

The answer leads each rival by a sum of one term a node pair. Throwing out k nodes removes only
terms that touch them, so it costs at most the k largest per-node sums of positive terms.
"""

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.guard.kernels import compiled
from radioshadow.guard.scoring import Scan, pair_sums


def tolerance(answer: Floats, empties: list[Floats], scan: Scan, rivals: Mask) -> int:
    """The certificate of the link terms `answer` against `empties` and the `rivals` places."""
    links = scan.links
    nodes, spots = len(links.nodes), links.spot_count
    limit = nodes
    for fits in (*scan.spots, np.array(empties, np.float32).reshape(-1, nodes * nodes)):
        which = rivals[:spots] if fits.base is scan.spots else np.ones(len(fits), bool)
        limit = _against_scenes(answer, fits, which, nodes, limit)
    leads = pair_sums(answer - scan.bands, nodes).reshape(len(scan.bands), -1)
    return _against_cells(leads, *links.reach(scan.space), rivals[spots:], nodes, limit)


@compiled
def _survives(lead: float, support: Floats, limit: int) -> int:
    """How many of the largest `support` entries a lead can lose, up to `limit`. Spoils them."""
    for lost in range(limit):
        largest = 0
        for node in range(len(support)):
            if support[node] > support[largest]:
                largest = node
        lead -= support[largest]
        support[largest] = 0
        if lead <= 1e-3:
            return lost
    return limit


@compiled
def _against_scenes(answer: Floats, fits: Floats, which: Mask, nodes: int, limit: int) -> int:
    support = np.empty(nodes, np.float32)
    for rival in range(len(fits)):
        if not which[rival]:
            continue
        fit, lead = fits[rival], 0.0
        support[:] = 0
        for one in range(nodes):
            for other in range(one):
                there, back = one * nodes + other, other * nodes + one
                term = answer[there] + answer[back] - fit[there] - fit[back]
                lead += term
                support[one] += max(term, np.float32(0))
                support[other] += max(term, np.float32(0))
        limit = _survives(lead, support, limit)
    return limit


@compiled
def _against_cells(
    leads: Floats, starts: Ints, entries: Ints, which: Mask, nodes: int, limit: int
) -> int:
    """`leads[band, link]` is symmetric; a cell differs from the last band only at its entries."""
    far = leads[-1]
    far_lead, far_support = 0.0, np.zeros(nodes, np.float32)
    for link in range(len(far)):
        far_lead += far[link] / 2
        far_support[link // nodes] += max(far[link], np.float32(0))
    support = np.empty(nodes, np.float32)
    for cell in range(len(which)):
        if not which[cell]:
            continue
        lead = far_lead
        for node in range(nodes):
            support[node] = far_support[node]
        for entry in entries[starts[cell] : starts[cell + 1]]:
            band, link = divmod(entry, len(far))
            lead += leads[band, link] - far[link]
            extra = max(leads[band, link], np.float32(0)) - max(far[link], np.float32(0))
            support[link // nodes] += extra
            support[link % nodes] += extra
        limit = _survives(lead, support, limit)
    return limit
