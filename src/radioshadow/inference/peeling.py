"""Setting nodes aside while a lie explains their links better than the scene does.

    score = max over node states and noise of  Σ_pairs term(pair | its nodes' states) − Σ penalties

The maximum is found by iterated conditional modes (Besag, 1986), best move first.
"""

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.compiled import compiled
from radioshadow.inference.kernels import F, asymmetry_terms, mean_terms, observe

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
    value, score, pair = np.zeros((kinds, nodes), F), 0.0, 0
    for one in range(nodes - 1):
        later = nodes - one - 1
        for kind in range(kinds):
            own, theirs = F(0), value[kind, one + 1 :]
            for step in range(later):
                p = pair + step
                if kind == REPORTS:
                    own += fits[FIRST_FALSE, p]
                    theirs[step] += fits[SECOND_FALSE, p]
                else:
                    term = fits[BOTH, p] if kind == HONEST else lies[kind, p]
                    own += term
                    theirs[step] += term
            value[kind, one] += own
        pair += later
    score = float(fits[BOTH].sum())
    value[REPORTS] -= penalties[0]
    value[JUNK:] -= penalties[1]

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
        old, states[node] = states[node], new
        score += float(profit)
        for peer in range(nodes):
            p = index[node, peer]
            for kind in range(kinds):
                if peer > node:
                    value[kind, peer] += _term(fits, lies, p, new, kind)
                    value[kind, peer] -= _term(fits, lies, p, old, kind)
                elif peer < node:
                    value[kind, peer] += _term(fits, lies, p, kind, new)
                    value[kind, peer] -= _term(fits, lies, p, kind, old)
    margins = np.empty((3, nodes), F)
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
    kept = np.empty(ends.shape, F)
    for side in range(2):
        for p in range(ends.shape[1]):
            kept[side, p] = states[ends[side, p]] == HONEST and states[ends[1 - side, p]] < JUNK
    return kept


@compiled
def noise_at(whites: Floats, disturbances: Floats, white: int, level: int) -> Floats:
    return np.array([whites[white], disturbances[level, 0], disturbances[level, 1]], F)


@compiled
def _best_noise(
    readings: Floats, quiet: Floats, scene: Floats, kept: Floats, whites: Floats, levels: Floats
) -> tuple[int, int]:
    """The receivers' noise, which the asymmetries show, and then the disturbance."""
    both, white, level, best = kept[0] * kept[1], 0, 0, F(-1e30)
    for trial in range(len(whites)):
        fit = (asymmetry_terms(readings, quiet, whites[trial]) * both).sum()
        if fit <= best:
            break
        white, best = trial, fit
    best = F(-1e30)
    for trial in range(len(levels)):
        view = observe(readings, quiet, kept, noise_at(whites, levels, white, trial))
        # Outliers take their share from the rest.
        fit = (
            mean_terms(view, scene[0], scene[1]).sum()
            + view[2].sum() * levels[trial, 2]
            - levels[trial, 3]
        )
        if fit > best:
            level, best = trial, fit
    return white, level


@compiled
def _fits(
    readings: Floats, quiet: Floats, scene: Floats, lies: Floats, noise: Floats, inliers: F
) -> Floats:
    pairs = readings.shape[2]
    true, false, kept = np.empty((3, pairs), F), np.empty((3, pairs), F), np.empty((2, pairs), F)
    loose = scene[1] + F(5)
    for row in range(3):
        kept[0], kept[1] = row != 1, row != 0
        view = observe(readings, quiet, kept, noise)
        true[row] = mean_terms(view, scene[0], scene[1]) + inliers * view[2].sum(axis=0)
        if row < 2:
            false[row] = np.maximum(mean_terms(view, scene[0], loose), lies[row])
    fits = np.empty((4, pairs), F)
    fits[BOTH] = true[2] + asymmetry_terms(readings, quiet, noise[0])
    fits[WHICH] = lies[0] + true[1] - lies[1] - true[0]
    for side in range(2):
        fits[FIRST_FALSE + side] = np.maximum(
            false[side] + true[1 - side] - LYING, fits[BOTH] - TRUTHFUL
        )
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
    whites: Floats,
    levels: Floats,
) -> tuple[float, Ints, Floats, Floats, int, int]:
    """The best score for a scene, with its node states, their margins, the fits and the noise.

    Either the mesh is about as noisy as it looks, or it is quiet and some nodes lie. So the search
    starts from each, and takes turns at the noise and at the nodes.
    """
    known = known_states(penalties)
    noise = _best_noise(readings, quiet, scene, heeded(known, ends), whites, levels)
    best = (-1e30, known, penalties, lies, 0, 0)
    tried = np.zeros((len(whites), len(levels)), np.bool_)
    for white, level in (noise, (0, min(noise[1], 2))):
        while not tried[white, level]:
            tried[white, level] = True
            added = noise_at(whites, levels, white, level)
            fits = _fits(readings, quiet, scene, lies, added, levels[level, 2])
            score, states, margins = peel(fits, lies, penalties, index)
            score -= levels[level, 3]
            if score > best[0]:
                best = (score, states, margins, fits, white, level)
            if (states != known).any():
                kept = heeded(states, ends)
                white, level = _best_noise(readings, quiet, scene, kept, whites, levels)
    return best
