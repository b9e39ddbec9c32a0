"""A comparison as a table, for a terminal, a spreadsheet, a web page or a paper."""

import csv
import io
import re
from pathlib import Path

from tabulate import tabulate

from radioshadow.evaluation.comparison.figure import save_curves
from radioshadow.evaluation.comparison.results import Comparison, Interval, measure_named
from radioshadow.evaluation.plots import style
from radioshadow.io.atomic import replacing


def as_text(comparison: Comparison, measure: str) -> str:
    return f"{comparison.caption(measure)}\n\n{_tabulated(_cells(comparison, measure), 'simple')}"


def as_markdown(comparison: Comparison, measure: str) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text)

    cells = [list(map(plain, row)) for row in _cells(comparison, measure)]
    return f"{plain(comparison.caption(measure))}\n\n{_tabulated(cells, 'pipe')}\n"


def as_latex(comparison: Comparison, measure: str) -> str:
    """A `tabular` for the booktabs package, to `\\input` in a table of the reader's own."""
    table = _tabulated(_cells(comparison, measure), "latex_booktabs")
    return f"% {comparison.caption(measure)}\n{table}\n".replace("±", r"$\pm$").replace("−", "$-$")


def as_csv(comparison: Comparison, measure: str) -> str:
    """Every measure, with shares from 0 to 1."""
    text, rows = io.StringIO(), comparison.rows()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    for row in rows:
        # A spreadsheet would run a name that starts like a formula.
        names = {key: re.sub(r"^(?=[=+@\-\s])", "'", row[key]) for key in ("method", "attack")}
        writer.writerow(row | names)
    return text.getvalue()


TABLES = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}


def save(comparison: Comparison, path: Path, measure: str) -> None:
    style.check_destination(path, (*TABLES, *style.PICTURE_SUFFIXES))
    if table := TABLES.get(path.suffix.lower()):
        with replacing(path) as file:
            file.write(table(comparison, measure).encode())
    else:
        save_curves(comparison, measure, path)


def _cells(comparison: Comparison, measure: str) -> list[list[str]]:
    methods, unit = comparison.methods, measure_named(measure).unit
    return [["attack", "k", *methods]] + [
        [attack, f"{k:g}", *(_cell(by_method.get(method), unit) for method in methods)]
        for (attack, k), by_method in comparison.summary(measure).items()
    ]


def _cell(interval: Interval | None, unit: str) -> str:
    if interval is None:
        return "-"
    numbers = (number for number in (interval.mean, interval.margin) if number is not None)
    return " ± ".join(f"{100 * n:.1f}" if unit == "%" else f"{n:.2f}" for n in numbers)


def _tabulated(cells: list[list[str]], layout: str) -> str:
    header, *rows = cells
    alignment = ["left"] + ["right"] * (len(header) - 1)
    return tabulate(rows, header, layout, disable_numparse=True, colalign=alignment)
