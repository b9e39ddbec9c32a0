"""A comparison as a figure: a panel an attack, a curve a method, a band for the interval."""

import math
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from radioshadow.evaluation.comparison.results import Cells, Comparison, Interval, measure_named
from radioshadow.evaluation.plots import style

PANELS_A_ROW = 3
WIDTH = 7.0
"""Inches, as across two columns of a paper."""


def save_curves(comparison: Comparison, measure: str, path: Path) -> None:
    cells, (title, unit) = comparison.summary(measure), measure_named(measure)
    attacks = list(dict.fromkeys(attack for attack, _ in cells if attack != "clean"))
    rows = -(-len(attacks) // PANELS_A_ROW) or 1
    columns = -(-len(attacks) // rows) or 1
    looks, scale = _looks(comparison.methods), 100 if unit == "%" else 1
    with style.styled_figure(WIDTH, 1 + 2.3 * rows) as figure:
        grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
        figure.suptitle(comparison.caption(measure), fontsize=9, weight="normal", color=style.MUTED)
        if not attacks:
            _bars(grid[0, 0], cells["clean", 0], looks, scale)
            grid[0, 0].set_xlabel(f"{title} ({unit})")
        else:
            for axes, attack in zip(grid.flat, attacks, strict=False):
                _curves(axes, cells, attack, looks, scale)
            for axes in grid.flat[len(attacks) :]:
                axes.remove()
            for axes in grid[:, 0]:
                axes.set(ylabel=f"{title} ({unit})", ylim=(-2, 102) if unit == "%" else (0, None))
            lines = grid[0, 0].get_lines()
            across = math.ceil(len(looks) / math.ceil(len(looks) / 4))
            figure.legend(
                lines, list(looks), loc="outside lower center", ncols=across, handlelength=3
            )
        style.save_figure(figure, path)


def _looks(methods: list[str]) -> dict[str, dict[str, Any]]:
    """A method keeps its colour and marker behind the guard, and is dashed without it."""
    families = dict.fromkeys(name.removesuffix(" + guard") for name in methods)
    marks = dict(
        zip(families, zip(cycle(style.COLOURS), cycle("os^Dv"), strict=False), strict=False)
    )
    looks = {}
    for name in methods:
        colour, marker = marks[name.removesuffix(" + guard")]
        line = "--" if f"{name} + guard" in methods else "-"
        looks[name] = {"color": colour, "marker": marker, "linestyle": line, "linewidth": 1.5}
    return looks


def _curves(
    axes: Axes, cells: Cells, attack: str, looks: dict[str, dict[str, Any]], scale: float
) -> None:
    """Each starts from the unattacked figure, at strength 0."""
    for method, look in looks.items():
        points = sorted(
            (k, by_method[method].mean, by_method[method].margin or 0)
            for (name, k), by_method in cells.items()
            if name in (attack, "clean") and method in by_method
        )
        ks, means, margins = np.reshape(points, (-1, 3)).T * [[1], [scale], [scale]]
        band = np.clip([means - margins, means + margins], 0, 100 if scale == 100 else None)
        axes.fill_between(ks, *band, fc=look["color"], alpha=0.15)
        axes.plot(ks, means, **look)
    axes.set(title=attack, xlabel="dB of noise" if attack == "noise" else "nodes taken")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def _bars(
    axes: Axes, intervals: dict[str, Interval], looks: dict[str, dict[str, Any]], scale: float
) -> None:
    for method, (mean, margin, _) in intervals.items():
        error = None if margin is None else scale * margin
        axes.barh(method, scale * mean, xerr=error, color=looks[method]["color"], capsize=3)
    axes.invert_yaxis()
    axes.grid(axis="y", visible=False)
