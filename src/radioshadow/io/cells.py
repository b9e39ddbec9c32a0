"""Columns of a block of rows, each as its distinct cells and every row's index among them.

A recording repeats a few spellings millions of times, so each is interpreted only once a block.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.io.source import Block
from radioshadow.io.table import Header

LONG_TEXT, MANY_LINES = 500_000, 30_000
"""Below these, loading the compiled splitter would take longer than it saves."""


@dataclass(frozen=True)
class Cells:
    header: Header
    lines: Ints
    """The line that each row is on."""
    distinct: dict[str, list[str]]
    codes: dict[str, Ints]

    def refuse(self, rows: Mask, cause: object) -> None:
        if rows.any():
            raise self.header.error(cause, int(self.lines[rows.argmax()]))

    def numbers(self, column: str, convert: Callable[[str, str], float]) -> Floats:
        """The value of each distinct cell; `convert` is for columns that are not plain numbers."""
        with suppress(ValueError):
            values = np.array(list(map(float, self.distinct[column])))
            if np.isfinite(values).all():
                return values
        return np.array(self.meanings(column, convert))

    def meanings(self, column: str, convert: Callable[[str, str], float]) -> list[float]:
        """What `convert` makes of each distinct cell. Its `ValueError` is given the line."""
        found: list[float] = []
        for text in self.distinct[column]:
            try:
                found.append(convert(text, column))
            except ValueError as error:
                self.refuse(self.codes[column] == len(found), error)
        return found


def split(block: Block, header: Header, columns: Sequence[str]) -> Cells:
    """These columns of a block; "time" must be among them."""
    worthwhile = len(block.text) > LONG_TEXT or block.first_line > MANY_LINES
    quick = split_quickly(block, header, columns) if worthwhile else None
    return quick or split_anything(block, header, columns)


def split_anything(block: Block, header: Header, columns: Sequence[str]) -> Cells:
    lines, rows = [], []
    wanted = itemgetter(*(header.columns[name] for name in columns), 0)  # a tuple even for one
    for line, row in header.rows(block.text, block.first_line, header.width_of(header.columns)):
        lines.append(line)
        rows.append(wanted(row))
    distinct, codes = {}, dict[str, Ints]()
    for place, name in enumerate(columns):
        seen: dict[str, int] = {}
        codes[name] = np.array([seen.setdefault(row[place], len(seen)) for row in rows], int)
        distinct[name] = list(seen)
    return Cells(header, np.array(lines, int), distinct, codes)


def split_quickly(block: Block, header: Header, columns: Sequence[str]) -> Cells | None:
    """The same as `split_anything`, or None unless every line is blank or a whole row of data."""
    from radioshadow.io.split_kernel import split_regular

    if header.delimiter == " " or "#" in block.text:
        return None
    data = np.frombuffer(block.text.encode(), np.uint8)
    least = header.width_of(header.columns)
    slots = np.full(len(header.cells), -1)
    slots[[header.columns[name] for name in columns]] = range(len(columns))
    codes = np.empty((len(columns), np.count_nonzero(data == ord("\n"))), np.intp)
    spellings = np.empty((len(columns), len(data)), np.uint8)
    if not (found := split_regular(data, ord(header.delimiter), least, slots, codes, spellings)):
        return None
    lines, used = found
    distinct = {}
    for name, spelt, size in zip(columns, spellings, used, strict=True):
        texts = spelt[:size].tobytes().decode().split("\n")[:-1]
        if '"' in block.text:
            texts = [text.strip().removeprefix('"').removesuffix('"') for text in texts]
            if '"' in "".join(texts):
                return None
        distinct[name] = texts
    if header.cells[header.columns["time"]] in map(str.lstrip, distinct["time"]):
        return None
    by_name = dict(zip(columns, codes[:, : len(lines)], strict=True))
    return Cells(header, lines + block.first_line, distinct, by_name)
