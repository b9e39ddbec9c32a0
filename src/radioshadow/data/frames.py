"""Readings, grouped into frames: `[channel, rx, tx]` in dBm, NaN where there is none."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from radioshadow.arrays import Floats, Ints, Mask

ONE_CHANNEL = ("0",)
"""The channels of a mesh that names none."""


@dataclass(frozen=True)
class Frame:
    """One sweep of the mesh. `rss` is float32, and its diagonal is NaN."""

    time: float
    rss: Floats


@dataclass(frozen=True)
class Recording:
    """Frames in time order: `times[frame]` in seconds and `rss[frame, channel, rx, tx]`."""

    times: Floats
    rss: Floats
    channels: tuple[str, ...] = ONE_CHANNEL

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Frame]:
        return map(Frame, self.times.tolist(), self.rss)

    def __getitem__(self, which: slice | Mask | Ints) -> "Recording":
        return Recording(self.times[which], self.rss[which], self.channels)

    @property
    def period(self) -> float:
        """The usual number of seconds between frames."""
        return float(np.median(np.diff(self.times))) if len(self) > 1 else 1.0

    def on_channels(self, channels: Sequence[str]) -> "Recording":
        """The same frames on these channels, by name; one that was not recorded is all NaN."""
        if tuple(channels) == self.channels:
            return self
        rss = np.full((len(self), len(channels), *self.rss.shape[2:]), np.nan, np.float32)
        for index, name in enumerate(channels):
            if name in self.channels:
                rss[:, index] = self.rss[:, self.channels.index(name)]
        return Recording(self.times, rss, tuple(channels))


def in_channel_order(names: Iterable[str]) -> tuple[str, ...]:
    """Distinct channel names, with numbers in numerical order."""
    return tuple(sorted(set(names), key=lambda name: (len(name), name)))


def join(recordings: Sequence[Recording]) -> Recording:
    """One recording of all the frames, in time order, on every channel that any of them has."""
    channels = in_channel_order(name for part in recordings for name in part.channels)
    times = np.concatenate([part.times for part in recordings])
    parts = [part.on_channels(channels).rss for part in recordings]
    rss = parts[0] if len(parts) == 1 else np.concatenate(parts)
    whole = Recording(times, rss, channels)
    return whole[np.argsort(times, kind="stable")] if (np.diff(times) < 0).any() else whole


def gather(shape: tuple[int, ...], cells: ArrayLike, readings: ArrayLike) -> Floats:
    """Group readings into `[..., rx, tx]`, given each one's flat index into that shape.

    For one frame the index is `(channel * nodes + rx) * nodes + tx`. A link read more than once
    counts once, by its median; links not read, and the diagonal, are NaN.
    """
    cells, readings = np.asarray(cells, np.intp), np.asarray(readings, np.float32)
    if (missing := np.isnan(readings)).any():
        cells, readings = cells[~missing], readings[~missing]
    rss = np.full(shape, np.nan, np.float32)
    flat = rss.reshape(-1)
    flat[cells] = readings
    if len(overwritten := cells[flat[cells] != readings]):
        disputed = np.zeros(len(flat), bool)
        disputed[overwritten] = True
        rows = disputed[cells]
        cells, readings = cells[rows], readings[rows]
        readings = readings[np.lexsort((readings, cells))]
        cells, counts = np.unique(cells, return_counts=True)
        first = np.cumsum(counts) - counts
        flat[cells] = (readings[first + (counts - 1) // 2] + readings[first + counts // 2]) / 2
    return without_self_links(rss)


def silent_nodes(rss: Floats) -> Mask:
    """The nodes that neither reported nor were heard in a frame."""
    present = np.isfinite(rss)
    silent: Mask = present.sum(axis=(0, 1)) + present.sum(axis=(0, 2)) == 0
    return silent


def without_self_links(rss: Floats) -> Floats:
    """Set the diagonal of `[..., rx, tx]` to NaN, in place."""
    nodes = np.arange(rss.shape[-1])
    rss[..., nodes, nodes] = np.nan
    return rss
