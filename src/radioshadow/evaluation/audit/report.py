"""An audit's findings as one self-contained page, and as JSON."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from radioshadow.evaluation import floor, style
from radioshadow.evaluation.audit.findings import SAFE_SHARE, Findings, Point, WorstCase
from radioshadow.evaluation.audit.trials import ADAPTIVE
from radioshadow.evaluation.tables import percent
from radioshadow.io.atomic import replacing
from radioshadow.simulation.attacks import ATTACKS
from radioshadow.simulation.layouts import CELL
from radioshadow.site import Site

TOLERANCE = LinearSegmentedColormap.from_list("tolerance", ["#fbe3de", "#d6e9f8", "#6db1ea"])
NODES_LISTED = 8


def write_report(findings: Findings, site: Site, page: Path) -> None:
    """Write the HTML to `page`, and the JSON beside it under the same name."""
    with replacing(page.with_suffix(".json")) as file:
        file.write(json.dumps(findings.to_dict(), indent=1, allow_nan=False).encode())
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["percent"] = percent
    html = templates.get_template("report.html").render(
        audit=findings,
        safe_share=SAFE_SHARE,
        summaries={name: attack.summary for name, attack in ATTACKS.items()} | ADAPTIVE,
        adaptive=[name for name in ADAPTIVE if name in findings.attacks],
        curves={name: _attack_chart(findings, name) for name in findings.attacks},
        worst_fixed=_worst_chart(findings.worst_of_fixed),
        worst_all=_worst_chart(findings.worst_of_all),
        floor_map=_floor_map(findings, site),
        leaned_on=findings.reliance[:NODES_LISTED],
    )
    with replacing(page) as file:
        file.write(html.encode())


def _attack_chart(findings: Findings, name: str) -> str:
    points = findings.attacks[name]
    with style.styled_figure(3.3, 2.0) as figure:
        axes = figure.subplots()
        _draw_curves(axes, points, "dB of noise" if name == "noise" else "nodes taken")
        if points[0].phantom is not None:
            phantoms = np.array([point.phantom for point in points])
            axes.plot([p.k for p in points], phantoms, ":", color=style.PURPLE, clip_on=False)
        return style.data_url(figure)


def _worst_chart(cases: Sequence[WorstCase]) -> str:
    with style.styled_figure(5.0, 2.9) as figure:
        _draw_curves(figure.subplots(), cases, "nodes taken, at most")
        return style.data_url(figure)


def _draw_curves(axes: Axes, points: Sequence[Point | WorstCase], strength: str) -> None:
    ks = [point.k for point in points]
    accuracy, wrong = np.array([(point.accuracy, point.wrong) for point in points]).T
    axes.fill_between(ks, wrong, color=style.RED, alpha=0.12, linewidth=0)
    axes.plot(ks, accuracy, "o-", color=style.BLUE, clip_on=False)
    axes.plot(ks, wrong, "s--", color=style.RED, clip_on=False)
    axes.set(xlabel=strength, xlim=(0, max(ks)), ylim=(0, 1), yticks=[0, 0.5, 1])
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _floor_map(findings: Findings, site: Site) -> str:
    side = CELL / site.metres_per_unit
    most = max(max(cell.median_tolerates or 0 for cell in findings.floor), 1)
    with style.styled_figure(5.4, 5.2) as figure:
        axes = figure.subplots()
        floor.draw_floor(axes, site.model_copy(update={"zones": ()}))
        for cell in findings.floor:
            claim = cell.median_tolerates
            colour = style.FAINT if claim is None else TOLERANCE(claim / most)
            corner = (cell.x - side / 2, cell.y - side / 2)
            axes.add_patch(Rectangle(corner, side, side, facecolor=colour, edgecolor="white"))
            label = "–" if claim is None else str(int(claim))
            axes.text(cell.x, cell.y, label, ha="center", va="center", weight="bold")
        floor.draw_nodes(axes, site)
        listed = [site.ids.index(node.node) for node in findings.reliance[:NODES_LISTED]]
        ringed = floor.node_places(site)[listed]
        axes.plot(*ringed.T, "o", markersize=12, mfc="none", mec=style.AMBER, mew=2)
        return style.data_url(figure)
