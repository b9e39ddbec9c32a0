"""The parts of a floor plan, drawn in the site's units."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from radioshadow.arrays import Floats
from radioshadow.evaluation.style import EVIDENCE, GREEN, INK, MUTED, PAPER, RED
from radioshadow.site import Site

NODE_MARKS: dict[str, dict[str, Any]] = {
    "healthy": {"marker": "o", "color": GREEN, "markersize": 6.5},
    "suspect": {"marker": "^", "color": RED, "markersize": 11},
    "dead": {"marker": "X", "color": INK, "markersize": 10},
}


def node_places(site: Site) -> Floats:
    return site.positions / site.metres_per_unit


def draw_floor(axes: Axes, site: Site) -> None:
    """The floor to scale, with its zones."""
    corners = np.concatenate([node_places(site), *(zone.polygon for zone in site.zones)])
    margin = 0.09 * np.ptp(corners, axis=0).max()
    (x0, y0), (x1, y1) = corners.min(axis=0) - margin, corners.max(axis=0) + margin
    axes.set(xlim=(x0, x1), ylim=(y0, y1), aspect="equal", facecolor=PAPER)
    axes.set(xlabel=f"x ({site.units})", ylabel=f"y ({site.units})")
    axes.grid(False)
    axes.spines[:].set_visible(False)
    for zone in site.zones:
        outline = Polygon(zone.polygon, fill=False, edgecolor=MUTED, linestyle=(0, (3, 3)), lw=0.8)
        axes.add_patch(outline)
        x, y = np.mean(zone.polygon, axis=0)
        axes.text(x, y, zone.name, color=MUTED, style="italic", ha="center", va="center")


def draw_nodes(
    axes: Axes, site: Site, dead: Collection[str] = (), suspect: Collection[str] = ()
) -> None:
    """Each node with its id, its health shown by shape as well as colour."""
    places = node_places(site)
    health = ["dead" if n in dead else "suspect" if n in suspect else "healthy" for n in site.ids]
    for state, mark in NODE_MARKS.items():
        axes.plot(*places[np.equal(health, state)].T, ls="", mec="white", zorder=5, **mark)
    outward = places - places.mean(axis=0)
    outward /= np.maximum(np.hypot(*outward.T), 1e-9)[:, None]
    for name, state, place, away in zip(site.ids, health, places, outward, strict=True):
        axes.annotate(
            name,
            tuple(place),
            tuple(12 * away),
            textcoords="offset points",
            ha="center",
            va="center",
            size=7.5,
            color=MUTED if state == "healthy" else NODE_MARKS[state]["color"],
            weight="normal" if state == "healthy" else "bold",
        )


def draw_evidence(axes: Axes, site: Site, heat: Floats, extent: Sequence[float]) -> None:
    """An evidence map of 0..1 over `extent`, which is (x0, x1, y0, y1) in metres."""
    x0, x1, y0, y1 = np.divide(extent, site.metres_per_unit)
    axes.imshow(
        heat, EVIDENCE, vmin=0, vmax=1, origin="lower", extent=(x0, x1, y0, y1),
        interpolation="bicubic",
    )  # fmt: skip


def node_legend(states: Collection[str] = NODE_MARKS) -> list[Line2D]:
    return [
        Line2D([], [], ls="", mec="white", label=f"{state} node", **NODE_MARKS[state])
        for state in states
    ]
