"""Each node's receiver gain and transmit power in one frame, as nuisance parameters.

    a[rx, tx] − μ = common + gain[0, rx] + gain[1, tx] + noise

They are fitted by reweighted least squares, and each is kept only if it pays its penalty.
"""

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.compiled import compiled
from radioshadow.inference.kernels import HALF, ONE, ZERO, F, ranked, student

SMALLEST_DB = F(1.0)
PRIOR = F(0.05)  # the weight that holds back each step


@compiled
def fit_gains(
    readings: Floats,
    quiet: Floats,
    scene: Floats,
    ends: Ints,
    heeded: Floats,
    penalties: Floats,
) -> tuple[Floats, float, bool]:
    """`[as receiver or sender, node]` in dB, the sum of their penalties, and whether any is not 0.

    `scene` holds the expected mean and variance. Only the `heeded[2, pair]` readings count.
    """
    nodes, channels = len(penalties), readings.shape[1]
    shape = channels, nodes, nodes
    error, variance, present = np.zeros(shape, F), np.zeros(shape, F), np.zeros(shape, F)
    for c in range(channels):
        for p in range(ends.shape[1]):
            total = ONE + quiet[0, c, p] + scene[1, c, p]
            for side in range(2):
                rx, tx = ends[side, p], ends[1 - side, p]
                error[c, rx, tx] = readings[side, c, p] - scene[0, c, p]
                variance[c, rx, tx] = total
                present[c, rx, tx] = heeded[side, p] * readings[2 + side, c, p]
        for node in range(nodes):
            variance[c, node, node] = ONE

    gains, wobble = np.zeros((2, nodes), F), ZERO
    for tolerance in (F(100), F(12), F(3), F(1.5)):
        wobble = _refit(gains, error, variance, present, tolerance)
        largest = ZERO
        for node in range(nodes):
            largest = max(largest, abs(gains[0, node]), abs(gains[1, node]))
        if largest < SMALLEST_DB:
            return np.zeros((2, nodes), F), 0.0, False
    # Only the sum of a receiver's and a sender's gain is measured.
    middles = _median(gains[0]), _median(gains[1])
    common = middles[0] + middles[1]
    for side in range(2):
        for node in range(nodes):
            gains[side, node] += HALF * common - middles[side]
    usual = HALF * common if abs(common) > SMALLEST_DB else ZERO

    benefit = _benefits(gains, usual, error, variance, wobble, present)
    paid = 0.0
    for side in range(2):
        for node in range(nodes):
            if benefit[side, node] * channels**-0.5 > penalties[node]:
                paid += penalties[node]
            else:
                gains[side, node] = usual
    return gains, paid, bool(paid or usual)


@compiled
def _median(values: Floats) -> F:
    return HALF * (ranked(values, (len(values) - 1) // 2) + ranked(values, len(values) // 2))


@compiled
def _refit(gains: Floats, error: Floats, variance: Floats, present: Floats, tolerance: F) -> F:
    """One step for the senders and one for the receivers. Returns the mean size of what is left."""
    channels, nodes, _ = error.shape
    receivers, senders = gains[0], gains[1]
    pull, heed, reach = np.zeros(nodes, F), np.zeros(nodes, F), tolerance * tolerance
    for c in range(channels):
        for rx in range(nodes):
            for tx in range(nodes):
                left = error[c, rx, tx] - receivers[rx] - senders[tx]
                weight = present[c, rx, tx] / (variance[c, rx, tx] + left * left / reach)
                pull[tx] += weight * left
                heed[tx] += weight
    for tx in range(nodes):
        senders[tx] += pull[tx] / (heed[tx] + PRIOR)
    size = count = ZERO
    for rx in range(nodes):
        row_pull, row_heed = ZERO, PRIOR
        for c in range(channels):
            for tx in range(nodes):
                left = error[c, rx, tx] - receivers[rx] - senders[tx]
                weight = present[c, rx, tx] / (variance[c, rx, tx] + left * left / reach)
                row_pull += weight * left
                row_heed += weight
                size += present[c, rx, tx] * abs(left)
                count += present[c, rx, tx]
        receivers[rx] += row_pull / row_heed
    return size / (count + F(1e-6))


@compiled
def _benefits(
    gains: Floats, usual: F, error: Floats, variance: Floats, wobble: F, present: Floats
) -> Floats:
    """How much worse the readings fit with each gain set back to the `usual` one."""
    channels, nodes, _ = error.shape
    benefit = np.zeros((2, nodes), F)
    for c in range(channels):
        for rx in range(nodes):
            own, row = gains[0, rx], ZERO
            for tx in range(nodes):
                left = error[c, rx, tx] - own - gains[1, tx]
                spread = variance[c, rx, tx] + wobble * wobble - F(0.7)
                fit, weight = student(left, spread), present[c, rx, tx]
                row += weight * (fit - student(left + own - usual, spread))
                benefit[1, tx] += weight * (fit - student(left + gains[1, tx] - usual, spread))
            benefit[0, rx] += row
    return benefit


@compiled
def without_gains(readings: Floats, gains: Floats, ends: Ints) -> Floats:
    corrected = np.zeros(readings.shape, F)
    for side in range(2):
        for p in range(ends.shape[1]):
            gain = gains[0, ends[side, p]] + gains[1, ends[1 - side, p]]
            for c in range(readings.shape[1]):
                present = corrected[2 + side, c, p] = readings[2 + side, c, p]
                corrected[side, c, p] = readings[side, c, p] - gain * present
    return corrected
