"""The demo's picture."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from radioshadow.evaluation import floor, style
from radioshadow.evaluation.demo import CONTENDERS, DEFENDED, UNDEFENDED, Demo
from radioshadow.evaluation.metrics import score

COLOURS = dict(zip(CONTENDERS, (style.AMBER, "#a9b4c0", style.BLUE), strict=True))
PATH = "#cfd7e0"


def save(demo: Demo, path: Path) -> None:
    intrusion = demo.intrusion
    with style.styled_figure(13, 5.5) as figure:
        figure.suptitle(
            f"A simulated walk while {len(intrusion.lying)} of {len(demo.site.nodes)} radios lie "
            f"and {len(intrusion.dead)} are dead",
            x=0.004, ha="left", size=16,
        )  # fmt: skip
        walk, table = figure.subfigures(1, 2, width_ratios=[2.05, 1])
        for axes, name in zip(walk.subplots(1, 2), (UNDEFENDED, DEFENDED), strict=True):
            _draw_walk(axes, demo, name)
        handles = [
            Line2D([], [], color=PATH, lw=7, solid_capstyle="round", label="true path"),
            Line2D([], [], color=style.MUTED, marker="o", ls="", label="reported position"),
            *floor.node_legend(),
        ]
        walk.legend(handles=handles, loc="outside lower center", ncols=5)
        _draw_accuracy(table.subplots(), demo)
        table.legend(loc="outside lower center", ncols=3, handlelength=1, columnspacing=1)
        style.save_figure(figure, path)


def _draw_walk(axes: Axes, demo: Demo, name: str) -> None:
    intrusion, colour = demo.intrusion, COLOURS[name]
    outcomes, fix = intrusion.outcomes[name], intrusion.last_fix
    floor.draw_floor(axes, demo.site.model_copy(update={"zones": ()}))
    axes.set(xticks=[], yticks=[], xlabel="", ylabel="")
    axes.plot(*intrusion.truth.T, color=PATH, lw=13, solid_capstyle="round", zorder=1)
    misses = np.stack([outcomes.truth, outcomes.found], axis=1)[outcomes.occupied]
    axes.add_collection(LineCollection(list(misses), color=colour, lw=0.7, alpha=0.55))
    axes.plot(*outcomes.found.T, "o", color=colour, mec="white", mew=0.5, markersize=5.5)
    if name == DEFENDED:
        floor.draw_nodes(axes, demo.site, fix.dead, fix.suspect)
        caught = set(fix.suspect) & set(intrusion.lying)
        mistaken = len(fix.suspect) - len(caught)
        named = f"names {len(caught)} of {len(intrusion.lying)} liars"
        named += f" and {mistaken} honest" if mistaken else ""
    else:
        floor.draw_nodes(axes, demo.site)
        named = "believes every node"
    _title(axes, name, f"{score(outcomes).mean_error_m:.2f} m off on average; {named}")


def _draw_accuracy(axes: Axes, demo: Demo) -> None:
    rows = np.arange(len(demo.accuracy))
    for place, (name, colour) in enumerate(COLOURS.items()):
        shares = [100 * by_contender[name] for by_contender in demo.accuracy.values()]
        bars = axes.barh(rows + 0.2 * place, shares, 0.18, color=colour, label=name)
        weight = "bold" if name == DEFENDED else "normal"
        axes.bar_label(bars, fmt="%.0f%%", padding=3, size=7.5, weight=weight)
    for row, condition in enumerate(demo.accuracy):
        axes.text(0, row - 0.14, condition, va="bottom", size=9)
    axes.set(xlim=(0, 112), ylim=(len(rows) - 0.45, -0.48))
    axes.set_axis_off()
    _title(axes, "Attack by attack", "single frames placed in the right 3 ft cell")


def _title(axes: Axes, title: str, subtitle: str) -> None:
    axes.set_title(title.replace("undefended", "Undefended"), size=12.5, pad=21)
    axes.annotate(subtitle, (0, 1), (0, 7), "axes fraction", "offset points", color=style.MUTED)
