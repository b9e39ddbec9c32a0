"""Readings, grouped into frames: `[channel, rx, tx]` in dBm, NaN where there is none."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.errors import InputError
from radioshadow.limits import MAX_RSS, MIN_RSS

log = logging.getLogger(__name__)

ONE_CHANNEL = ("0",)
"""The channels of a mesh that names none."""
NO_READING = (0, -128, 127, 128)
"""What boards and their drivers give in place of a reading."""
UNSIGNED = (140, 253)
"""The range of −116 to −3 dBm, when a signed byte is printed as an unsigned one."""
NOT_DBM = "most readings are positive or out of range; they must be dBm, such as -60"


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

    def cleaned(self) -> "Recording":
        """The same frames after `clean_readings`. Readings that are mostly no dBm are refused."""
        rss = clean_readings(self.rss)
        if strays := count_strays(self.rss, rss):
            if strays > np.isfinite(rss).sum():
                raise InputError(NOT_DBM)
            log.warning(f"leaving out {strays:,} readings that are no dBm")
        return Recording(self.times, rss, self.channels)

    def on_channels(self, channels: Sequence[str]) -> "Recording":
        """The same frames on these channels, by name; one that was not recorded is all NaN."""
        if tuple(channels) == self.channels:
            return self
        rss = np.full((len(self), len(channels), *self.rss.shape[2:]), np.nan, np.float32)
        for index, name in enumerate(channels):
            if name in self.channels:
                rss[:, index] = self.rss[:, self.channels.index(name)]
        return Recording(self.times, rss, tuple(channels))


def clean_readings(rss: ArrayLike) -> Floats:
    """Readings `[..., tx]` as float32 dBm, with NaN for whatever is no reading.

    That is 0, −128, anything positive and anything under −200. But a receiver whose report holds
    no dBm at all may be giving unsigned bytes, 206 for −50, and those are converted. The input is
    never changed, and is itself returned if it is clean.
    """
    given = np.asarray(rss, np.float32)
    if not np.count_nonzero((given >= MAX_RSS) | (given <= NO_READING[1])):
        return given
    dbm = (given < MAX_RSS) & (given >= MIN_RSS) & (given != NO_READING[1])
    unsigned = (given >= UNSIGNED[0]) & (given <= UNSIGNED[1]) & ~dbm.any(-1, keepdims=True)
    return np.where(dbm, given, np.where(unsigned, given - 256, np.nan))


def count_strays(given: ArrayLike, cleaned: Floats) -> int:
    """How many values `clean_readings` left out, other than the usual codes for no reading."""
    if given is cleaned:
        return 0
    left_out = np.asarray(given)[np.isnan(cleaned)]
    return int((~np.isnan(left_out) & ~np.isin(left_out, NO_READING)).sum())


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
