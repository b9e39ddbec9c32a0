"""The rows of a native recording, parsed a block at a time."""

import re

import numpy as np

from radioshadow import limits
from radioshadow.arrays import Ints
from radioshadow.data.site import Site
from radioshadow.io.cells import Cells, split
from radioshadow.io.readings import NO_LINK, Readings
from radioshadow.io.source import Block, Source
from radioshadow.io.table import Header, quoted, time_too_large

BLANK, STRANGER = -1, -2


class ChannelNames(list[str]):
    """Channel names as they were met; none if the table names no channel."""

    def number(self, name: str, column: str = "channel") -> int:
        name = re.sub(r"^0*(\d{1,9}?)([.,]0+)?$", r"\1", name.strip())
        if not name:
            return BLANK
        if name not in self:
            if not re.fullmatch(r"\w[\w .-]{0,31}", name):
                raise ValueError(f"{column} {quoted(name)} is not a number or a short name")
            if len(self) == limits.MAX_CHANNELS:
                raise ValueError(f"there are more than {limits.MAX_CHANNELS} channels, the limit")
            self.append(name)
        return self.index(name)


class RowParser:
    def __init__(self, header: Header, site: Site, source: Source) -> None:
        self.channels = ChannelNames()
        self._header, self._site, self._source = header, site, source
        self._has_channels = "channel" in header.columns

    def earliest(self, block: Block) -> float:
        """The earliest time in a block. Its channels are noted on the way."""
        cells = split(block, self._header, ["time", "channel"] if self._has_channels else ["time"])
        if self._has_channels:
            cells.meanings("channel", self.channels.number)
        return float(np.fmin.reduce(cells.numbers("time", self._header.time), initial=np.inf))

    def parse(self, block: Block) -> Readings:
        header, nodes = self._header, len(self._site.nodes)
        cells = split(block, header, list(header.columns))
        times = cells.numbers("time", header.time)[cells.codes["time"]]
        strengths = cells.numbers("rss", header.number)
        rss = strengths.clip(-1e9, 1e9).astype(np.float32)[cells.codes["rss"]]
        rx, tx = self._indices(cells, "rx"), self._indices(cells, "tx")
        channel = self._indices(cells, "channel") if self._has_channels else np.zeros_like(rx)
        links = (channel * nodes + rx) * nodes + tx
        is_link = ((rx | tx | channel) >= 0) & (rx != tx)
        timely = (times >= -limits.MAX_TIME) & (times <= limits.MAX_TIME)
        if (is_link & timely).all():
            return Readings(times, links, rss)

        only_time = (rx == BLANK) & (tx == BLANK) & np.isnan(rss)
        blanks = {"rx": rx == BLANK, "tx": tx == BLANK, "channel": channel == BLANK}
        for column, blank in (blanks | {"time": np.isnan(times)}).items():
            cells.refuse(blank & ~only_time, f"{column} is blank")
        if (huge := np.abs(times) > limits.MAX_TIME).any():
            cells.refuse(huge, time_too_large("time", times[huge][0]))
        keep = is_link | (only_time & timely)
        return Readings(times, np.where(only_time, NO_LINK, links), rss)[keep]

    def _indices(self, cells: Cells, column: str) -> Ints:
        resolve = self.channels.number if column == "channel" else self._node
        meanings, codes = np.array(cells.meanings(column, resolve), np.int32), cells.codes[column]
        if self._source.strangers is not None and STRANGER in meanings:
            counts = np.bincount(codes)
            for code in np.flatnonzero(meanings == STRANGER):
                self._source.strangers[cells.distinct[column][code].strip()] += int(counts[code])
        return meanings[codes]

    def _node(self, name: str, column: str) -> int:
        if not name.strip():
            return BLANK
        if (index := self._site.index_of(name)) is not None:
            return index
        if self._source.strangers is None:
            raise ValueError(
                f"unknown node {quoted(name.strip())} in {column}: "
                f"the site {self._site.name!r} has no such id or MAC"
            )
        return STRANGER
