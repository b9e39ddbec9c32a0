"""People moving about a simulated room, recorded together with the truth."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.frames import Frame, Recording
from radioshadow.labels import Labels, Point, Span
from radioshadow.simulation.layouts import CELL, floor_spots
from radioshadow.simulation.radio import Room
from radioshadow.site import Site

SPEED = 0.5
"""A stroll, in metres a second."""


class Capture(NamedTuple):
    site: Site
    recording: Recording
    labels: Labels


def empty(room: Room, frames: int = 100, start: float = 0.0) -> Capture:
    """Nobody there."""
    return record(room, visits(room, [(None, frames)], start))


def stand(room: Room, spots: Sequence[Point] | Floats, frames: int, start: float = 0.0) -> Capture:
    """One person at each spot in turn, for so many frames."""
    return record(room, visits(room, [((x, y), frames) for x, y in spots], start))


def survey(
    room: Room, frames: int = 25, empty_frames: int = 100, spacing: float = CELL, start: float = 0.0
) -> Capture:
    """The empty area, then one person at each spot of a grid: all that `train` needs."""
    stays = [((x, y), frames) for x, y in floor_spots(room.site, spacing).tolist()]
    return record(room, visits(room, [(None, empty_frames), *stays], start))


def walk(room: Room, seconds: float = 60.0, people: int = 1, start: float = 0.0) -> Capture:
    """People stroll between the grid's spots and pause at some. The labels follow the first."""
    return record(room, *(stroll(room, seconds, start) for _ in range(people)))


def visits(room: Room, stays: Sequence[tuple[Point | None, int]], start: float = 0.0) -> Labels:
    """Labels for being at each place (None: away) for a number of frames."""
    spans = []
    for place, frames in stays:
        end = start + frames * room.period
        if frames:
            spans.append(Span(round(start, 3), round(end - 0.001, 3), place))
        start = end
    return Labels(tuple(spans))


def stroll(room: Room, seconds: float, start: float = 0.0) -> Labels:
    """A random route at walking pace, as labels."""
    spots = floor_spots(room.site)
    times, places = [start], [spots[room.rng.integers(len(spots))]]
    while times[-1] < start + seconds:
        pauses = room.rng.random() < 0.35
        there = places[-1] if pauses else spots[room.rng.integers(len(spots))]
        needs = float(np.hypot(*(there - places[-1]))) / SPEED or 8 * room.period
        takes = min(needs, start + seconds - times[-1])
        places.append(places[-1] + (there - places[-1]) * takes / needs)
        times.append(times[-1] + takes if takes == needs else start + seconds)
    points = [(x, y) for x, y in np.round(places, 4).tolist()]
    legs = zip(pairwise(np.round(times, 3).tolist()), pairwise(points), strict=True)
    return Labels(tuple(Span(t0, t1, a, None if a == b else b) for (t0, t1), (a, b) in legs))


def record(room: Room, *people: Labels) -> Capture:
    """Sample the room while each person follows their labels. The capture holds the first's."""
    spans = [span for person in people for span in person.spans]
    first, last = min(span.start for span in spans), max(span.end for span in spans)
    times = np.round(np.arange(first, last - 1e-6, room.period), 3)
    size = len(room.site.nodes)
    rss = np.empty((len(times), len(room.channels), size, size), np.float32)
    # Nodes that are out of step each see the people a little further along.
    for offset in np.unique(room.report_offsets):
        reporters = room.report_offsets == offset
        moments = np.minimum(times + offset, last)
        places = np.stack([person.at(moments)[1] for person in people], axis=1)
        for frame, moment, bodies in zip(rss, moments, places, strict=True):
            frame[:, reporters] = room.sample(bodies[~np.isnan(bodies[:, 0])], moment)[:, reporters]
    return Capture(room.site, Recording(times, rss, room.channels), people[0])


def as_reported(room: Room, recording: Recording) -> Iterator[Frame]:
    """The recording as the nodes would send it: each one's rows at its own moment."""
    for frame in recording:
        for offset in np.unique(room.report_offsets):
            reporters = (room.report_offsets == offset)[:, None]
            yield Frame(
                round(frame.time + float(offset), 3), np.where(reporters, frame.rss, np.nan)
            )
