"""People moving about a simulated room, recorded together with the truth."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.frames import Frame, Recording
from radioshadow.data.labels import Labels, Point, Span
from radioshadow.data.site import Site
from radioshadow.simulation.layouts import CELL, floor_spots
from radioshadow.simulation.radio import Room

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
    return record(room, tour(room, frames, empty_frames, spacing, start))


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


def tour(
    room: Room, frames: int, empty_frames: int, spacing: float = CELL, start: float = 0.0
) -> Labels:
    """Labels for a survey."""
    stays = [((x, y), frames) for x, y in floor_spots(room.site, spacing).tolist()]
    return visits(room, [(None, empty_frames), *stays], start)


def call_in(room: Room, seconds: float, people: int, standing: bool, start: float) -> list[Labels]:
    """Each person's labels for a spell in the room, which is empty for a tenth at either end."""
    total = max(round(seconds / room.period), 3)
    away = max(total // 10, 1)
    present = total - 2 * away
    enter, leave = start + away * room.period, start + (away + present) * room.period
    before, after = visits(room, [(None, away)], start), visits(room, [(None, away)], leave)
    spots = [(x, y) for x, y in room.rng.permutation(floor_spots(room.site)).tolist()]
    shares = [len(part) for part in np.array_split(np.arange(present), len(spots))]

    def middle(person: int) -> Labels:
        if not standing:
            return stroll(room, leave - enter - 0.001, enter)
        places = spots[person:] + spots[:person]
        return visits(room, list(zip(places, shares, strict=True)), enter)

    if not people:
        return [visits(room, [(None, total)], start)]
    return [Labels(before.spans + middle(n).spans + after.spans) for n in range(people)]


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
    return _legs(np.array(times), np.array(places))


def follow(corners: Floats, start: float = 0.0) -> Labels:
    """A given route `[corner, 2]` at walking pace, as labels."""
    walked = np.cumsum(np.hypot(*np.diff(corners, axis=0, prepend=corners[:1]).T))
    return _legs(start + walked / SPEED, corners)


def _legs(times: Floats, places: Floats) -> Labels:
    points = [(x, y) for x, y in np.round(places, 4).tolist()]
    legs = zip(pairwise(np.round(times, 3).tolist()), pairwise(points), strict=True)
    return Labels(tuple(Span(t0, t1, a, None if a == b else b) for (t0, t1), (a, b) in legs))


def record(room: Room, *people: Labels) -> Capture:
    """Sample the room while each person follows their labels. The capture holds the first's."""
    frames = list(sweeps(room, *people))
    times, rss = np.array([f.time for f in frames]), np.stack([f.rss for f in frames])
    return Capture(room.site, Recording(times, rss, room.channels), people[0])


def sweeps(room: Room, *people: Labels) -> Iterator[Frame]:
    """One frame a period, from the first label to the last."""
    spans = [span for person in people for span in person.spans]
    first, last = min(span.start for span in spans), max(span.end for span in spans)
    times = np.round(np.arange(first, last - 1e-6, room.period), 3)
    # Nodes that are out of step each see the people a little further along.
    offsets, turn = np.unique(room.report_offsets, return_inverse=True)
    moments = np.minimum(times[:, None] + offsets, last)
    places = np.stack([person.at(moments.ravel())[1] for person in people], axis=1)
    for time, scenes in zip(times.tolist(), places.reshape(*moments.shape, -1, 2), strict=True):
        views = np.stack([room.sample(seen[~np.isnan(seen[:, 0])], time) for seen in scenes])
        yield Frame(time, views[turn, :, np.arange(len(turn))].transpose(1, 0, 2).copy())


def as_reported(room: Room, frames: Iterable[Frame]) -> Iterator[Frame]:
    """The frames as the nodes would send them: each node's rows at its own moment."""
    for frame in frames:
        for offset in np.unique(room.report_offsets).tolist():
            rss = np.where((room.report_offsets == offset)[:, None], frame.rss, np.nan)
            if not np.isnan(rss).all():
                yield Frame(round(frame.time + offset, 3), rss)
