"""Setting nodes aside while a lie explains their links better than the scene does.

    score = max over node states and noise of  Σ_pairs term(pair | its nodes' states) − Σ penalties

The maximum is found by iterated conditional modes (Besag, 1986), best move first.
"""

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.compiled import compiled
from radioshadow.inference.kernels import ZERO, F, asymmetry_terms, mean_term, observe

HONEST, REPORTS, JUNK, PLAUSIBLE, COPY = range(5)
"""A node's state in one frame. From `JUNK` on all its links are false, and from `COPY` on they
are those of a rival scene. State s ≥ `JUNK` has its terms in row s of `lies`."""
LYING, TRUTHFUL = F(0.2), F(0.3)
BOTH, FIRST_FALSE, SECOND_FALSE, WHICH = range(4)
"""The rows of `fits`: a pair's term if both of its ends are honest, or if one forges its reports,
and the log-odds that, of two readings that disagree, the first is the false one."""


@compiled
def _term(fits: Floats, lies: Floats, pair: int, first: int, second: int) -> F:
    if first >= JUNK or second >= JUNK:
        one, other = (first if first >= JUNK else second), (second if second >= JUNK else first)
        return F(max(lies[one, pair], lies[other, pair]))
    if first == second:
        return F(fits[BOTH, pair] if first == HONEST else lies[0, pair] + lies[1, pair])
    return F(fits[FIRST_FALSE if first == REPORTS else SECOND_FALSE, pair])


@compiled
def peel(fits: Floats, lies: Floats, penalties: Floats, index: Ints) -> tuple[float, Ints, Floats]:
    """The score, each node's state, and what that state gains over honesty before its penalty.

    `penalties[0 or 1, node]` is for its reports or for all its links.
    """
    nodes, kinds = len(index), len(lies)
    value, score = np.zeros((kinds, nodes), F), 0.0
    for node in range(nodes):
        for kind in range(kinds):
            total = ZERO if kind == HONEST else -penalties[int(kind >= JUNK), node]
            terms = lies[kind] if kind >= JUNK else fits[BOTH if kind == HONEST else SECOND_FALSE]
            for peer in range(node):
                total += terms[index[node, peer]]
            terms = fits[FIRST_FALSE] if kind == REPORTS else terms
            for peer in range(node + 1, nodes):
                total += terms[index[node, peer]]
            value[kind, node] = total
    for p in range(fits.shape[1]):
        score += float(fits[BOTH, p])

    states = np.zeros(nodes, np.int8)
    for _ in range(3 * nodes):
        profit, node, new = F(1e-3), -1, HONEST
        for candidate in range(nodes):
            for kind in range(kinds):
                gain = value[kind, candidate] - value[states[candidate], candidate]
                if gain > profit:
                    profit, node, new = gain, candidate, kind
        if node < 0:
            break
        old, states[node] = np.intp(states[node]), new
        score += float(profit)
        for peer in range(nodes):
            p = index[node, peer]
            for kind in range(kinds):
                if peer != node:
                    for state, sign in ((new, 1), (old, -1)):
                        first, second = (state, kind) if peer > node else (kind, state)
                        value[kind, peer] += sign * _term(fits, lies, p, int(first), int(second))
    margins = np.zeros((3, nodes), F)
    for node in range(nodes):
        honest = value[HONEST, node]
        margins[0, node] = value[REPORTS, node] + penalties[0, node] - honest
        margins[1, node] = value[JUNK, node] + penalties[1, node] - honest
        copied = F(-1e3)
        for kind in range(COPY, kinds):
            copied = max(copied, value[kind, node] + penalties[1, node] - honest)
        margins[2, node] = copied
    return score, states, margins


@compiled
def known_states(penalties: Floats) -> Ints:
    """The states of the nodes that are paid to be set aside."""
    states = np.zeros(penalties.shape[1], np.int8)
    for node in range(len(states)):
        if penalties[0, node] < 0:
            states[node] = JUNK if penalties[1, node] < penalties[0, node] else REPORTS
    return states


@compiled
def heeded(states: Ints, ends: Ints) -> Floats:
    """`[2, pair]`: 1 for each direction that those node states leave in use."""
    kept = np.zeros(ends.shape, F)
    for side in range(2):
        for p in range(ends.shape[1]):
            kept[side, p] = states[ends[side, p]] == HONEST and states[ends[1 - side, p]] < JUNK
    return kept


@compiled
def _best_noise(
    readings: Floats, quiet: Floats, scene: Floats, kept: Floats, noises: Floats, shares: Floats
) -> tuple[int, int]:
    """The receivers' noise, which the asymmetries show, and then the disturbance."""
    _, channels, pairs = readings.shape
    white, level, best = 0, 0, F(-1e30)
    for trial in range(len(noises)):
        terms, fit = asymmetry_terms(readings, quiet, noises[trial, 0, 0]), ZERO
        for p in range(pairs):
            fit += terms[p] * kept[0, p] * kept[1, p]
        if fit <= best:
            break
        white, best = trial, fit
    levels, best = noises[white], F(-1e30)
    view = observe(readings, quiet, kept, levels[0])
    for trial in range(len(levels)):
        # The levels' views differ only in variance and floor.
        diffuse, outliers = levels[trial, 1] - levels[0, 1], levels[trial, 2] - levels[0, 2]
        inliers, fit = shares[trial, 0], -shares[trial, 1]
        for c in range(channels):
            for p in range(pairs):
                variance = view[1, c, p] + scene[1, c, p] + diffuse * quiet[2, c, p]
                term = mean_term(view[0, c, p] - scene[0, c, p], variance, view[3, c, p] + outliers)
                fit += view[2, c, p] * (term + inliers)
        if fit > best:
            level, best = trial, fit
    return white, level


@compiled
def _fits(
    readings: Floats, quiet: Floats, scene: Floats, lies: Floats, noise: Floats, inliers: F
) -> Floats:
    _, channels, pairs = readings.shape
    true, loose, kept = np.zeros((3, pairs), F), np.zeros((3, pairs), F), np.zeros((2, pairs), F)
    for row in range(3):  # the first reading, the second, and both
        for p in range(pairs):
            kept[0, p], kept[1, p] = row != 1, row != 0
        view = observe(readings, quiet, kept, noise)
        for c in range(channels):
            for p in range(pairs):
                error, variance = view[0, c, p] - scene[0, c, p], view[1, c, p] + scene[1, c, p]
                weight, floor = view[2, c, p], view[3, c, p]
                true[row, p] += weight * (mean_term(error, variance, floor) + inliers)
                loose[row, p] += weight * mean_term(error, variance + F(5), floor)
    fits, asymmetry = np.zeros((4, pairs), F), asymmetry_terms(readings, quiet, noise[0])
    for p in range(pairs):
        fits[BOTH, p] = true[2, p] + asymmetry[p]
        fits[WHICH, p] = lies[0, p] + true[1, p] - lies[1, p] - true[0, p]
    for side in range(2):
        for p in range(pairs):
            false = max(loose[side, p], lies[side, p]) + true[1 - side, p]
            fits[FIRST_FALSE + side, p] = max(false - LYING, fits[BOTH, p] - TRUTHFUL)
    return fits


@compiled
def explain(
    readings: Floats,
    quiet: Floats,
    scene: Floats,
    lies: Floats,
    penalties: Floats,
    ends: Ints,
    index: Ints,
    noises: Floats,
    shares: Floats,
) -> tuple[float, Ints, Floats, Floats, int, int]:
    """The best score for a scene, with its node states, their margins, the fits and the noise.

    Either the mesh is about as noisy as it looks, or it is quiet and some nodes lie. So the search
    starts from each, and takes turns at the noise and at the nodes.
    """
    known = known_states(penalties)
    noise = _best_noise(readings, quiet, scene, heeded(known, ends), noises, shares)
    best = (-1e30, known, penalties, lies, 0, 0)
    tried = np.zeros((len(noises), len(shares)), F)
    for white, level in (noise, (0, min(noise[1], 2))):
        while not tried[white, level]:
            tried[white, level] = 1
            fits = _fits(readings, quiet, scene, lies, noises[white, level], shares[level, 0])
            score, states, margins = peel(fits, lies, penalties, index)
            score -= shares[level, 1]
            if score > best[0]:
                best = (score, states, margins, fits, white, level)
            changed = False
            for node in range(len(known)):
                changed |= states[node] != known[node]
            if changed:
                kept = heeded(states, ends)
                white, level = _best_noise(readings, quiet, scene, kept, noises, shares)
    return best
