"""Recordings in any format, whole or a frame at a time."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from radioshadow import limits
from radioshadow.data.frames import (
    NOT_DBM,
    ONE_CHANNEL,
    Frame,
    Recording,
    clean_readings,
    count_strays,
    in_channel_order,
    join,
)
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.io.formats import arrays, listenx, native, span, wide, xandem
from radioshadow.io.misaligned import in_step
from radioshadow.io.source import MAT, NPY, ZIP, Readable, Source, open_source
from radioshadow.io.table import quoted


class Reader(Protocol):
    def recognises(self, line: str) -> bool:
        """Whether a line near the top of a file shows it to be in this format."""

    def read(self, source: Source, site: Site) -> Iterator[Recording]:
        """Batches of frames, each as soon as it is complete."""


FORMATS: dict[str, Reader] = {
    "wide": wide,
    "native": native,
    "span": span,
    "listenx": listenx,
    "xandem": xandem,
    "arrays": arrays,
}
MOSTLY, FEW_STRAYS = 5, 100
"""Reading stops early at so many times more strays than readings, unless they are few."""
STEADY = 2.0
"""Seconds that a clock which was set back must run on before it is set back again."""


def read_recording(
    path: Readable,
    site: Site,
    format: str | None = None,
    channels: Sequence[str] | None = None,
    strangers: Counter[str] | None = None,
    realign: bool = True,
) -> Recording:
    """A whole recording, on `channels` (a model's) if given and otherwise on its own.

    Node ids that the site lacks are an error, unless `strangers` is given to count them in.
    `realign` puts right a recording that has half of its links on the wrong channel.
    """
    with open_source(path) as source:
        source.strangers, format = strangers, format or _recognise(source)
        batches, frames = [], 0
        for batch in _batches(source, site, format, realign):
            batches.append(batch)
            frames += len(batch)
            if frames > (most := min(limits.MAX_FRAMES, limits.MAX_CELLS // batch.rss[0].size)):
                raise source.error(f"over {most:,} frames, the most of this size held in memory")
        whole = join(batches)
        if channels:
            return _on_channels(whole, tuple(channels), source, format)
        if np.isnan(whole.rss).all():
            raise source.error("every reading is missing")
        return whole


def stream_frames(
    path: Readable,
    site: Site,
    format: str | None = None,
    channels: Sequence[str] | None = None,
    strangers: Counter[str] | None = None,
) -> Iterator[Frame]:
    """The frames of `read_recording` as they can be read, in constant memory. "-" is stdin."""
    with open_source(path) as source:
        source.strangers, format = strangers, format or _recognise(source)
        for batch in _batches(source, site, format):
            channels = channels or in_channel_order(batch.channels)
            yield from _on_channels(batch, tuple(channels), source, format)


def _batches(source: Source, site: Site, format: str, realign: bool = True) -> Iterator[Recording]:
    if format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    batches = _cleaned(_with_clock_watched(FORMATS[format].read(source, site), source), source)
    empty = True
    for batch in in_step(batches, site, source) if realign else batches:
        empty = False
        yield batch
    if empty:
        if source.strangers:
            ids = ", ".join(quoted(name) for name, _ in source.strangers.most_common(10))
            raise source.error(f"no reading is between two of the site's nodes; unknown ids: {ids}")
        raise source.error(f"found no complete frame, reading it as {format}")


def _cleaned(batches: Iterable[Recording], source: Source) -> Iterator[Recording]:
    """Values that are no dBm are left out and counted. If most are none, the file is refused."""
    readings = 0
    for batch in batches:
        rss = clean_readings(batch.rss)
        readings += rss.size - int(np.count_nonzero(np.isnan(rss)))
        source.strays += count_strays(batch.rss, rss)
        if source.strays > max(MOSTLY * readings, FEW_STRAYS):
            raise source.error(NOT_DBM)
        yield Recording(batch.times, rss, batch.channels)
    if source.strays > readings:
        raise source.error(NOT_DBM)
    if source.strays:
        count = f"{source.strays:,} of {source.strays + readings:,}"
        source.warn("strays", f"left out {count} readings, which are positive or out of range")


def _with_clock_watched(batches: Iterable[Recording], source: Source) -> Iterator[Recording]:
    """A clock may be set back now and then; lines that were sorted or shuffled are refused."""
    latest = restarted = -math.inf
    for batch in batches:
        times = np.append(latest, batch.times)
        for index in np.flatnonzero(np.diff(times) < 0):
            before, after = times[index : index + 2]
            if before - restarted < STEADY:
                raise source.error(
                    f"time keeps going back, as from {before:.13g} to {after:.13g} s; "
                    "the lines must be in the order in which they were recorded"
                )
            source.warn("clock", f"the clock goes back from {before:.13g} to {after:.13g} s")
            restarted = after
        latest = times[-1]
        yield batch


def _recognise(source: Source) -> str:
    if source.magic.startswith((NPY, ZIP, MAT)):
        return "arrays"
    blank = True
    for _, line in source.head():
        blank = blank and not line.strip()
        for name, reader in FORMATS.items():
            if reader.recognises(line):
                return name
    if blank:
        raise source.error("there is nothing in it")
    raise source.error(
        "the format is not recognised: expected a header with the columns time,rx,tx,rss or with "
        "time and links such as 1->2, a NumPy or MATLAB file, or a SPAN, listenx or Xandem capture"
    )


def _on_channels(
    batch: Recording, wanted: tuple[str, ...], source: Source, format: str
) -> Recording:
    own = in_channel_order(batch.channels)
    if set(own) == set(wanted) or np.isnan(batch.rss).all():
        return batch.on_channels(wanted)
    unnamed = ONE_CHANNEL in (own, wanted)
    if unnamed and len(own) == len(wanted):
        return Recording(batch.times, batch.rss, wanted)
    mismatch = f"the recording has channels {', '.join(own)} and the model {', '.join(wanted)}"
    if not set(own) & set(wanted):
        raise source.error(f"{mismatch}; a model holds only for the channels it was trained on")
    if unnamed or format == "listenx":
        raise source.error(f"{mismatch}; channels without names cannot be matched")
    source.warn("channels", f"{mismatch}; using those that both have")
    return batch.on_channels(wanted)
