"""Headerless tables of numbers, all of one width."""

from collections.abc import Callable, Iterator

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.io.source import Source
from radioshadow.io.table import quoted

SPACES = str.maketrans(',;"', "   ")


def number_rows(
    source: Source, recognises: Callable[[str], bool]
) -> Iterator[tuple[list[int], Floats]]:
    """Blocks of rows with their line numbers. Blank lines and titles on top are passed over."""
    first = next((number for number, line in source.head() if recognises(line)), 1)
    width = 0
    for block in source.blocks():
        lines = {
            number: line
            for number, line in block._replace(text=block.text.translate(SPACES)).lines()
            if number >= first and line.strip() and not line.lstrip().startswith("#")
        }
        if not lines:
            continue
        width = width or len(next(iter(lines.values())).split())
        rows = _parse(list(lines.values()), width)
        if rows is None:
            number = next(number for number, line in lines.items() if _parse([line], width) is None)
            raise source.error(_fault(lines[number].split(), width), number)
        yield list(lines), rows


def _parse(lines: list[str], width: int) -> Floats | None:
    try:
        rows = np.loadtxt(lines, ndmin=2, comments=None)
    except ValueError:
        return None
    return rows if rows.shape == (len(lines), width) and np.isfinite(rows).all() else None


def _fault(fields: list[str], width: int) -> str:
    for field in fields:
        if _parse([field], 1) is None:
            return f"{quoted(field)} is not a number"
    return f"{len(fields)} numbers, where the lines above have {width}"
