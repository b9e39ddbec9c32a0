"""The demo's picture."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from radioshadow.evaluation.demo import CONTENDERS, DEFENDED, Demo
from radioshadow.evaluation.plots import floor, style

COLOURS = dict(zip(CONTENDERS, (style.AMBER, style.PURPLE, style.BLUE), strict=True))
PATH = "#d9e0e7"
BAR = 0.27


def save(demo: Demo, path: Path) -> None:
    intrusion = demo.intrusion
    with style.styled_figure(11.5, 7.7) as figure:
        rows = figure.add_gridspec(2, height_ratios=[2.15, 1])
        walk, chart = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
        walk.suptitle(
            f"A simulated walk while {len(intrusion.lying)} of {len(demo.site.nodes)} radios lie "
            f"and {len(intrusion.dead)} are dead",
            x=0.007, ha="left", size=16,
        )  # fmt: skip
        for axes, name in zip(walk.subplots(1, len(CONTENDERS)), CONTENDERS, strict=True):
            _draw_walk(axes, demo, name)
        handles = [
            Line2D([], [], color=PATH, lw=7, solid_capstyle="round", label="true path"),
            Line2D([], [], color=style.MUTED, marker="o", lw=0.6, label="answer, and its error"),
            Line2D([], [], color=style.MUTED, marker="x", ls="", label="person missed"),
            *floor.node_legend(),
        ]
        walk.legend(handles=handles, loc="outside lower center", ncols=len(handles))
        _draw_accuracy(chart.subplots(), demo)
        style.save_figure(figure, path)


def _draw_walk(axes: Axes, demo: Demo, name: str) -> None:
    intrusion, colour = demo.intrusion, COLOURS[name]
    outcomes, fix = intrusion.attacked[name], intrusion.last_fix
    floor.draw_floor(axes, demo.site.model_copy(update={"zones": ()}))
    axes.set(xticks=[], yticks=[], xlabel="", ylabel="", anchor="S")
    axes.plot(*intrusion.truth.T, color=PATH, lw=12, solid_capstyle="round", zorder=1)
    misses = np.stack([outcomes.truth, outcomes.found], axis=1)[outcomes.occupied]
    axes.add_collection(LineCollection(list(misses), color=colour, lw=0.6, alpha=0.45))
    axes.plot(*outcomes.truth[~outcomes.occupied].T, "x", color=colour, mew=1.2)
    axes.plot(*outcomes.found.T, "o", color=colour, mec="white", mew=0.5, markersize=5.5)
    before, after = intrusion.followed(name)
    named = "no guard; trained for seconds"
    if name == DEFENDED:
        caught = set(fix.suspect) & set(intrusion.lying)
        mistaken = len(fix.suspect) - len(caught)
        named = f"names {len(caught)} of {len(intrusion.lying)} liars"
        named += f" and {mistaken} honest" if mistaken else ""
    floor.draw_nodes(axes, demo.site, *((fix.dead, fix.suspect) if name == DEFENDED else ()))
    axes.set_title(name, size=13, pad=34, color=colour)
    caption = f"{after:.0%} within 0.75 m ({before:.0%} with no attack)\n{named}"
    axes.annotate(caption, (0, 1), (0, 5), "axes fraction", "offset points", color=style.MUTED)


def _draw_accuracy(axes: Axes, demo: Demo) -> None:
    columns = np.arange(len(demo.accuracy))
    for place, (name, colour) in enumerate(COLOURS.items(), -1):
        shares = [100 * by_contender[name] for by_contender in demo.accuracy.values()]
        bars = axes.bar(columns + BAR * place, shares, 0.9 * BAR, color=colour, label=name)
        weight = "bold" if name == DEFENDED else "normal"
        axes.bar_label(bars, fmt="%.0f", padding=2, size=8.5, weight=weight)
    names = [name.replace(" nodes ", " nodes\n") for name in demo.accuracy]
    axes.set_xticks(columns, names)
    axes.tick_params(length=0, labelcolor=style.INK)
    axes.set(xlim=(-0.45, len(columns) - 0.55), ylim=(0, 114), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.grid(False)
    axes.set_title("Single frames in the right 3 ft cell, %", size=13)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, handlelength=1, borderaxespad=0)
