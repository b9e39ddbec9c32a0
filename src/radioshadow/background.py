"""Background elimination: what the empty area reads, and how that slowly changes."""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.averages import mean_of_present, median_of_present

ROUNDING_VARIANCE = 0.15  # dB², readings are whole dBm
PRIOR_FRAMES = 4  # a short calibration borrows this many frames' worth of the mesh's usual spread

UPDATE_SECONDS = 5.0
NODE_SECONDS = 40.0  # time constant of a radio's gain, which many links vouch for
LINK_SECONDS = 180.0  # time constant of one link's own change
LARGEST_PULL_DB = 3.0  # a larger residual pulls no harder, so a link moves at most 1 dB a minute
NODE_LEASH_DB = 5.0  # how far one node may drift from the rest before it stops being followed
LINK_LEASH_DB = 15.0
UNREST_SECONDS = 20.0  # time constant of a restless link's variance
LEAST_UNREST = 0.3  # dB²


@dataclass(frozen=True)
class Background:
    """Each link `[channel, rx, tx]` in the empty area; `mean` is NaN for a link never heard."""

    mean: Floats
    spread: Floats


def measure_background(rss: Floats) -> Background:
    """The background of empty frames, unmoved by a few wild readings."""
    middle = median_of_present(rss, axis=0)
    scale = 1.0 + 1.5 * median_of_present(np.abs(rss - middle), axis=0)
    deviation = np.clip(rss - middle, -4 * scale, 4 * scale)
    offset = mean_of_present(deviation, axis=0)
    variance = mean_of_present((deviation - offset) ** 2, axis=0)

    count = np.isfinite(rss).sum(axis=0)
    usual = np.nan_to_num(mean_of_present(variance.ravel(), axis=0))
    variance = (count * np.nan_to_num(variance) + PRIOR_FRAMES * usual) / (count + PRIOR_FRAMES)
    variance *= 1 + 2 / np.maximum(count, 1)  # both the mean and the spread are only estimates
    spread = np.sqrt(variance + ROUNDING_VARIANCE)
    return Background((middle + offset).astype(np.float32), spread.astype(np.float32))


class Drift:
    """How far each link has moved since calibration, learnt from what no person explains."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.offset: Floats = np.zeros(shape, np.float32)
        self.unrest: Floats = np.zeros(shape, np.float32)
        """The variance that a fan, or a step not yet followed, adds to each link."""
        self._residual = np.zeros(shape, np.float32)
        self._weight = np.zeros(shape, np.float32)
        self._frames = 0
        self._seconds = 0.0

    def follow(self, residual: Floats, usable: Mask, seconds: float) -> None:
        """Learn from the `usable` links of a frame that lasted `seconds`."""
        np.add(self._residual, residual, out=self._residual, where=usable)
        self._weight += usable
        if self.unrest.any():
            rate = np.float32(min(seconds / UNREST_SECONDS, 0.2)) * (self.unrest > 0)
            settled = self.unrest + rate * (residual**2 - self.unrest)
            self.unrest = np.where(usable, settled * (settled > LEAST_UNREST), self.unrest)
        self._frames += 1
        self._seconds += seconds
        if self._seconds >= UPDATE_SECONDS:
            self._update(min(self._seconds, NODE_SECONDS / 2))
            self._residual[:] = self._weight[:] = 0
            self._frames, self._seconds = 0, 0.0

    def discount(self, residual: Floats, disturbed: Mask) -> None:
        """Stop taking notice of links that something other than a person has `disturbed`."""
        self.unrest = np.where(disturbed, np.maximum(self.unrest, residual**2), self.unrest)

    def _update(self, seconds: float) -> None:
        heard = self._weight > 0
        residual = self._residual / np.where(heard, self._weight, np.nan)
        residual = np.clip(residual, -LARGEST_PULL_DB, LARGEST_PULL_DB)
        # A node's share also reaches the links that a person is standing in.
        step = _node_shares(residual) * (seconds / NODE_SECONDS)
        step += np.nan_to_num(residual) * self._weight * (seconds / self._frames / LINK_SECONDS)
        offset = np.clip(self.offset + step, -LINK_LEASH_DB, LINK_LEASH_DB)
        if np.abs(offset).max() > NODE_LEASH_DB:
            apart = offset - np.median(offset)
            offset -= _node_shares(apart, beyond=NODE_LEASH_DB)
        self.offset = offset.astype(np.float32)


def _node_shares(links: Floats, beyond: float = 0.0) -> Floats:
    """The part of `[channel, rx, tx]` that each receiver and sender has on most of its links.

    Medians, so that a minority of lying peers cannot move an honest node's share.
    """
    nodes = links.shape[-1]
    shares: Floats = np.zeros((nodes, nodes), np.float32)
    for axis in (1, 2):
        own = np.moveaxis(links - shares, axis, 0).reshape(nodes, -1)
        share = np.nan_to_num(median_of_present(own, axis=1))
        share[np.isfinite(own).sum(axis=1) < own.shape[1] / 3] = 0
        shares = shares + np.expand_dims(share - np.clip(share, -beyond, beyond), 2 - axis)
    return np.broadcast_to(shares, links.shape)
