"""Delimited text as people and spreadsheets save it: the header, the rows, numbers and times."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from radioshadow import limits
from radioshadow.errors import InputError
from radioshadow.io.dates import unix_time

DELIMITERS = ",;\t| "
LONGEST_HEADER = 4000
BLANKS = {"", "nan", "na", "n/a", "null", "none"}
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")
"""Not a spreadsheet's #N/A or #REF!, which mark a broken row."""
SECONDS = {"s", "sec", "secs", "seconds"}
OTHER_TIME_UNITS = {"ms", "msec", "millis", "milliseconds", "us", "ns", "min", "minutes"}
UNITS = {"m", "ft", "cm", "mm", "in", "metres", "meters", "feet", "dbm", "db"}
UNITS |= SECONDS | OTHER_TIME_UNITS


@dataclass(frozen=True)
class Header:
    file: str
    line: int
    delimiter: str
    cells: tuple[str, ...]
    columns: dict[str, int]
    """Where each known column is."""
    units: dict[str, str]
    """The unit that a column's title names, as in "x (ft)"."""
    day_first: bool | None = None
    """How to read a date such as 01/02/2027, if another in the file shows it."""

    def error(self, cause: object, line: int | None = None) -> InputError:
        return InputError(f"{self.file}, line {line or self.line}: {cause}")

    def expect_seconds(self, *columns: str) -> None:
        for column in columns:
            if self.units.get(column) in OTHER_TIME_UNITS:
                raise self.error(f"{column} is in {self.units[column]}, but must be in seconds")

    def width_of(self, columns: Iterable[str]) -> int:
        """How many cells a row needs to hold these columns."""
        return 1 + max(self.columns[name] for name in columns)

    def rows(self, text: str, first_line: int, least: int) -> Iterator[tuple[int, list[str]]]:
        """Each row of data with its line number, padded from `least` cells to the header's width.

        Blank rows, comments and repeats of the header are passed over.
        """
        width = len(self.cells)
        reader = csv.reader(
            io.StringIO(text), delimiter=self.delimiter, skipinitialspace=True, strict=False
        )
        end = first_line - 1
        try:
            for cells in reader:
                line, end = end + 1, first_line + reader.line_num - 1
                if end > line and text.count('"') % 2:
                    raise self.error("a quotation mark is never closed", line)
                joined = "".join(cells).strip()
                if not joined or COMMENT.match(joined) or tuple(cells) == self.cells:
                    continue
                if len(cells) != width and (len(cells) < least or "".join(cells[width:]).strip()):
                    shown = quoted(self.delimiter.join(cells))
                    raise self.error(f"{shown} does not have the header's {width} columns", line)
                yield line, cells + [""] * (width - len(cells))
        except csv.Error as error:
            raise self.error(error, end + 1) from None

    def number(self, text: str, column: str) -> float:
        """A finite number with a decimal point or comma; NaN for a blank."""
        plain = text.strip().lower().replace("−", "-").replace("–", "-").removeprefix("'")
        if plain in BLANKS:
            return math.nan
        if "," in plain:
            if self.delimiter == "," and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", plain):
                raise ValueError(f"{column} {text!r} is ambiguous; write it without the comma")
            if re.fullmatch(r"-?\d{1,3}(,\d{3})+\.\d*|-?\d{1,3}(,\d{3}){2,}", plain):
                plain = plain.replace(",", "")
            elif re.fullmatch(r"-?\d{1,3}(\.\d{3})+,\d*", plain):
                plain = plain.replace(".", "")
            plain = plain.replace(",", ".")
        try:
            value = float(plain.removesuffix("dbm") if column == "rss" else plain)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f"{column} {quoted(text)} is not a number")
        return value

    def time(self, text: str, column: str) -> float:
        """Seconds, from a number, a date and time, or a time of day; NaN for a blank."""
        text = text.strip()
        if text[4:5] == "-" or re.match(r"\d{8}T", text):
            with suppress(ValueError, OverflowError, OSError):
                return datetime.fromisoformat(text.upper().replace(" UTC", "Z")).timestamp()
        if clock := re.fullmatch(r"(\d\d?):([0-5]\d):([0-5]\d(?:[.,]\d+)?)", text):
            return int(clock[1]) * 3600 + int(clock[2]) * 60 + float(clock[3].replace(",", "."))
        if text.lower() in BLANKS or re.fullmatch(r"['+−–-]?[\d.,]+([eE][+-]?\d+)?", text):
            return self.number(text, column)
        try:
            return unix_time(text[:100], self.day_first)
        except ValueError as error:
            raise ValueError(f"{column} {quoted(text)} {error}") from None


def quoted(text: str) -> str:
    """A user's text, fit for a one-line message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def time_too_large(column: str, value: float) -> str:
    return (
        f"{column} {value:.13g} is past {limits.MAX_TIME:g} seconds; "
        "if it is in milliseconds, divide by 1000"
    )


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of table."""

    required: tuple[str, ...]
    optional: tuple[str, ...]
    aliases: dict[str, str]

    def find_header(self, lines: Iterable[tuple[int, str]], file: str) -> Header:
        """The first line that names every required column. Titles above it are passed over."""
        nearest = None
        for number, line in lines:
            header = self.as_header(line, number, file)
            if set(self.required) <= set(header.columns):
                return header
            if nearest is None or len(header.columns) > len(nearest.columns):
                nearest = header
        expected = ",".join(self.required)
        if nearest is None:
            raise InputError(f"{file}: the file is empty")
        if len(nearest.columns) < 2:
            raise InputError(f"{file}: found no header line with the columns {expected}")
        missing = " or ".join(name for name in self.required if name not in nearest.columns)
        raise nearest.error(f"the header has no {missing} column; it needs {expected}")

    def as_header(self, line: str, number: int = 0, file: str = "") -> Header:
        """Read a line as a header, with the delimiter that reveals the most columns."""
        line = line[:LONGEST_HEADER].replace("\0", "")
        readings = (self._split(line, delimiter, number, file) for delimiter in DELIMITERS)
        return max(readings, key=lambda header: len(header.columns))

    def _split(self, line: str, delimiter: str, number: int, file: str) -> Header:
        cells = tuple(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
        titles = [_title(cell) for cell in cells]
        names = [name for name, _ in titles]
        meanings = [self.aliases.get(name) for name in names]
        columns = {}
        for column in self.required + self.optional:
            if found := _indices(names, _title(column)[0]) or _indices(meanings, column):
                columns[column] = found
        if delimiter == " " and (line.startswith("#") or 2 * len(columns) <= len(cells) + 1):
            columns = {}  # a sentence that mentions the columns
        units = {name: titles[found[0]][1] for name, found in columns.items()}
        first = {name: found[0] for name, found in columns.items()}
        header = Header(file, number, delimiter, cells, first, units)
        if file and set(self.required) <= set(columns):
            for name, found in columns.items():
                if len(found) > 1:
                    raise header.error(f"{len(found)} columns could be {name}; keep one")
        return header


def _indices(names: Sequence[str | None], wanted: str) -> list[int]:
    return [index for index, name in enumerate(names) if name == wanted]


def _title(cell: str) -> tuple[str, str]:
    """A column's name in lower-case letters and digits, and its unit: "X end (ft)" is xend, ft."""
    words = re.findall(r"[^\W_]+", cell.lower())
    unit = words.pop() if len(words) > 1 and words[-1] in UNITS else ""
    return "".join(words), unit
