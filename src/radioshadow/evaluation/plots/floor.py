"""The parts of a floor plan, drawn in the site's units."""

from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke

from radioshadow.arrays import Floats
from radioshadow.data.grid import Grid
from radioshadow.data.site import Site
from radioshadow.evaluation.plots.style import EVIDENCE, GREEN, INK, MUTED, PAPER, RED

NODE_MARKS: dict[str, dict[str, Any]] = {
    "healthy": {"marker": "o", "color": GREEN, "markersize": 6.5},
    "suspect": {"marker": "^", "color": RED, "markersize": 11},
    "dead": {"marker": "X", "color": INK, "markersize": 10},
}
LONGEST_LABEL, SHORT_LABEL = 9, 3
HALO = [withStroke(linewidth=2.5, foreground=PAPER)]


def node_labels(site: Site) -> list[str]:
    """Ids short enough to draw. Long ones, such as MACs, differ at the end."""
    return [n if len(n) <= LONGEST_LABEL else "…" + n[1 - LONGEST_LABEL :] for n in site.ids]


def node_places(site: Site) -> Floats:
    return site.positions / site.metres_per_unit


def draw_floor(axes: Axes, site: Site) -> None:
    """The floor to scale, with its zones."""
    corners = np.concatenate([node_places(site), *(zone.polygon for zone in site.zones)])
    longest = max(SHORT_LABEL, *map(len, node_labels(site)))
    margin = (0.04 + 0.018 * longest) * np.ptp(corners, axis=0).max()
    (x0, y0), (x1, y1) = corners.min(axis=0) - margin, corners.max(axis=0) + margin
    axes.set(xlim=(x0, x1), ylim=(y0, y1), aspect="equal", facecolor=PAPER)
    axes.set(xlabel=f"x ({site.units})", ylabel=f"y ({site.units})")
    axes.grid(False)
    axes.spines[:].set_visible(False)
    for zone in site.zones:
        outline = Polygon(zone.polygon, fill=False, edgecolor=MUTED, linestyle=(0, (3, 3)), lw=0.8)
        axes.add_patch(outline)
        x, y = np.mean(zone.polygon, axis=0)
        axes.text(
            x, y, zone.name, color=MUTED, style="italic", ha="center", va="center",
            path_effects=HALO, clip_on=True,
        )  # fmt: skip


def draw_nodes(
    axes: Axes, site: Site, dead: Collection[str] = (), suspect: Collection[str] = ()
) -> None:
    """Each node with its id, its health shown by shape as well as colour."""
    places = node_places(site)
    health = ["dead" if n in dead else "suspect" if n in suspect else "healthy" for n in site.ids]
    for state, mark in NODE_MARKS.items():
        axes.plot(*places[np.equal(health, state)].T, ls="", mec="white", zorder=5, **mark)
    low, high = places.min(axis=0), places.max(axis=0)
    outward = (places - (low + high) / 2) / np.maximum(high - low, 1e-9)
    labels = node_labels(site)
    upright = max(map(len, labels)) > SHORT_LABEL
    for label, state, place, (x, y) in zip(labels, health, places, outward, strict=True):
        # Each label goes on the side of the nearest wall.
        dx, dy = (int(np.sign(x)), 0) if abs(x) > abs(y) + 1e-6 else (0, 1 if y >= 0 else -1)
        axes.annotate(
            label,
            tuple(place),
            (7 * dx, 7 * dy),
            textcoords="offset points",
            ha=("center", "left", "right")[dx],
            va=("center", "bottom", "top")[dy],
            rotation=90 if upright and dy else 0,
            size=7.5,
            color=MUTED if state == "healthy" else NODE_MARKS[state]["color"],
            weight="normal" if state == "healthy" else "bold",
        )


def draw_evidence(axes: Axes, site: Site, heat: Floats, grid: Grid) -> None:
    """An evidence map `[y, x]` of 0..1, which fades out at the edge of the grid."""
    border = grid.spacing * np.array([-1, 1, -1, 1])
    x0, x1, y0, y1 = (grid.extent + border) / site.metres_per_unit
    axes.imshow(
        np.pad(heat, 1), EVIDENCE, vmin=0, vmax=1, origin="lower", extent=(x0, x1, y0, y1),
        interpolation="bicubic",
    )  # fmt: skip


def node_legend(states: Collection[str] = NODE_MARKS) -> list[Line2D]:
    return [
        Line2D([], [], ls="", mec="white", label=f"{state} node", **NODE_MARKS[state])
        for state in states
    ]
