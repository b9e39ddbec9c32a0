"""The rows of a native recording, parsed a block at a time."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from radioshadow import limits
from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.io.readings import NO_LINK, Readings
from radioshadow.io.source import Block, Source
from radioshadow.io.table import Header, quoted, time_too_large
from radioshadow.site import Site

BLANK, STRANGER = -1, -2
MOST_SPELLINGS = 4096


class RowParser:
    """Polars converts what is plainly written; Python, each distinct cell of the rest."""

    def __init__(self, header: Header, site: Site, source: Source) -> None:
        self.channels: list[str] = []
        """Channel names as they were met; none if there is no such column."""
        self._header, self._site, self._source = header, site, source
        self._nodes = _Names(self._node, site.ids)
        self._channels = _Names(self._channel)

    def earliest(self, block: Block) -> float:
        """The earliest time in a block. Its channels are noted on the way."""
        cells = _Cells(block, self._header, ("time", "channel"))
        if "channel" in self._header.columns:
            self._channels.codes(cells, "channel")
        return float(np.fmin.reduce(cells.numbers("time", self._header.time), initial=np.inf))

    def parse(self, block: Block) -> Readings:
        header, nodes = self._header, len(self._site.nodes)
        cells = _Cells(block, header, tuple(header.columns))
        times, rss = cells.numbers("time", header.time), cells.numbers("rss", header.number)
        rx, tx = self._nodes.codes(cells, "rx"), self._nodes.codes(cells, "tx")
        channel = np.zeros_like(rx)
        if "channel" in header.columns:
            channel = self._channels.codes(cells, "channel")
        links = (channel * nodes + rx) * nodes + tx
        plain = (np.minimum(np.minimum(rx, tx), channel) >= 0) & (rx != tx)
        in_range = (rss <= limits.MAX_RSS) & (rss >= limits.MIN_RSS)
        if (plain & in_range & (np.abs(times) <= limits.MAX_TIME)).all():
            return Readings(times, links, rss.astype(np.float32))

        no_link = (rx == BLANK) & (tx == BLANK) & np.isnan(rss)
        for column, blank in {"rx": rx, "tx": tx, "channel": channel}.items():
            cells.refuse((blank == BLANK) & ~no_link, f"{column} is blank")
        cells.refuse(np.isnan(times) & ~no_link, "time is blank")
        if (huge := np.abs(times) > limits.MAX_TIME).any():
            cells.refuse(huge, time_too_large("time", times[huge][0]))
        if (wrong := plain & ~in_range & ~np.isnan(rss)).any():
            cells.refuse(wrong, _bad_rss(rss[wrong][0]))
        if self._source.strangers is not None:
            for column, codes in (("rx", rx), ("tx", tx)):
                names = cells.table[column].filter(pl.Series(codes == STRANGER))
                self._source.strangers.update(names.str.strip_chars())
        keep = plain | (no_link & ~np.isnan(times))
        links = np.where(no_link, NO_LINK, links)
        return Readings(times[keep], links[keep], rss[keep].astype(np.float32))

    def _node(self, name: str, column: str) -> int:
        if not name.strip():
            return BLANK
        if (index := self._site.index_of(name)) is not None:
            return index
        if self._source.strangers is None:
            raise ValueError(f"unknown node {quoted(name.strip())} in {column}: not in the site")
        return STRANGER

    def _channel(self, name: str, column: str) -> int:
        name = re.sub(r"^0*(\d+?)([.,]0+)?$", r"\1", name.strip())
        if not name:
            return BLANK
        if name not in self.channels:
            if not re.fullmatch(r"\w[\w .-]{0,31}", name):
                raise ValueError(f"channel {quoted(name)} is not a number or a short name")
            if len(self.channels) == limits.MAX_CHANNELS:
                raise ValueError(f"there are more than {limits.MAX_CHANNELS} channels, the limit")
            self.channels.append(name)
        return self.channels.index(name)


def _bad_rss(value: float) -> str:
    kind = "positive" if value > 0 else f"below {limits.MIN_RSS:g}"
    return f"rss {value:g} is {kind}; it must be dBm, such as -60, or blank if nothing was heard"


class _Cells:
    """Some columns of a block, as text, with the line that each row came from."""

    def __init__(self, block: Block, header: Header, columns: tuple[str, ...]) -> None:
        self._header = header
        wanted = {name: header.columns[name] for name in columns if name in header.columns}
        self._lines: range | list[int]
        if (table := _split_plain(block.text, header, wanted)) is not None:
            self._lines = range(block.first_line, block.first_line + len(table))
        else:
            rows = list(header.rows(block.text, block.first_line, header.columns))
            self._lines = [line for line, _ in rows]
            table = pl.DataFrame(
                {name: [cells[index] for _, cells in rows] for name, index in wanted.items()},
                schema=dict.fromkeys(wanted, pl.String),
            )
        self.table: pl.DataFrame = table

    def refuse(self, rows: Mask, cause: str) -> None:
        if rows.any():
            raise self._header.error(cause, self._lines[int(rows.argmax())])

    def numbers(self, column: str, convert: Callable[[str, str], float]) -> Floats:
        texts = self.table[column]
        values = texts.cast(pl.Float64, strict=False).to_numpy()
        if (odd := ~np.isfinite(values)).any():
            texts = texts.filter(pl.Series(odd)).fill_null("")
            converted = self.convert_distinct(column, texts, convert)
            values = values.copy()
            values[odd] = texts.replace_strict(converted, return_dtype=pl.Float64).to_numpy()
        return values

    def convert_distinct(
        self, column: str, texts: pl.Series, convert: Callable[[str, str], Any]
    ) -> dict[str, Any]:
        converted = {}
        for text in texts.unique(maintain_order=True).to_list():
            try:
                converted[text] = convert(text, column)
            except ValueError as error:
                self.refuse((self.table[column].fill_null("") == text).to_numpy(), str(error))
        return converted


def _split_plain(text: str, header: Header, wanted: dict[str, int]) -> pl.DataFrame | None:
    """The wanted columns, if every line of the text is a row of the header's width."""
    not_rows = ("#", header.cells[header.columns["time"]], '" ', ' "')
    # Looking for one character is thirty times quicker than looking for several.
    if header.delimiter == " " or any(
        mark.strip()[0] in text and mark in text for mark in not_rows
    ):
        return None
    data, width = text.encode(), len(header.cells)
    characters = np.frombuffer(data, np.uint8)
    lines = np.count_nonzero(characters == ord("\n"))
    if np.count_nonzero(characters == ord(header.delimiter)) != lines * (width - 1):
        return None
    try:
        table = pl.read_csv(
            data,
            has_header=False,
            separator=header.delimiter,
            schema={str(index): pl.String for index in range(width)},
            columns=sorted(wanted.values()),
        )
    except pl.exceptions.PolarsError:
        return None
    table.columns = sorted(wanted, key=wanted.__getitem__)
    return table if len(table) == lines else None


class _Names:
    """Turns a column of names into numbers, asking `resolve` once about each spelling."""

    _meanings: dict[str, int]
    _spellings: pl.Enum
    _codes: Ints

    def __init__(self, resolve: Callable[[str, str], int], expected: tuple[str, ...] = ()) -> None:
        self._resolve = resolve
        self._learn({name: index for index, name in enumerate(expected)})

    def codes(self, cells: _Cells, column: str) -> Ints:
        texts = cells.table[column]
        if texts.has_nulls():
            texts = texts.fill_null("")
        known = texts.cast(self._spellings, strict=False)
        if known.has_nulls():
            if len(self._meanings) > MOST_SPELLINGS:
                self._meanings = {}
            unseen = texts.filter(~texts.is_in(list(self._meanings) or [""]) | (texts == ""))
            self._learn(self._meanings | cells.convert_distinct(column, unseen, self._resolve))
            known = texts.cast(self._spellings)
        return self._codes.take(known.to_physical().to_numpy())

    def _learn(self, meanings: dict[str, int]) -> None:
        self._meanings = meanings
        self._spellings = pl.Enum(list(meanings))
        self._codes = np.array(list(meanings.values()), np.int32)
