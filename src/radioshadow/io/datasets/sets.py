"""The public captures in memory. `folder` holds the originals in span/, basement/ and xandem/."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Literal

import numpy as np

from radioshadow.data.frames import Recording, join
from radioshadow.data.labels import Labels, Point, Span
from radioshadow.data.site import METRES_PER_UNIT, Node, Site
from radioshadow.errors import InputError
from radioshadow.io.recordings import read_recording

FOOT = METRES_PER_UNIT["ft"]
SPAN_TRAINING_SWEEPS = 25
SPAN_EMPTY_TRAINING_SWEEPS = 100
WALK_BEGINS = 56.0
LEG_SECONDS = 8.0
EMPTY_BEFORE, EMPTY_AFTER = 40.0, 392.0
XANDEM_TRAINING_SECONDS = 80.0


@dataclass(frozen=True)
class Labelled:
    recording: Recording
    labels: Labels


@dataclass(frozen=True)
class SpanSplit:
    site: Site
    train: Labelled
    test: Labelled


@dataclass(frozen=True)
class Basement:
    """One walk. Each set of labels also holds empty spans: `outbound` before it, `back` after."""

    site: Site
    recording: Recording
    labels: Labels
    outbound: Labels
    """Each leg the first time it is walked."""
    back: Labels
    """Each leg walked the other way."""


@dataclass(frozen=True)
class EmptyArea:
    site: Site
    recording: Recording
    labels: Labels
    """The first 80 s, as empty; so is the rest, which is left to test on."""


def span_site() -> Site:
    corners = (
        [(0, y) for y in range(0, 22, 3)]
        + [(x, 21) for x in range(3, 22, 3)]
        + [(21, y) for y in range(18, -1, -3)]
        + [(x, 0) for x in (18, 15, 12, 9, 6, 2)]
    )
    return _site("span", "ft", corners, first_id=0)


def span_split(folder: Path) -> SpanSplit:
    """One person standing at each position, and nobody: early sweeps train, later ones test."""
    site = span_site()
    standing = sorted(Path(folder, "span").glob("s-*-*.csv"))
    train, test = [], []
    for path in [Path(folder, "span", "empty.csv"), *standing]:
        recording = read_recording(path, site, "span")
        position = _feet(*path.stem.split("-")[1:]) if path in standing else None
        cut = SPAN_TRAINING_SWEEPS if position else SPAN_EMPTY_TRAINING_SWEEPS
        train.append((recording[:cut], position))
        test.append((recording[cut:], position))
    return SpanSplit(site, _labelled(train), _labelled(test))


def span_pairs(folder: Path) -> list[tuple[Recording, tuple[Point, Point]]]:
    """The captures of two people standing still, each with both positions in metres."""
    pairs = []
    for path in sorted(Path(folder, "span").glob("one-*-two-*.csv")):
        _, x, y, _, other_x, other_y = path.stem.split("-")
        recording = read_recording(path, span_site(), "span")
        pairs.append((recording, (_feet(x, y), _feet(other_x, other_y))))
    return pairs


def basement(folder: Path) -> Basement:
    files = Path(folder, "basement")
    site = _site("basement", "m", np.loadtxt(files / "sensor_coords_basement_m.txt"), first_id=0)
    recording = read_recording(files / "basement_listenx_out_1.txt", site, "listenx")
    pivots = [(x, y) for x, y in np.loadtxt(files / "pivot_coords_basement_m.txt").tolist()]
    path = np.loadtxt(files / "path_basement_1_f.txt", dtype=int).tolist()
    outbound = [Span(0.0, EMPTY_BEFORE)]
    back = [Span(EMPTY_AFTER, float(recording.times[-1]))]
    legs = list(pairwise(path))
    for number, (here, there) in enumerate(legs):
        start = WALK_BEGINS + number * LEG_SECONDS
        leg = Span(start, start + LEG_SECONDS, pivots[here], pivots[there])
        (back if (there, here) in legs[:number] else outbound).append(leg)
    return Basement(site, recording, _sorted(outbound + back), _sorted(outbound), _sorted(back))


def xandem(folder: Path) -> EmptyArea:
    path = Path(folder, "xandem", "empty_area.txt")
    with path.open(encoding="utf-8") as log:
        chatter = "".join(islice(log, 30)).split("update_grid()")
    if len(chatter) < 3:
        raise InputError(f"{path}: the node coordinates are missing from the top of the log")
    coordinates = np.loadtxt(chatter[2].splitlines()[:10], usecols=(0, 1))
    site = _site("xandem", "ft", coordinates, first_id=1)
    recording = read_recording(path, site, "xandem")
    start = float(recording.times[0])
    return EmptyArea(site, recording, Labels((Span(start, start + XANDEM_TRAINING_SECONDS),)))


def _site(
    name: str, units: Literal["m", "ft"], places: Iterable[Iterable[float]], first_id: int
) -> Site:
    nodes = (Node(id=str(n), x=x, y=y) for n, (x, y) in enumerate(places, first_id))
    return Site(name=name, units=units, nodes=tuple(nodes))


def _feet(x: str, y: str) -> Point:
    return float(x) * FOOT, float(y) * FOOT


def _labelled(parts: list[tuple[Recording, Point | None]]) -> Labelled:
    spans = [Span(float(r.times[0]), float(r.times[-1]), where) for r, where in parts if len(r)]
    return Labelled(join([recording for recording, _ in parts]), _sorted(spans))


def _sorted(spans: list[Span]) -> Labels:
    return Labels(tuple(sorted(spans, key=lambda span: span.start)))
