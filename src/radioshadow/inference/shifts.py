"""Changes in the radios' own gain, which move all of a node's links alike."""

from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.compiled import compiled

SMALLEST_SHIFT_DB = 2.5
SUSPICIOUS_SHIFT_DB = 4.5
SMALLEST_COMMON_SHIFT_DB = 1.5
SMALLEST_WANDER_DB = 0.5


class Shifts(NamedTuple):
    own: Floats
    """`[as receiver or sender, node]`: the dB by which a node stands out from the rest, or 0."""
    shared: Floats | None
    """What each link owes to changes that most nodes show, as after a change of power or heat."""


def find_shifts(change: Floats, present: Floats, nodes: int) -> Shifts:
    own, shared = _split_gains(change, present, nodes)
    return Shifts(own, on_links(shared) if np.count_nonzero(shared) else None)


def on_links(gains: Floats) -> Floats:
    """`[as receiver or sender, node]` to `[link]`."""
    links: Floats = np.add.outer(gains[0], gains[1]).ravel()
    return links


@compiled
def _split_gains(change: Floats, present: Floats, nodes: int) -> tuple[Floats, Floats]:
    gains, wobble = _fit_gains(change, present, nodes)
    shared = np.zeros((2, nodes), np.float32)
    scratch = np.empty(nodes, np.float32)
    for node in range(nodes):
        scratch[node] = gains[0, node] - gains[1, node]
    # Only the sum of a receiver's and a sender's gain is measured: share it out evenly.
    tilt = _ranked(scratch, nodes // 2) / 2
    for node in range(nodes):
        gains[0, node] -= tilt
        gains[1, node] += tilt
        scratch[node] = gains[0, node] + gains[1, node]
    low, high = _ranked(scratch, nodes // 5), _ranked(scratch, nodes - 1 - nodes // 5)
    if low > SMALLEST_COMMON_SHIFT_DB or high < -SMALLEST_COMMON_SHIFT_DB:
        shared[:] = _ranked(scratch, nodes // 2) / 2
    for node in range(nodes):
        scratch[node] = max(
            abs(gains[0, node] - shared[0, node]), abs(gains[1, node] - shared[1, node])
        )
    # A body moves the gains of a few nodes; noise moves all, but only by about its standard error.
    standard_error = wobble / (len(change) * nodes) ** 0.5
    wandered = _ranked(scratch, 2 * nodes // 5) > max(SMALLEST_WANDER_DB, 3 * standard_error)
    for side in range(2):
        for node in range(nodes):
            own = gains[side, node] - shared[side, node]
            if wandered and abs(own) < SUSPICIOUS_SHIFT_DB:
                shared[side, node], own = gains[side, node], 0
            gains[side, node] = own if abs(own) > SMALLEST_SHIFT_DB else 0
    return gains, shared


@compiled
def _ranked(values: Floats, rank: int) -> float:
    """The value that `rank` others are below. Counting beats sorting at this size."""
    found = np.float32(1e30)
    for value in values:
        at_most = 0
        for other in range(len(values)):
            at_most += values[other] <= value
        if at_most > rank:
            found = min(found, value)
    return float(found)


@compiled
def _fit_gains(change: Floats, present: Floats, nodes: int) -> tuple[Floats, float]:
    """Fit `change[rx, tx] = gain[0, rx] + gain[1, tx]`, paying less and less heed to outliers.

    Also returns the mean size of what is left.
    """
    gain = np.zeros((2, nodes), np.float32)
    pull, heed = np.empty((2, nodes), np.float32), np.empty((2, nodes), np.float32)
    left = count = np.float32(0)
    for tolerance in (np.float32(30), np.float32(5), np.float32(2)):
        for side in range(2):
            pull[:], heed[:] = 0, 1e-3
            left = count = np.float32(0)
            for channel in range(len(change)):
                for rx in range(nodes):
                    row = change[channel, rx * nodes : (rx + 1) * nodes]
                    row_present = present[channel, rx * nodes : (rx + 1) * nodes]
                    row_pull, row_heed = np.float32(0), np.float32(0)
                    for tx in range(nodes):
                        error = row[tx] - gain[0, rx] - gain[1, tx]
                        share = row_present[tx] * tolerance / max(abs(error), tolerance)
                        row_pull += share * error
                        row_heed += share
                        pull[1, tx] += share * error
                        heed[1, tx] += share
                        left += row_present[tx] * abs(error)
                        count += row_present[tx]
                    pull[0, rx] += row_pull
                    heed[0, rx] += row_heed
            for node in range(nodes):
                gain[side, node] += pull[side, node] / heed[side, node]
    return gain, float(left / (count + np.float32(1e-6)))
