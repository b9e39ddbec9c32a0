"""People moving about a simulated room, recorded together with the truth."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.frames import Frame, Recording
from radioshadow.data.labels import Labels, Point, Span
from radioshadow.data.site import Site
from radioshadow.simulation.bodies import PERSON, Body
from radioshadow.simulation.layouts import CELL, floor_spots
from radioshadow.simulation.radio import Room
from radioshadow.simulation.routes import route_length

SPEED = 0.5
"""A stroll, in metres a second."""
FRAMES_AT_ONCE = 20_000


class Mover(NamedTuple):
    """Something that follows labels. Bare labels stand for a person on foot."""

    labels: Labels
    body: Body = PERSON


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
            return (come_and_go if room.site.exits else stroll)(room, leave - enter - 0.001, enter)
        places = spots[person:] + spots[:person]
        return visits(room, list(zip(places, shares, strict=True)), enter)

    if not people:
        return [visits(room, [(None, total)], start)]
    return [Labels(before.spans + middle(n).spans + after.spans) for n in range(people)]


def stroll(
    room: Room,
    seconds: float,
    start: float = 0.0,
    speed: float = SPEED,
    pause: Callable[[], float] | None = None,
) -> Labels:
    """A random route round the walls, as labels. `pause` draws the seconds of each stop."""
    spots = floor_spots(room.site)
    times, places = [start], [spots[room.rng.integers(len(spots))]]
    while times[-1] < start + seconds:
        pauses = room.rng.random() < 0.35
        there = places[-1] if pauses else spots[room.rng.integers(len(spots))]
        if (there != places[-1]).any():
            _walk_on(times, places, room.routes.between(places[-1], there), speed)
        elif rest := (pause() if pause else 8 * room.period) or room.period * (len(spots) == 1):
            times.append(times[-1] + rest)
            places.append(there)
    return until(_legs(np.array(times), np.array(places)), start + seconds)


def itinerary(
    room: Room, stops: Sequence[tuple[Point, float]], start: float = 0.0, speed: float = SPEED
) -> Labels:
    """Labels for staying at each place for so many seconds, and walking round the walls between."""
    times, places = [start], [np.array(stops[0][0], float)]
    for place, seconds in stops:
        _walk_on(times, places, room.routes.between(places[-1], np.array(place, float)), speed)
        times.append(times[-1] + seconds)
        places.append(places[-1])
    return _legs(np.array(times), np.array(places))


def come_and_go(room: Room, seconds: float, start: float = 0.0, speed: float = SPEED) -> Labels:
    """Labels for coming in by an exit, strolling about, and leaving by an exit in good time."""
    exits, spots = room.site.floor.exits, floor_spots(room.site)

    def way_out(place: Floats) -> Floats:
        return min((room.routes.between(place, door) for door in exits), key=route_length)

    times, places, end = [start], [room.rng.choice(exits)], start + seconds
    while True:
        route = room.routes.between(places[-1], room.rng.choice(spots))
        rest = 8 * room.period * (room.rng.random() < 0.35 or not route_length(route))
        if (
            times[-1] + rest + (route_length(route) + route_length(way_out(route[-1]))) / speed
            > end
        ):
            break
        _walk_on(times, places, route, speed)
        times.append(times[-1] + rest)
        places.append(places[-1])
    if len(times) == 1:  # There is only time to go part of the way, and turn back.
        inward = until(follow(route, start, speed), start + seconds / 2).spans[-1]
        turn = np.array(inward.destination or inward.position)
        _walk_on(times, places, room.routes.between(places[-1], turn), speed)
    route = way_out(places[-1])
    times.append(max(end - route_length(route) / speed, times[-1]))
    places.append(places[-1])
    _walk_on(times, places, route, speed)
    return until(_legs(np.array(times), np.array(places)), end)


def follow(corners: Floats, start: float = 0.0, speed: float = SPEED) -> Labels:
    """A given route `[corner, 2]` at walking pace, as labels."""
    times, places = [start], [corners[0]]
    _walk_on(times, places, corners, speed)
    return _legs(np.array(times), np.array(places))


def until(labels: Labels, end: float) -> Labels:
    """The same labels, cut off at a time."""
    end = round(end, 3)
    *kept, last = [span for span in labels.spans if span.start < end] or labels.spans[:1]
    if last.end > end:
        x, y = Labels((last,)).at(np.array([end]))[1][0].round(4).tolist()
        last = Span(last.start, end, last.position, last.destination and (x, y))
    return Labels((*kept, last))


def _walk_on(times: list[float], places: list[Floats], route: Floats, speed: float) -> None:
    for here, there in pairwise(route):
        times.append(times[-1] + float(np.hypot(*(there - here))) / speed)
        places.append(there)


def _legs(times: Floats, places: Floats) -> Labels:
    points = [(x, y) for x, y in np.round(places, 4).tolist()]
    legs = zip(pairwise(np.round(times, 3).tolist()), pairwise(points), strict=True)
    spans = (Span(t0, t1, a, None if a == b else b) for (t0, t1), (a, b) in legs)
    return Labels(tuple(span for span in spans if span.end > span.start))


def record(room: Room, *movers: Labels | Mover) -> Capture:
    """Sample the room while each mover follows its labels. The capture holds the first's."""
    frames = list(sweeps(room, *movers))
    times, rss = np.array([f.time for f in frames]), np.stack([f.rss for f in frames])
    return Capture(room.site, Recording(times, rss, room.channels), _mover(movers[0]).labels)


def sweeps(room: Room, *movers: Labels | Mover) -> Iterator[Frame]:
    """One frame a period, from the first label to the last."""
    tracks, bodies = zip(*map(_mover, movers), strict=True)
    spans = [span for track in tracks for span in track.spans]
    first, last = min(span.start for span in spans), max(span.end for span in spans)
    every_time = np.round(np.arange(first, last - 1e-6, room.period), 3)
    # Nodes that are out of step each see the movers a little further along.
    offsets = room.report_offsets if room.report_offsets.any() else np.zeros(1)
    for times in np.array_split(every_time, len(every_time) // FRAMES_AT_ONCE + 1):
        moments = np.minimum(times[:, None] + offsets, last)
        places = np.stack([track.at(moments.ravel())[1] for track in tracks], axis=1)
        scenes = places.reshape(*moments.shape, len(tracks), 2)
        presence = ~np.isnan(scenes[..., 0]).all(axis=1)
        for time, scene, present in zip(times.tolist(), scenes, presence, strict=True):
            yield Frame(time, room.sample(scene[:, present], time, list(compress(bodies, present))))


def _mover(given: Labels | Mover) -> Mover:
    return given if isinstance(given, Mover) else Mover(given)


def as_reported(room: Room, frames: Iterable[Frame]) -> Iterator[Frame]:
    """The frames as the nodes would send them: each node's rows at its own moment."""
    for frame in frames:
        for offset in np.unique(room.report_offsets).tolist():
            rss = np.where((room.report_offsets == offset)[:, None], frame.rss, np.nan)
            if not np.isnan(rss).all():
                yield Frame(round(frame.time + offset, 3), rss)
