"""The compiled inner loops of the likelihood. Everything is float32.

A pair of nodes gives two readings, a and b. Their mean carries the body, and their difference
nothing but noise:

    log p(a, b) = T((a + b)/2 − μ; v + σ_m²) + T((a − b)/2; σ_d²) − log 2

T is the log-density of Student's t with four degrees of freedom. Each term has a floor, the
density of an outlier, so that no one reading can veto a hypothesis.

`readings[4, channel, pair]` holds a, b, and 1 or 0 for whether each is present.
`quiet[3, channel, pair]` holds σ_m², σ_d² and the link's sensitivity to disturbances.
`noise` holds a receiver's added variance, a disturbance's variance and the log share of outliers.
"""

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.compiled import compiled, missing

F = np.float32
ZERO, HALF, ONE, LOG_TWO = F(0), F(0.5), F(1), F(np.log(2))
OUTLIER_VARIANCE, JUNK_VARIANCE, PLAUSIBLE_VARIANCE = F(36), F(18**2), F(3)
RARE = F(np.log(0.01))


@compiled
def fast_log(value: F) -> F:
    """The logarithm to within 0.001, from the float's bits. Unlike libm's, it vectorises."""
    bits = F(value).view(np.int32)
    mantissa = np.int32(bits & 0x7FFFFF | 0x3F800000).view(F)
    bend = ((F(0.1085) * mantissa - F(0.7271)) * mantissa + F(1.4218)) * mantissa
    return F(F(bits) * F(0.6931472 / 2**23) - F(88.83289) + bend)


@compiled
def fast_exp(power: F) -> F:
    """The same for the exponential of −80 to 80, to within a part in 100,000."""
    twos = np.floor(power / LOG_TWO + HALF)
    rest, series = power - twos * LOG_TWO, ONE
    for order in range(5, 0, -1):
        series = ONE + series * rest / F(order)
    return F(series * np.int32((np.int32(twos) + 127) << 23).view(F))


@compiled
def ranked(values: Floats, rank: int) -> F:
    """`sorted(values)[rank]`, for as few values as there are nodes."""
    found = F(-1e30)
    for value in values:
        below = 0
        for other in range(len(values)):
            below += values[other] < value
        found = max(found, value) if below <= rank else found
    return found


@compiled
def student(error: F, variance: F) -> F:
    """T, less a constant."""
    return F(2) * fast_log(variance) - F(2.5) * fast_log(variance + F(0.25) * error * error)


@compiled
def split(change: Floats, ends: Ints) -> Floats:
    """`[channel, rx, tx]` as `readings`."""
    readings = np.zeros((4, len(change), ends.shape[1]), F)
    for channel in range(len(change)):
        for pair in range(ends.shape[1]):
            for side in range(2):
                value = change[channel, ends[side, pair], ends[1 - side, pair]]
                if not missing(value):
                    readings[side, channel, pair], readings[2 + side, channel, pair] = value, ONE
    return readings


@compiled
def _asymmetry_term(half_difference: F, variance: F) -> F:
    floor = RARE + student(half_difference, OUTLIER_VARIANCE)
    return max(student(half_difference, variance), floor) - LOG_TWO


@compiled
def observe(readings: Floats, quiet: Floats, heeded: Floats, noise: Floats) -> Floats:
    """What a scan needs `[4, channel, pair]`: each pair's value, its variance with nobody there,
    its weight and its floor. `heeded[2, pair]` is 1 for the directions to use."""
    _, channels, pairs = readings.shape
    view = np.zeros((4, channels, pairs), F)
    # Channels fade together in part, so C of them are worth about √C independent ones.
    weight, white, diffuse, outliers = F(channels**-0.5), HALF * noise[0], noise[1], noise[2]
    for c in range(channels):
        for p in range(pairs):
            a, b = readings[0, c, p], readings[1, c, p]
            has_a, has_b = readings[2, c, p] * heeded[0, p], readings[3, c, p] * heeded[1, p]
            both, asymmetry = has_a * has_b, quiet[1, c, p] + white
            value = (has_a * a + has_b * b) * (ONE - HALF * both)
            # If the directions disagree, the truth may be at either.
            doubt = max(F(0.25) * (a - b) * (a - b) - F(4) * asymmetry, ZERO)
            variance = quiet[0, c, p] + white + diffuse * quiet[2, c, p]
            view[0, c, p] = value
            view[1, c, p] = variance + both * doubt + (ONE - both) * asymmetry
            view[2, c, p] = weight * max(has_a, has_b)
            view[3, c, p] = outliers + student(value, OUTLIER_VARIANCE)
    return view


@compiled
def mean_term(error: F, variance: F, floor: F) -> F:
    """A pair's first term."""
    return max(student(error, variance), floor)


@compiled
def total_fit(view: Floats, scene: Floats) -> F:
    """The sum of the first terms, for a scene's mean and variance."""
    total = ZERO
    for c in range(view.shape[1]):
        for p in range(view.shape[2]):
            error, variance = view[0, c, p] - scene[0, c, p], view[1, c, p] + scene[1, c, p]
            total += view[2, c, p] * mean_term(error, variance, view[3, c, p])
    return total


@compiled
def asymmetry_terms(readings: Floats, quiet: Floats, white: F) -> Floats:
    """Each pair's second term, where both directions are present."""
    _, channels, pairs = readings.shape
    terms, weight = np.zeros(pairs, F), F(channels**-0.5)
    for c in range(channels):
        for p in range(pairs):
            half_difference = HALF * (readings[0, c, p] - readings[1, c, p])
            term = _asymmetry_term(half_difference, quiet[1, c, p] + HALF * white)
            terms[p] += weight * readings[2, c, p] * readings[3, c, p] * term
    return terms


@compiled
def _junk(value: F) -> F:
    return -HALF * (value * value / JUNK_VARIANCE + F(np.log(JUNK_VARIANCE)))


@compiled
def _forged(value: F, quiet: F) -> F:
    """A false report is junk, or like a person elsewhere, or like the empty area."""
    return max(_junk(value), student(value, F(2) * PLAUSIBLE_VARIANCE), student(value, quiet)) - ONE


@compiled
def lie_terms(readings: Floats, quiet: Floats) -> Floats:
    """`[4, pair]`: the terms of a forged a, of a forged b, of junk both ways, and of a plausible
    forgery of both."""
    _, channels, pairs = readings.shape
    terms, weight = np.zeros((4, pairs), F), F(channels**-0.5)
    for c in range(channels):
        for p in range(pairs):
            a, b = readings[0, c, p], readings[1, c, p]
            has_a, has_b = weight * readings[2, c, p], weight * readings[3, c, p]
            calm, both = quiet[0, c, p] + quiet[1, c, p], has_a * readings[3, c, p]
            value = (a + b) * (HALF if both > 0 else ONE)
            plausible = student(value, calm + PLAUSIBLE_VARIANCE * quiet[2, c, p])
            terms[0, p] += has_a * _forged(a, calm)
            terms[1, p] += has_b * _forged(b, calm)
            terms[2, p] += has_a * _junk(a) + has_b * _junk(b)
            terms[3, p] += max(has_a, has_b) * max(plausible, _junk(value) - ONE)
            terms[3, p] += both * _asymmetry_term(HALF * (a - b), quiet[1, c, p])
    return terms


@compiled
def scan(
    view: Floats, mean: Floats, variance: Floats, means: Floats, variances: Floats, size: float
) -> Floats:
    """How much better the frame fits with one more body, of that `size`, in each cell.

    `means` and `variances` are the link model's tables `[channel, pair, cell]`.
    """
    totals, factor, scale = np.zeros(means.shape[2], F), F(size), F(abs(size))
    for c in range(view.shape[1]):
        for p in range(view.shape[2]):
            weight = view[2, c, p]
            if weight > 0:
                error, floor = view[0, c, p] - mean[c, p], view[3, c, p]
                base = view[1, c, p] + variance[c, p]
                for cell in range(len(totals)):
                    shift, spread = factor * means[c, p, cell], scale * variances[c, p, cell]
                    totals[cell] += weight * mean_term(error - shift, base + spread, floor)
    nobody = totals[-1]
    for cell in range(len(totals)):
        totals[cell] -= nobody
    return totals[:-1]


@compiled
def effect(means: Floats, variances: Floats, cells: Ints, size: float) -> Floats:
    """The mean and variance `[2, channel, pair]` of bodies in these cells. Both add up."""
    total = np.zeros((2, means.shape[0], means.shape[1]), F)
    for cell in cells:
        for c in range(means.shape[0]):
            for p in range(means.shape[1]):
                total[0, c, p] += F(size) * means[c, p, cell]
                total[1, c, p] += F(abs(size)) * variances[c, p, cell]
    return total


@compiled
def body_fits(
    view: Floats, level: Floats, means: Floats, variances: Floats, cells: Ints, sizes: Floats
) -> Floats:
    """`[surroundings, size]`: how well each kind of body fits in the `cells`, over the `level`."""
    spaces, channels, pairs, _ = means.shape
    fits, scene = np.zeros((spaces, len(sizes)), F), np.zeros((2, channels, pairs), F)
    for space in range(spaces):
        unit = effect(means[space], variances[space], cells, 1.0)
        for index, size in enumerate(sizes):
            for c in range(channels):
                for p in range(pairs):
                    scene[0, c, p] = level[c, p] + size * unit[0, c, p]
                    scene[1, c, p] = abs(size) * unit[1, c, p]
            fits[space, index] = total_fit(view, scene)
    return fits
