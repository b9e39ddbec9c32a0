"""A planned mesh as a picture."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, Colormap, LinearSegmentedColormap, ListedColormap
from matplotlib.image import AxesImage
from matplotlib.ticker import PercentFormatter
from scipy.ndimage import distance_transform_edt

from radioshadow.arrays import Floats
from radioshadow.evaluation.plots import floor, style
from radioshadow.planning.forecast import Forecast

POOR, GOOD = "#f2a488", "#e3f1ec"
RATES = LinearSegmentedColormap.from_list("rates", [POOR, "#fbe3b3", GOOD])
COUNTS = LinearSegmentedColormap.from_list("counts", [style.PAPER, style.SKY, "#3b86d4"])


def save_plan(plan: Forecast, path: Path) -> None:
    width, depth = np.ptp(plan.site.floor.outline, axis=0)
    with style.styled_figure(12, 2.2 + 9 * np.clip(depth / width, 0.45, 1.1)) as figure:
        (watched, rooms), (liars, boards) = figure.subplots(2, 2)
        figure.suptitle(f"{plan.site.name}: a forecast for {len(plan.site.nodes)} boards")

        image = _draw_map(watched, plan, plan.watched_map, ListedColormap([POOR, GOOD]))
        bar = figure.colorbar(image, shrink=0.25, aspect=5)
        bar.set_ticks([0.25, 0.75], labels=["unwatched", "watched"])
        watched.set_title(f"Watched floor: {plan.watched:.0%}")

        image = _draw_map(rooms, plan, plan.right_room_map, RATES)
        figure.colorbar(image, shrink=0.6, format=PercentFormatter(1))
        rooms.set_title(f"{plan.right_means.capitalize()}: {plan.right_room:.0%} of frames")

        most = max(int(np.nanmax(plan.liars_map)), 1)
        image = _draw_map(liars, plan, plan.liars_map, COUNTS)
        image.set_norm(BoundaryNorm(np.arange(most + 2) - 0.5, COUNTS.N))
        figure.colorbar(image, shrink=0.6, ticks=range(0, most + 1, most // 8 + 1)).minorticks_off()
        liars.set_title(f"Liars tolerated: {plan.liars} on half of the floor")

        _draw_losses(boards, plan)
        style.save_figure(figure, path)


def _draw_map(axes: Axes, plan: Forecast, values: Floats, colours: Colormap) -> AxesImage:
    """Cells off the floor take their neighbours' values, so that colour reaches the outline."""
    nearest = distance_transform_edt(np.isnan(values), return_distances=False, return_indices=True)
    x0, x1, y0, y1 = np.divide(plan.grid.extent, plan.site.metres_per_unit)
    image = axes.imshow(
        values[tuple(nearest)], colours, vmin=0, vmax=1, origin="lower", extent=(x0, x1, y0, y1)
    )
    floor.clip_to_floor(image, axes, plan.site)
    floor.draw_floor(axes, plan.site)
    floor.draw_nodes(axes, plan.site)
    return image


def _draw_losses(axes: Axes, plan: Forecast) -> None:
    colours = [style.RED if node in plan.essential else style.MUTED for node in plan.site.ids]
    rows = range(len(colours))
    axes.barh(rows, list(plan.lost_without.values()), color=colours)
    axes.set_yticks(rows, floor.node_labels(plan.site), size=min(8, 260 / len(rows)))
    axes.axvline(plan.bearable_loss, color=style.RED, lw=0.8, ls="--")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(xlabel="floor unwatched if it fails; past the line, the mesh is blind", ylabel="board")
    axes.set_title(f"Boards that it cannot do without: {len(plan.essential)} of {len(rows)}")
    axes.grid(False, axis="y")
    axes.invert_yaxis()
