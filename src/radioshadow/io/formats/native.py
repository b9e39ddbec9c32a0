"""Our own recording format: CSV with the columns `time,rx,tx,rss` and optionally `channel`."""

import csv
import gzip
import io
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import IO, Protocol

import numpy as np

from radioshadow.data.frames import Frame, Recording, clean_readings, count_strays
from radioshadow.data.site import Site
from radioshadow.io.atomic import replacing
from radioshadow.io.dates import SLASHED, day_comes_first
from radioshadow.io.formats.native_rows import ChannelNames, RowParser
from radioshadow.io.framing import frame_readings
from radioshadow.io.ordering import order_file, order_stream
from radioshadow.io.readings import Readings
from radioshadow.io.source import Block, Source
from radioshadow.io.table import Header, Layout

LAYOUT = Layout(
    required=("time", "rx", "tx", "rss"),
    optional=("channel",),
    aliases={
        **dict.fromkeys(["timestamp", "datetime", "t", "ts"], "time"),
        **dict.fromkeys(["receiver", "rxid", "rxnode", "rxmac"], "rx"),
        **dict.fromkeys(["transmitter", "sender", "txid", "txnode", "txmac"], "tx"),
        **dict.fromkeys(["rssi", "dbm"], "rss"),
        **dict.fromkeys(["ch", "chan"], "channel"),
    },
)


def recognises(line: str) -> bool:
    return len(LAYOUT.as_header(line).columns) >= 2


class Parser(Protocol):
    channels: ChannelNames

    def earliest(self, block: Block) -> float: ...

    def parse(self, block: Block) -> Readings: ...


def read(source: Source, site: Site) -> Iterator[Recording]:
    header = with_dates_settled(LAYOUT.find_header(source.head(), source.name), source)
    return read_rows(source, header, site, RowParser(header, site, source))


def with_dates_settled(header: Header, source: Source) -> Header:
    """If dates start with the day or the month, learn which from the file, or a pipe's top."""
    top = "\n".join(line for _, line in islice(source.head(), header.line + 2))
    if not SLASHED.search(top):
        return header
    texts = (block.text for block in source.blocks()) if source.is_file else [top]
    return replace(header, day_first=day_comes_first(texts))


def read_rows(source: Source, header: Header, site: Site, parser: Parser) -> Iterator[Recording]:
    """The frames of a table whose rows may be in any order."""
    header.expect_seconds("time")
    if source.is_file:
        earliest = [parser.earliest(block) for block in _body(source, header)]
    blocks = (_plausible(parser.parse(block), source) for block in _body(source, header))
    if source.is_file:
        ordered = order_file(blocks, earliest, source)
    else:
        ordered = order_stream(blocks, len(site.nodes), source)
    return frame_readings(ordered, site, parser.channels, source)


def _plausible(readings: Readings, source: Source) -> Readings:
    """Blank what can be no reading in any report, before it is averaged with one that is."""
    alone = readings.rss[:, None]
    if (cleaned := clean_readings(alone)) is alone:
        return readings
    source.strays += count_strays(alone, cleaned)
    return replace(readings, rss=np.where(np.isnan(cleaned[:, 0]), np.nan, readings.rss))


def _body(source: Source, header: Header) -> Iterator[Block]:
    for block in source.blocks():
        above = header.line + 1 - block.first_line
        if above <= 0:
            yield block
        elif text := block.text.split("\n", above)[-1]:
            yield Block(header.line + 1, text)


class NativeWriter:
    """Appends frames to a file that is open for writing, as text or as bytes.

    A frame with no readings is written as a row that holds only its time. With `framed`, such a
    row also opens the first frame: then the frames are read back one for one, however sparse or
    uneven they are, and whatever the site's `frame_period`.
    """

    def __init__(
        self,
        file: IO[bytes] | IO[str] | io.BufferedIOBase,
        site: Site,
        channels: Sequence[str] = ("0",),
        header: bool = True,
        framed: bool = False,
    ) -> None:
        self._file, self._mark_next = file, framed
        named = tuple(channels) != ("0",)
        columns = ["time", "channel", "rx", "tx", "rss"] if named else list(LAYOUT.required)
        self._nothing = "," * (len(columns) - 1)
        ids = [_cell(name) for name in site.ids]
        self._links = np.array(
            [
                f",{_cell(channel)},{rx},{tx}," if named else f",{rx},{tx},"
                for channel in channels
                for rx in ids
                for tx in ids
            ],
            object,
        )
        if header:
            self._write(",".join(columns) + "\n")

    def write(self, frame: Frame) -> None:
        rss = clean_readings(frame.rss).reshape(len(self._links))
        heard = ~np.isnan(rss)
        values = rss[heard].tolist()
        rows = map(str.__add__, self._links[heard].tolist(), map(_dbm, values))
        time = repr(float(frame.time))
        if self._mark_next and values:
            self._write(f"{time}{self._nothing}\n")
        self._mark_next = False
        self._write(time + (f"\n{time}".join(rows) or self._nothing) + "\n")

    def _write(self, text: str) -> None:
        self._file.write(text if isinstance(self._file, io.TextIOBase) else text.encode())  # type: ignore[arg-type]


def write_recording(recording: Recording, site: Site, path: Path | str) -> None:
    """Write a recording atomically, gzipped if the name ends in .gz."""
    path = Path(path)
    with (
        replacing(path) as file,
        gzip.GzipFile("", "wb", 3, file, 0) if path.suffix == ".gz" else nullcontext(file) as out,
    ):
        writer = NativeWriter(out, site, recording.channels)
        for frame in recording:
            writer.write(frame)


@lru_cache(maxsize=4096)
def _dbm(value: float) -> str:
    return str(np.float32(value)).removesuffix(".0")


def _cell(text: str) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow([text])
    return line.getvalue()
