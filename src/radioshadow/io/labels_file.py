"""Labels as a CSV file: `start,end,x,y` and optionally `x_end,y_end`, in the site's units."""

import logging
import math
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from radioshadow import limits
from radioshadow.arrays import Floats
from radioshadow.data.labels import Labels, Point, Span, moment
from radioshadow.data.site import METRES_PER_UNIT, UNIT_NAMES, Site
from radioshadow.errors import InputError
from radioshadow.io.atomic import replacing
from radioshadow.io.dates import day_comes_first
from radioshadow.io.source import HEAD_LINES, Readable, name_of, read_small_file
from radioshadow.io.table import Header, Layout, time_too_large

log = logging.getLogger(__name__)

LAYOUT = Layout(
    required=("start", "end", "x", "y"),
    optional=("x_end", "y_end"),
    aliases={
        **dict.fromkeys(["starttime", "tstart", "begin", "from"], "start"),
        **dict.fromkeys(["endtime", "tend", "stop", "to"], "end"),
        **dict.fromkeys(["xstart", "startx", "x1"], "x"),
        **dict.fromkeys(["ystart", "starty", "y1"], "y"),
        **dict.fromkeys(["endx", "x2"], "x_end"),
        **dict.fromkeys(["endy", "y2"], "y_end"),
    },
)
TOUCHING = 1e-6
"""Seconds by which rounding may make two touching spans overlap."""


def read_labels(path: Readable, site: Site) -> Labels:
    text, path = read_small_file(path), name_of(path)
    lines = text.removesuffix("\n").split("\n") if text else []
    header = LAYOUT.find_header(islice(enumerate(lines, 1), HEAD_LINES), path)
    header = replace(header, day_first=day_comes_first([text]))
    _check_units(header, site)
    reach = site.reach
    rows = []
    for line, cells in header.rows(
        "\n".join(lines[header.line :]), header.line + 1, header.width_of(LAYOUT.required)
    ):
        try:
            fields = {name: cells[index] for name, index in header.columns.items()}
            rows.append((line, _span(fields, header, site, reach)))
        except ValueError as error:
            raise header.error(error, line) from None
    if not rows:
        raise InputError(f"{path}: there are no labels under the header")
    *above, last = (lines[line - 1].count(header.delimiter) for line, _ in rows)
    if last < min(above, default=0) and not text.endswith("\n"):
        log.warning(f"{path}: line {rows[-1][0]}, the last, is short; was the file cut off?")
    rows.sort(key=lambda row: (row[1].start, row[1].end))
    for (earlier_line, earlier), (line, later) in pairwise(rows):
        if later.start < earlier.end - TOUCHING:
            raise header.error(
                f"this span overlaps the one on line {earlier_line}: it starts at "
                f"{moment(later.start)}, and that ends at {moment(earlier.end)}",
                line,
            )
    labels = Labels(tuple(span for _, span in rows))
    if site.units == "ft" and _huddled_as_if_metres(labels, site):
        log.warning(f"{path}: every position is in one corner; the site is in ft, are these in m?")
    return labels


def write_labels(labels: Labels, site: Site, path: Path | str) -> None:
    def cells(point: Point | None) -> str:
        if point is None:
            return ","
        return ",".join(f"{length / site.metres_per_unit:.12g}" for length in point)

    lines = [",".join(LAYOUT.required + LAYOUT.optional)] + [
        f"{float(span.start)},{float(span.end)},{cells(span.position)},{cells(span.destination)}"
        for span in labels.spans
    ]
    with replacing(Path(path)) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())


def _check_units(header: Header, site: Site) -> None:
    header.expect_seconds("start", "end")
    for column in ("x", "y", *LAYOUT.optional):
        unit = header.units.get(column)
        if unit and UNIT_NAMES.get(unit) != site.units:
            raise header.error(f"{column} is in {unit}, but the site is in {site.units}")


def _span(fields: dict[str, str], header: Header, site: Site, reach: tuple[Floats, Floats]) -> Span:
    def time(column: str) -> float:
        value = header.time(fields[column], column)
        if math.isnan(value):
            raise ValueError(f"{column} is blank")
        return value

    def point(x_column: str, y_column: str) -> Point | None:
        x, y = (header.number(fields.get(column, ""), column) for column in (x_column, y_column))
        if math.isnan(x) != math.isnan(y):
            raise ValueError(f"give both {x_column} and {y_column}, or neither")
        if math.isnan(x):
            return None
        metres = (x * site.metres_per_unit, y * site.metres_per_unit)
        if (metres < reach[0]).any() or (metres > reach[1]).any():
            raise ValueError(
                f"({x:g}, {y:g}) is far outside the nodes' area; "
                f"labels must be in the site's units, {site.units} (feet for metres?)"
            )
        return metres

    span = Span(time("start"), time("end"), point("x", "y"), point("x_end", "y_end"))
    if abs(span.start) > limits.MAX_TIME:
        raise ValueError(time_too_large("start", span.start))
    if span.end < span.start:
        raise ValueError(
            f"the span ends at {moment(span.end)}, before it starts at {moment(span.start)}"
        )
    if span.destination and not span.position:
        raise ValueError("x_end and y_end are given, but x and y are blank")
    return span


def _huddled_as_if_metres(labels: Labels, site: Site) -> bool:
    """Whether a survey would still fit among the nodes at 3.28 times its size."""
    points = {
        point for span in labels.spans for point in (span.position, span.destination) if point
    }
    if len(points) < 4:
        return False
    stretched = np.array(list(points)) / METRES_PER_UNIT["ft"]
    return bool(((stretched >= site.reach[0]) & (stretched <= site.reach[1])).all())
