"""The compiled inner loops of scoring. Everything is float32."""

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.compiled import compiled

DEGREES = np.float32(6.0)  # of Student's t: real links stray further than a Gaussian allows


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
            gain[link] = (bands[band, link] - bands[-1, link]) * np.float32(believed[link])
        for rx in range(nodes):
            row = gain[rx * nodes : rx * nodes + rx]
            column = gain[rx::nodes]
            for tx in range(rx):
                row[tx] += column[tx]
    return gains.reshape(bands.size)


@compiled
def spot_gains(fits: Floats, nobody: Floats, believed: Mask, spots: int) -> Floats:
    """How much better than `nobody` each spot fits, at the best of its rows of `fits`."""
    gains = np.full(spots, -1e30, np.float32)
    for row in range(len(fits)):
        total = np.float32(0)
        for link in range(len(nobody)):
            total += (fits[row, link] - nobody[link]) * np.float32(believed[link])
        gains[row % spots] = max(gains[row % spots], total)
    return gains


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
        total += max(other[link] - fit[link], np.float32(0)) * np.float32(believed[link])
    return float(total)
