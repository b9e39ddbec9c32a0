"""An audit's findings as one self-contained page, and as JSON."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from radioshadow.data.site import Site
from radioshadow.evaluation.audit.findings import SAFE_SHARE, Findings, Point, WorstPoint
from radioshadow.evaluation.audit.trials import ADAPTIVE
from radioshadow.evaluation.plots import floor, style
from radioshadow.evaluation.tables import percent
from radioshadow.io.atomic import replacing
from radioshadow.simulation.attacks import ATTACKS

TOLERANCE = LinearSegmentedColormap.from_list("tolerance", ["#fbe3de", "#d6e9f8", "#6db1ea"])
NODES_LISTED = 12
CERTIFICATES = ("tolerates_broadcast", "tolerates")


def write_report(findings: Findings, site: Site, page: Path) -> None:
    """Write the HTML to `page`, and the JSON beside it under the same name."""
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["percent"] = percent
    weakest = _weakest(findings)
    html = templates.get_template("report.html").render(
        audit=findings,
        safe_share=SAFE_SHARE,
        summaries={name: attack.summary for name, attack in ATTACKS.items()} | ADAPTIVE,
        adaptive=[name for name in ADAPTIVE if name in findings.attacks],
        curves={name: _attack_chart(findings, name) for name in findings.attacks},
        worst_fixed=_chart(findings.worst_of_fixed.curve, "nodes taken, at most", 3.3),
        worst_all=_chart(findings.worst_of_all.curve, "nodes taken, at most", 3.3),
        worst_broadcast=_chart(findings.worst_of_broadcast.curve, "nodes taken, at most", 3.3),
        floor_maps={name: _floor_map(findings, site, weakest, name) for name in CERTIFICATES},
        leaned_on=findings.reliance[:NODES_LISTED],
        weakest=weakest,
    )
    with replacing(page.with_suffix(".json")) as data, replacing(page) as file:
        data.write(json.dumps(findings.to_dict(), indent=1, allow_nan=False).encode())
        file.write(html.encode())


def _weakest(findings: Findings) -> list[str]:
    """The few nodes whose loss costs most."""
    first = findings.reliance[: min(findings.nodes // 3, 5)]
    return [node.node for node in first if node.tolerance_lost > 0 or node.accuracy_lost > 0]


def _attack_chart(findings: Findings, name: str) -> str:
    strength = "dB of noise" if findings.reach[name] == "nothing" else "nodes taken"
    return _chart(findings.attacks[name], strength, 5.0 if name in ADAPTIVE else 3.3)


def _chart(points: Sequence[Point | WorstPoint], strength: str, width: float) -> str:
    ks = [point.k for point in points]
    accuracy, wrong, phantom = np.array([(p.accuracy, p.wrong, p.phantom) for p in points], float).T
    with style.styled_figure(width, 0.58 * width) as figure:
        axes = figure.subplots()
        axes.spines[:].set_zorder(0)  # Curves at 0% lie on the axis.
        axes.fill_between(ks, wrong, color=style.RED, alpha=0.12, linewidth=0)
        axes.plot(ks, phantom, ":", color=style.PURPLE, clip_on=False)
        axes.plot(ks, wrong, "s--", color=style.RED, clip_on=False)
        axes.plot(ks, accuracy, "o-", color=style.BLUE, clip_on=False)
        axes.set(xlabel=strength, xlim=(0, max(ks)), ylim=(0, 1), yticks=[0, 0.5, 1])
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        return style.data_url(figure)


def _floor_map(findings: Findings, site: Site, weakest: Sequence[str], certificate: str) -> str:
    side = findings.cell_side
    claims = [getattr(cell, f"median_{certificate}") for cell in findings.floor]
    most = max(1, *(claim or 0 for claim in claims))
    with style.styled_figure(5.4, 5.2) as figure:
        axes = figure.subplots()
        floor.draw_floor(axes, site.model_copy(update={"zones": ()}))
        for cell, claim in zip(findings.floor, claims, strict=True):
            colour = style.FAINT if claim is None else TOLERANCE(claim / most)
            corner = (cell.x - side / 2, cell.y - side / 2)
            axes.add_patch(Rectangle(corner, side, side, facecolor=colour, edgecolor="white"))
            label = "–" if claim is None else str(int(claim))
            axes.text(cell.x, cell.y, label, ha="center", va="center", weight="bold")
        floor.draw_nodes(axes, site)
        ringed = floor.node_places(site)[np.isin(site.ids, weakest)]
        axes.plot(*ringed.T, "o", markersize=10.5, mfc="none", mec=style.AMBER, mew=2)
        return style.data_url(figure)
