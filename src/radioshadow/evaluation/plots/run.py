"""A run of the pipeline as a picture or an animation."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import dist
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch
from PIL import Image

from radioshadow.arrays import Floats
from radioshadow.data.fix import Fix
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.evaluation.plots import floor, style
from radioshadow.evaluation.plots.run_summary import STATES, Thinned, Timeline
from radioshadow.io.atomic import replacing
from radioshadow.model.trained import Model
from radioshadow.step import Step

SUFFIXES = (*style.PICTURE_SUFFIXES, ".gif")
TRACK_POINTS, ANIMATION_FRAMES, TRAIL_FRAMES = 2000, 160, 12
LONGEST_STRIDE = 1.5
"""Metres. Positions further apart than this are not joined by a line."""
NOTABLE_SHARE = 0.1
STATE_COLOURS = (style.BLUE, style.FAINT, style.AMBER)
EARLY_TO_LATE = LinearSegmentedColormap.from_list("time", [style.SKY, style.BLUE, "#082b54"])


def save_plot(model: Model, steps: Iterable[Step], path: Path) -> None:
    """Draw the floor, track, evidence and node health: a .png, .svg or .pdf, or a moving .gif."""
    style.check_destination(path, SUFFIXES)
    (_save_animation if path.suffix.lower() == ".gif" else _save_picture)(model, steps, path)


def _save_picture(model: Model, steps: Iterable[Step], path: Path) -> None:
    site = model.site
    timeline, track = Timeline(site), Thinned[Fix](TRACK_POINTS)
    evidence = np.zeros(model.grid.shape)
    for step in steps:
        timeline.add(step.fix)
        if step.fix.people and track.due():
            track.items.append(step.fix)
            # Each frame has one vote, so that a vague one does not wash out the floor.
            evidence += track.stride * step.heat / max(step.heat.sum(), 1)
    _require_frames(timeline.frames, path)
    notable = timeline.health.sum(axis=-1) >= NOTABLE_SHARE * timeline.frames
    dead, suspect = (set(np.compress(marked, site.ids)) for marked in notable)
    with style.styled_figure(11.5, 6.4) as figure:
        axes = figure.subplot_mosaic(
            [["floor", "state"], ["floor", "health"]], width_ratios=[5, 4], height_ratios=[1, 9]
        )
        axes["floor"].set_title(f"{site.name}: {timeline.frames:,} frames")
        shade = np.sqrt(evidence / (np.quantile(evidence, 0.995) or 1))
        floor.draw_evidence(axes["floor"], site, shade.clip(max=1), model.grid)
        floor.draw_floor(axes["floor"], site)
        _draw_track(axes["floor"], site, track.items, model.period * track.stride)
        floor.draw_nodes(axes["floor"], site, dead, suspect)
        _draw_timeline(axes["state"], axes["health"], site, timeline, model.period)
        _add_legend(figure, site, columns=6, track="track, light to dark")
        style.save_figure(figure, path)


def _save_animation(model: Model, steps: Iterable[Step], path: Path) -> None:
    kept = Thinned[tuple[Fix, Floats]](ANIMATION_FRAMES)
    for step in steps:
        if kept.due():
            kept.items.append((step.fix, step.heat.astype(np.float32)))
    _require_frames(len(kept.items), path)
    with style.styled_figure(5.6, 6.1) as figure, replacing(path) as file:
        images = _render(figure, model, kept)
        next(images).save(file, "GIF", save_all=True, append_images=images, duration=120, loop=0)


def _render(
    figure: Figure, model: Model, kept: Thinned[tuple[Fix, Floats]]
) -> Iterator[Image.Image]:
    site, fixes = model.site, [fix for fix, _ in kept.items]
    canvas, axes = FigureCanvasAgg(figure), figure.subplots()
    floor.draw_floor(axes, site)
    axes.set_autoscale_on(False)
    axes.set_title("0.0 s")  # Holds the caption's place in the layout.
    _add_legend(figure, site, columns=3, track="person")
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    caption, palette = axes.set_title(""), _palette()
    canvas.draw()  # type: ignore[no-untyped-call]
    backdrop, scenery = canvas.copy_from_bbox(figure.bbox), set(axes.get_children())  # type: ignore[no-untyped-call]
    markings = [each for each in (*axes.patches, *axes.texts) if each.get_zorder() > 0]
    for index, (fix, heat) in enumerate(kept.items):
        claim = f", tolerates {fix.tolerates}" if fix.tolerates is not None else ""
        if fix.tolerates_broadcast is not None:
            claim += f" ({fix.tolerates_broadcast} broadcast)"
        caption.set_text(f"{fix.time - fixes[0].time:.1f} s   {fix.state}{claim}")
        floor.draw_evidence(axes, site, heat, model.grid)
        trail = fixes[max(index - TRAIL_FRAMES, 0) : index + 1]
        _draw_track(axes, site, trail, model.period * kept.stride)
        for person in fix.people:
            axes.add_patch(Circle((person.x, person.y), person.radius, color=style.BLUE, alpha=0.2))
            axes.plot(person.x, person.y, "o", color=style.BLUE, mec="white", markersize=11)
        floor.draw_nodes(axes, site, fix.dead, fix.suspect)
        moving = [artist for artist in axes.get_children() if artist not in scenery]
        canvas.restore_region(backdrop)  # type: ignore[no-untyped-call]
        for artist in sorted([*moving, *markings, caption], key=Artist.get_zorder):
            axes.draw_artist(artist)
        pixels = np.asarray(canvas.buffer_rgba())[..., :3]  # type: ignore[no-untyped-call]
        yield Image.fromarray(pixels).quantize(palette=palette, dither=Image.Dither.NONE)
        for artist in moving:
            artist.remove()


def _palette() -> Image.Image:
    """One set of colours for every frame, or the floor would flicker between near shades."""
    inks = style.INK, style.MUTED, style.BLUE, style.RED, style.GREEN, style.SKY
    floors = style.EVIDENCE(np.linspace(0, 1, 40))[:, :3]
    tints = [np.linspace(to_rgb(ink), to_rgb(style.PAPER), 16, endpoint=False) for ink in inks]
    under_person = 0.8 * floors + 0.2 * np.array(to_rgb(style.BLUE))
    colours = np.vstack([(1, 1, 1), floors, under_person, *tints])
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.rint(255 * colours).astype(np.uint8).tobytes())
    return palette


def _require_frames(count: int, path: Path) -> None:
    if not count:
        raise InputError(f"{path}: there are no frames to plot")


def _draw_track(axes: Axes, site: Site, fixes: Sequence[Fix], interval: float) -> None:
    """Every position, joined to the nearest one of the fix before unless far, late or cut off."""
    points = [(p.x, p.y, order) for order, fix in enumerate(fixes) for p in fix.people]
    if not points:
        return
    strides = []
    for before, after in pairwise(fixes):
        if before.people and after.time - before.time <= 4 * interval:
            for person in after.people:
                here = (person.x, person.y)
                length, there = min((dist(here, (p.x, p.y)), (p.x, p.y)) for p in before.people)
                if length * site.metres_per_unit <= LONGEST_STRIDE:
                    strides.append((there, here))
    ends = np.array(strides, float).reshape(-1, 2, 2)
    walled = site.floor.walls_between(*ends.swapaxes(0, 1) * site.metres_per_unit) > 0
    axes.add_collection(
        LineCollection(list(ends[~walled]), color=style.BLUE, lw=1, alpha=0.5), autolim=False
    )
    x, y, order = zip(*points, strict=True)
    axes.scatter(x, y, 13, order, cmap=EARLY_TO_LATE, linewidths=0, zorder=2)


def _draw_timeline(
    state: Axes, health: Axes, site: Site, timeline: Timeline, period: float
) -> None:
    edges = np.append(timeline.starts, timeline.end + period) - timeline.starts[0]
    unit, seconds = ("min", 60) if edges[-1] > 1200 else ("s", 1)
    edges = edges / seconds
    # A slice shows a person or a blind moment however brief: that is what one looks for.
    occupied, _, unknown = timeline.states > 0
    shown = np.select([occupied, unknown], [0, 2], 1)
    colours = np.array([to_rgb(colour) for colour in STATE_COLOURS])
    state.pcolormesh(edges, [0, 1], colours[shown][None], rasterized=True)
    state.set(title="State", xticks=[], yticks=[])
    names = [Patch(color=c, label=name) for c, name in zip(STATE_COLOURS, STATES, strict=True)]
    state.legend(
        handles=names, ncols=3, loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0,
        handlelength=1, columnspacing=1,
    )  # fmt: skip

    rows = np.arange(len(site.ids))
    health.hlines(rows[site.enabled], 0, edges[-1], color=style.GREEN, lw=0.8, alpha=0.5, zorder=1)
    for name, counts, hatch in zip(("dead", "suspect"), timeline.health, ("", "////"), strict=True):
        for row, marked in enumerate(counts > 0):
            runs = edges[np.flatnonzero(np.diff(marked, prepend=False, append=False))]
            health.broken_barh(
                [(start, end - start) for start, end in runs.reshape(-1, 2)], (row - 0.35, 0.7),
                facecolor=floor.NODE_MARKS[name]["color"], hatch=hatch, edgecolor="white", lw=0,
            )  # fmt: skip
    health.set_yticks(rows, floor.node_labels(site), size=min(8, 260 / len(rows)))
    health.set(xlim=(0, edges[-1]), ylim=(len(rows) - 0.4, -0.6), xlabel=f"time ({unit})")
    health.set_title("Node health: dead is solid, suspect is hatched")
    health.grid(False)


def _add_legend(figure: Figure, site: Site, columns: int, track: str) -> None:
    handles = [
        Line2D([], [], marker="o", color=style.BLUE, lw=1, label=track),
        Patch(color=style.EVIDENCE(0.8), label="evidence"),
        *floor.node_legend(),
        *floor.node_legend(() if site.enabled.all() else ["switched-off"]),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=columns)
