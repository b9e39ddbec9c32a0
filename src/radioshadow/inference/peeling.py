"""Throwing out nodes, most profitable first, while a lie explains their links better."""

from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.compiled import compiled

BELIEVED, REPORTS, LINKS = 0, 1, 2  # how much of a node is thrown out
AS_BAD = np.float32(0.8)
JUNK, PLAUSIBLE = 0, 1  # the lies that any frame is tested for; copies of rival scenes follow


class Lies(NamedTuple):
    fits: Floats
    """`[lie, link]`: each link's term if it were told that way."""
    sums: Floats
    """`[lie, reported or sent, node]`: those terms added up."""


def tabulate(fits: Floats, nodes: int) -> Lies:
    return Lies(fits, _node_sums(fits, nodes))


@compiled
def links_left(thrown: Ints) -> Mask:
    nodes = len(thrown)
    left = np.empty(nodes * nodes, np.bool_)
    for rx in range(nodes):
        for tx in range(nodes):
            left[rx * nodes + tx] = (thrown[rx] == BELIEVED) & (thrown[tx] != LINKS)
    return left


@compiled
def _node_sums(fits: Floats, nodes: int) -> Floats:
    sums = np.zeros((len(fits), 2, nodes), np.float32)
    for option in range(len(fits)):
        sent = sums[option, 1]
        for rx in range(nodes):
            row, reported = fits[option, rx * nodes : (rx + 1) * nodes], np.float32(0)
            for tx in range(nodes):
                reported += row[tx]
                sent[tx] += row[tx]
            sums[option, 0, rx] = reported
    return sums


@compiled
def peel(
    fit: Floats, lies: Floats, lie_sums: Floats, prices: Floats
) -> tuple[float, Ints, Ints, Floats]:
    """The score of `fit[link]` with liars thrown out, and for each node how much of it was thrown
    out, under which lie and for what gain before the price.

    `prices[0 or 1, node]` is the cost of throwing out a node's reports or all its links.
    """
    kinds, nodes = len(lies), prices.shape[1]
    own = _node_sums(fit.reshape(1, len(fit)), nodes)[0]
    row, column = np.empty((kinds, nodes), np.float32), np.empty((kinds, nodes), np.float32)
    score = 0.0
    for node in range(nodes):
        score += own[0, node]
        for lie in range(kinds):
            row[lie, node] = lie_sums[lie, 0, node] - own[0, node]
            column[lie, node] = lie_sums[lie, 1, node] - own[1, node]

    thrown, told = np.zeros(nodes, np.int8), np.zeros(nodes, np.int8)
    gains = np.zeros(nodes, np.float32)
    while True:
        profit, gain, node, kind, extent = np.float32(0), np.float32(0), -1, 0, BELIEVED
        for candidate in range(nodes):
            if thrown[candidate] == LINKS:
                continue
            paid = prices[0, candidate] if thrown[candidate] == REPORTS else np.float32(0)
            for lie in range(kinds):
                reports = row[lie, candidate] if thrown[candidate] == BELIEVED else np.float32(0)
                links = reports + column[lie, candidate]
                # Reports go first: what others hear from a node may be their lies, not its own,
                # unless it is nearly all as bad.
                if reports > prices[0, candidate] and column[lie, candidate] < AS_BAD * reports:
                    if reports - prices[0, candidate] > profit:
                        profit, gain = reports - prices[0, candidate], reports
                        node, kind, extent = candidate, lie, REPORTS
                elif links + paid - prices[1, candidate] > profit:
                    profit, gain = links + paid - prices[1, candidate], links
                    node, kind, extent = candidate, lie, LINKS
        if node < 0:
            return score, thrown, told, gains
        for lie in range(kinds):
            for peer in range(nodes):
                if thrown[node] == BELIEVED:
                    column[lie, peer] -= lies[lie, node * nodes + peer] - fit[node * nodes + peer]
                if extent == LINKS:
                    row[lie, peer] -= lies[lie, peer * nodes + node] - fit[peer * nodes + node]
        score += float(profit)
        thrown[node], told[node] = extent, kind
        gains[node] += gain


@compiled
def peel_at_best_noise(
    fits: Floats, lies: Floats, lie_sums: Floats, prices: Floats
) -> tuple[int, tuple[float, Ints, Ints, Floats]]:
    """The row of `fits[noise, link]` that scores best once peeled, and its peeling.

    Either the mesh is quiet and some nodes lie, or it is about as noisy as it looks: so climb
    from the lowest level, and down from the one that fits best unpeeled, until two in a row fail.
    """
    loudest, highest = 0, np.float32(-1e30)
    for level in range(len(fits)):
        total = np.float32(0)
        for link in range(fits.shape[1]):
            total += fits[level, link]
        if total > highest:
            loudest, highest = level, total
    noise, best = 0, peel(fits[0], lies, lie_sums, prices)
    low, high = 1, loudest
    for upwards in (False, True):
        failures = 0
        while low <= high and failures < 2:
            level = low if upwards else high
            low, high = low + upwards, high - (not upwards)
            peeled = peel(fits[level], lies, lie_sums, prices)
            failures = 0 if peeled[0] > best[0] else failures + 1
            if not failures:
                noise, best = level, peeled
    return noise, best
