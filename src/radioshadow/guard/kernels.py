"""The compiled inner loops of scoring. Everything is float32."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np

from radioshadow.arrays import Floats, Ints, Mask

Kernel = TypeVar("Kernel", bound=Callable[..., object])

DEGREES = np.float32(6.0)  # of Student's t: real links stray further than a Gaussian allows
BELIEVED, REPORTS, LINKS = 0, 1, 2  # how much of a node is thrown out


def compiled(function: Kernel) -> Kernel:
    return cast(
        Kernel, numba.njit(cache=True, fastmath=True, nogil=True, error_model="numpy")(function)
    )


@compiled
def missing(value: np.float32) -> bool:
    """`np.isnan`, which fast maths would optimise away."""
    return bool(np.float32(value).view(np.int32) & 0x7FFFFFFF > 0x7F800000)


@compiled
def _log(value: np.float32) -> np.float32:
    """The logarithm to within 0.001, from the float's bits. Unlike libm's, it vectorises."""
    bits = np.float32(value).view(np.int32)
    rest = np.float32(np.int32(bits & 0x7FFFFF)) * np.float32(2.0**-23)
    bend = rest * (np.float32(1) - rest) * (np.float32(0.2931) - np.float32(0.1085) * rest)
    return np.float32(bits) * np.float32(0.6931472 / 2**23) - np.float32(88.02969) + bend


@compiled
def link_fits(
    residual: Floats,
    variance: Floats,
    weight: Floats,
    floor: Floats,
    added_mean: Floats,
    added_variance: Floats,
) -> Floats:
    """The log-density `[option, link]` of each reading, never below `floor`, over all channels.

    The first four are `[channel, link]`; each option adds a mean and a variance to them.
    """
    options, channels, links = added_mean.shape
    half = np.float32(0.5)
    fits = np.zeros((options, links), np.float32)
    for option in range(options):
        for channel in range(channels):
            for link in range(links):
                error = residual[channel, link] - added_mean[option, channel, link]
                scale = variance[channel, link] + added_variance[option, channel, link]
                density = half * DEGREES * _log(scale) - half * (DEGREES + np.float32(1)) * _log(
                    scale + error * error * (np.float32(1) / DEGREES)
                )
                fits[option, link] += weight[channel, link] * max(density, floor[channel, link])
    return fits


@compiled
def pair_gains(bands: Floats, believed: Mask, nodes: int) -> Floats:
    """How much better than the last band each of `[band, link]` fits, both directions added up."""
    gains = np.zeros(bands.shape, np.float32)
    for band in range(len(bands) - 1):
        gain = gains[band]
        for link in range(len(gain)):
            gain[link] = (bands[band, link] - bands[-1, link]) * believed[link]
        for rx in range(nodes):
            row = gain[rx * nodes : rx * nodes + rx]
            column = gain[rx::nodes]
            for tx in range(rx):
                row[tx] += column[tx]
    return gains.reshape(bands.size)


@compiled
def cell_totals(gains: Floats, starts: Ints, entries: Ints) -> Floats:
    """For each cell, the sum of `gains` at its own run of `entries`."""
    totals = np.empty(len(starts) - 1, np.float32)
    for cell in range(len(totals)):
        total = np.float32(0)
        for entry in range(starts[cell], starts[cell + 1]):
            total += gains[entries[entry]]
        totals[cell] = total
    return totals


@compiled
def shortfall(fit: Floats, other: Floats, believed: Mask) -> float:
    """By how much `other` fits better, summed over the believed links on which it does."""
    total = np.float32(0)
    for link in range(len(fit)):
        total += max(other[link] - fit[link], np.float32(0)) * believed[link]
    return float(total)


@compiled
def peel(fit: Floats, lies: Floats, prices: Floats) -> tuple[float, Ints, Ints, Floats]:
    """Throw out nodes, most profitable first, while a lie explains their links better than `fit`.

    `fit` is `[link]`, `lies` is `[lie, link]`, and `prices[0 or 1, node]` is the cost of throwing
    out a node's reports or all its links. Returns the final score, and for each node how much of
    it was thrown out, under which lie and for what gain before the price.
    """
    kinds, nodes = len(lies), prices.shape[1]
    row = np.zeros((kinds, nodes), np.float32)
    column = np.zeros((kinds, nodes), np.float32)
    for lie in range(kinds):
        for rx in range(nodes):
            told, true = (
                lies[lie, rx * nodes : (rx + 1) * nodes],
                fit[rx * nodes : (rx + 1) * nodes],
            )
            total = np.float32(0)
            for tx in range(nodes):
                total += told[tx] - true[tx]
                column[lie, tx] += told[tx] - true[tx]
            row[lie, rx] = total

    score = 0.0
    for value in fit:
        score += value
    thrown, told_lie = np.zeros(nodes, np.int8), np.zeros(nodes, np.int8)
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
                # Reports go first: what others hear from a node may be their lies, not its own.
                if reports > prices[0, candidate]:
                    if reports - prices[0, candidate] > profit:
                        profit, gain = reports - prices[0, candidate], reports
                        node, kind, extent = candidate, lie, REPORTS
                elif links + paid - prices[1, candidate] > profit:
                    profit, gain = links + paid - prices[1, candidate], links
                    node, kind, extent = candidate, lie, LINKS
        if node < 0:
            return score, thrown, told_lie, gains
        for lie in range(kinds):
            for peer in range(nodes):
                if thrown[node] == BELIEVED:
                    column[lie, peer] -= lies[lie, node * nodes + peer] - fit[node * nodes + peer]
                if extent == LINKS:
                    row[lie, peer] -= lies[lie, peer * nodes + node] - fit[peer * nodes + node]
        score += profit
        thrown[node], told_lie[node] = extent, kind
        gains[node] += gain


@compiled
def peel_at_best_noise(
    fits: Floats, lies: Floats, prices: Floats
) -> tuple[int, tuple[float, Ints, Ints, Floats]]:
    """The row of `fits[noise, link]` that scores best once peeled, and its peeling."""
    noise, best = 0, peel(fits[0], lies, prices)
    # Throwing nodes out can only lower the noise that fits best.
    loudest, highest = 0, np.float32(-1e30)
    for level in range(len(fits)):
        total = np.float32(0)
        for link in range(fits.shape[1]):
            total += fits[level, link]
        if total > highest:
            loudest, highest = level, total
    for level in range(1, loudest + 1):
        peeled = peel(fits[level], lies, prices)
        if peeled[0] > best[0]:
            noise, best = level, peeled
    return noise, best
