"""A table with a row for each time and a column for each link."""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from radioshadow import limits
from radioshadow.data.frames import Recording
from radioshadow.data.site import Site
from radioshadow.io.formats import native
from radioshadow.io.formats.native_rows import ChannelNames
from radioshadow.io.readings import Readings
from radioshadow.io.source import Block, Source
from radioshadow.io.table import Header, quoted, time_too_large

FEWEST_LINKS = 3
LONGEST_TITLE = 200
JOINT = re.compile(r"\s*(->|→|>|<-|←|<|[-_–/,])\s*|\s+(to|from)\s+|\s+(?=[rt]x)", re.IGNORECASE)
TRANSMITTER_FIRST = {"->": True, "→": True, ">": True, "to": True} | dict.fromkeys(
    ("<-", "←", "<", "from"), False
)
TITLE = re.compile(
    r"(?:(?:rssi?|link)[ _]?)?\(?(?P<ends>.*?)\)?"
    r"(?:(?:[ _-]ch(?:annel)?[ _]?|@)(?P<channel>\d+))?(?:[ _]*[(\[]?dbm[)\]]?)?",
    re.IGNORECASE,
)
END = re.compile(r"(?:(?P<role>[rt]x)[ _=]?)?(?:(?:node|n)[ _]?(?=\d))?(?P<id>.*)", re.IGNORECASE)


class Link(NamedTuple):
    column: int
    rx: int
    tx: int
    channel: str
    directed: bool
    """Whether its title says which end is the receiver."""


def recognises(line: str) -> bool:
    return _as_header(line) is not None


def read(source: Source, site: Site) -> Iterator[Recording]:
    headers = (_as_header(line, number, source.name) for number, line in source.head())
    if (header := next(filter(None, headers), None)) is None:
        raise source.error("found no header with a time column and links such as 1->2")
    header = native.with_dates_settled(header, source)
    return native.read_rows(source, header, site, WideParser(header, site, source))


def _as_header(line: str, number: int = 0, file: str = "") -> Header | None:
    header = native.LAYOUT.as_header(line, number, file)
    if "time" not in header.columns or {"rx", "tx", "rss"} & header.columns.keys():
        return None
    try:
        cells = tuple(next(csv.reader([line], delimiter=header.delimiter, skipinitialspace=True)))
    except csv.Error:
        return None
    links = sum(bool(JOINT.search(cell[:LONGEST_TITLE])) for cell in cells)
    return replace(header, cells=cells) if links >= FEWEST_LINKS else None


class WideParser:
    def __init__(self, header: Header, site: Site, source: Source) -> None:
        self.channels = ChannelNames()
        self._header, self._site, self._source = header, site, source
        links, nodes = self._links(), len(site.nodes)
        self._columns = itemgetter(*(link.column for link in links))
        self._width = 1 + max(*header.columns.values(), *(link.column for link in links))
        try:
            planes = [self.channels.number(link.channel) if link.channel else 0 for link in links]
        except ValueError as error:
            raise header.error(error) from None
        self._cells = np.array(
            [(c * nodes + it.rx) * nodes + it.tx for c, it in zip(planes, links, strict=True)]
        )
        self._reading = lru_cache(maxsize=4096)(lambda text: header.number(text, "rss"))

    def earliest(self, block: Block) -> float:
        return min((time for time, _, _, _ in self._rows(block)), default=math.inf)

    def parse(self, block: Block) -> Readings:
        times, planes, values = [], [], list[float]()
        for time, plane, line, cells in self._rows(block):
            try:
                values += map(self._reading, self._columns(cells))
            except ValueError as error:
                raise self._header.error(error, line) from None
            times.append(time)
            planes.append(plane)
        links = np.array(planes, int)[:, None] * len(self._site.nodes) ** 2 + self._cells
        rss = np.clip(values, -1e9, 1e9).astype(np.float32)
        return Readings(np.repeat(times, len(self._cells)), links.ravel(), rss)

    def _rows(self, block: Block) -> Iterator[tuple[float, int, int, list[str]]]:
        """Each row's time, channel, line and cells."""
        header, channel = self._header, self._header.columns.get("channel")
        for line, cells in header.rows(block.text, block.first_line, self._width):
            try:
                if math.isnan(time := header.time(cells[header.columns["time"]], "time")):
                    raise ValueError("time is blank")
                if abs(time) > limits.MAX_TIME:
                    raise ValueError(time_too_large("time", time))
                if (plane := 0 if channel is None else self.channels.number(cells[channel])) < 0:
                    raise ValueError("channel is blank")
            except ValueError as error:
                raise header.error(error, line) from None
            yield time, plane, line, cells

    def _links(self) -> list[Link]:
        header = self._header
        found = (self._link(column, title) for column, title in enumerate(header.cells))
        links = [link for link in found if link and link.rx != link.tx]
        if len(links) < FEWEST_LINKS:
            first, second = self._site.ids[:2]
            raise header.error(
                f"too few titles name two nodes that the site has, as {first}->{second} would"
            )
        named = {bool(link.channel) for link in links}
        if len(named) > 1 or (True in named and "channel" in header.columns):
            raise header.error("name the channel in every link's title, or in a column of its own")
        pairs: dict[tuple[int, int, str], Link] = {}
        for link in links:
            if (other := pairs.setdefault((link.rx, link.tx, link.channel), link)) is not link:
                titles = (quoted(header.cells[each.column]) for each in (other, link))
                raise header.error(f"{' and '.join(titles)} are the same link; keep one")
        if undirected := [link for link in links if not link.directed]:
            if not any((link.tx, link.rx, link.channel) in pairs for link in undirected):
                return links + [link._replace(rx=link.tx, tx=link.rx) for link in undirected]
            self._source.warn(
                "direction",
                f"taking the first node in {quoted(header.cells[undirected[0].column])} for the "
                "receiver; to say which it is, write titles such as 2->1 or rx1_tx2",
            )
        return links

    def _link(self, column: int, title: str) -> Link | None:
        """The link that a title names. Ids may hold dashes, so every way to split it is tried."""
        parts = TITLE.fullmatch(title.strip()[:LONGEST_TITLE])
        if not parts or column in self._header.columns.values():
            return None
        text, links, stranger = parts["ends"], set(), None
        for joint in JOINT.finditer(text):
            names = text[: joint.start()], text[joint.end() :]
            (role, one), (_, other) = map(self._end, names)
            if one is not None and other is not None:
                arrow = TRANSMITTER_FIRST.get(joint[0].strip().lower())
                rx, tx = (other, one) if (role == "tx" if role else arrow) else (one, other)
                links.add(
                    Link(column, rx, tx, parts["channel"] or "", bool(role) or arrow is not None)
                )
            elif one is not None or other is not None:
                stranger = names[one is not None]
        if len(links) > 1:
            raise self._header.error(f"{quoted(title)} could name several links; write it with ->")
        if not links and stranger:
            if self._source.strangers is None:
                raise self._header.error(
                    f"unknown node {quoted(stranger)} in the title {quoted(title)}: "
                    f"the site {self._site.name!r} has no such id or MAC"
                )
            self._source.strangers[stranger] += 1
        return next(iter(links), None)

    def _end(self, name: str) -> tuple[str, int | None]:
        """The role, rx or tx, that half of a title gives its node, and that node."""
        if (node := self._site.index_of(name)) is not None or not (end := END.fullmatch(name)):
            return "", node
        return (end["role"] or "").lower(), self._site.index_of(end["id"])
