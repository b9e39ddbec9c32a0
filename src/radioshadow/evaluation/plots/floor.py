"""The parts of a floor plan, drawn in the site's units."""

from collections.abc import Collection
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.patheffects import withStroke

from radioshadow.arrays import Floats
from radioshadow.data.grid import Grid
from radioshadow.data.site import Site, Zone
from radioshadow.evaluation.plots.style import EVIDENCE, GREEN, INK, MUTED, PAPER, RED

NODE_MARKS: dict[str, dict[str, Any]] = {
    "healthy": {"marker": "o", "color": GREEN, "markersize": 6.5},
    "suspect": {"marker": "^", "color": RED, "markersize": 11},
    "dead": {"marker": "X", "color": INK, "markersize": 10},
    "switched-off": {"marker": "s", "color": MUTED, "markersize": 5.5},
}
LONGEST_LABEL, SHORT_LABEL = 9, 3
HALO = [withStroke(linewidth=2.5, foreground=PAPER)]


def node_labels(site: Site) -> list[str]:
    """Ids short enough to draw. Long ones, such as MACs, differ at the end."""
    return [n if len(n) <= LONGEST_LABEL else "…" + n[1 - LONGEST_LABEL :] for n in site.ids]


def node_places(site: Site) -> Floats:
    return site.positions / site.metres_per_unit


def draw_floor(axes: Axes, site: Site) -> None:
    """The floor to scale, with its outline, walls, exits and zones."""
    outline = site.floor.outline / site.metres_per_unit
    exits = site.floor.exits / site.metres_per_unit
    polygons = (zone.polygon for zone in site.zones)
    corners = np.concatenate([node_places(site), outline, exits, *polygons])
    longest = max(SHORT_LABEL, *map(len, node_labels(site)))
    margin = (0.04 + 0.018 * longest) * np.ptp(corners, axis=0).max()
    (x0, y0), (x1, y1) = corners.min(axis=0) - margin, corners.max(axis=0) + margin
    axes.set(xlim=(x0, x1), ylim=(y0, y1), aspect="equal")
    axes.set_facecolor("white" if site.outline else PAPER)
    axes.set(xlabel=f"x ({site.units})", ylabel=f"y ({site.units})")
    axes.grid(False)
    axes.spines[:].set_visible(False)
    if site.outline:
        axes.add_patch(Polygon(outline, color=PAPER, zorder=-1))
        axes.add_patch(Polygon(outline, fill=False, edgecolor=INK, lw=1.6, zorder=3))
    for wall in site.walls:
        line = Polygon([wall.start, wall.end], closed=False, fill=False, edgecolor=INK, zorder=3)
        axes.add_patch(line).set_linewidth(2.2)
    for x, y in exits:
        axes.text(
            x, y, "exit", size=7, weight="bold", ha="center", va="center", zorder=4,
            bbox={"boxstyle": "round", "facecolor": "white", "edgecolor": INK, "lw": 0.8},
        )  # fmt: skip
    for zone in site.zones:
        border = Polygon(zone.polygon, fill=False, edgecolor=MUTED, linestyle=(0, (3, 3)), lw=0.8)
        axes.add_patch(border).set_hatch("//" * zone.ignore)
        x, y = _label_place(site, zone)
        axes.text(
            x, y, zone.name, color=MUTED, style="italic", ha="center", va="center",
            path_effects=HALO, clip_on=True,
        )  # fmt: skip


def _label_place(site: Site, zone: Zone) -> tuple[float, float]:
    """The middle of a zone, or if zones lie inside it, the place furthest from those."""
    own, *inner = (
        shapely.make_valid(shapely.Polygon(each.polygon))
        for each in (zone, *site.nested[zone.name])
    )
    free = own.buffer(0) - shapely.union_all(inner)
    if (not inner and own.contains(own.centroid)) or free.is_empty:
        return own.centroid.x, own.centroid.y
    x, y = shapely.get_coordinates(shapely.maximum_inscribed_circle([free]))[0]
    return x, y


def draw_nodes(
    axes: Axes, site: Site, dead: Collection[str] = (), suspect: Collection[str] = ()
) -> None:
    """Each node with its id, its health shown by shape as well as colour."""
    places = node_places(site)
    health = ["dead" if n in dead else "suspect" if n in suspect else "healthy" for n in site.ids]
    health = np.where(site.enabled, health, "switched-off").tolist()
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
            weight="bold" if state in ("dead", "suspect") else "normal",
            path_effects=HALO,
            zorder=5,
        )


def draw_evidence(axes: Axes, site: Site, heat: Floats, grid: Grid) -> None:
    """An evidence map `[y, x]` of 0..1, which fades out at the edge of the grid."""
    border = grid.spacing * np.array([-1, 1, -1, 1])
    x0, x1, y0, y1 = (grid.extent + border) / site.metres_per_unit
    image = axes.imshow(
        np.pad(heat, 1), EVIDENCE, vmin=0, vmax=1, origin="lower", extent=(x0, x1, y0, y1),
        interpolation="bicubic",
    )  # fmt: skip
    clip_to_floor(image, axes, site)


def clip_to_floor(image: AxesImage, axes: Axes, site: Site) -> None:
    if site.outline:
        image.set_clip_path(Polygon(site.outline, transform=axes.transData))


def node_legend(states: Collection[str] = ("healthy", "suspect", "dead")) -> list[Line2D]:
    return [
        Line2D([], [], ls="", mec="white", label=f"{state} node", **NODE_MARKS[state])
        for state in states
    ]
