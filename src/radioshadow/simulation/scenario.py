"""A whole experiment in a simulated room: a survey, and some time later a test."""

from dataclasses import dataclass

from radioshadow.data.labels import Labels
from radioshadow.simulation import walks
from radioshadow.simulation.changes import Change, Door, Drift
from radioshadow.simulation.radio import Room

EMPTY_FRAMES = 60
PAUSE = 60.0
"""Seconds between the survey and the test."""


@dataclass(frozen=True)
class Scenario:
    room: Room
    survey: Labels
    people: list[Labels]
    """Where each person is during the test."""


def plan(
    room: Room,
    frames_per_spot: int,
    frames: int,
    people: int = 1,
    standing: bool = False,
    drift: bool = False,
    door: bool = False,
) -> Scenario:
    """Any drift begins with the test, and the door moves as the people leave. Both join `room`."""
    survey = walks.tour(room, frames_per_spot, EMPTY_FRAMES)
    start = round(survey.spans[-1].end + PAUSE)
    everyone = walks.call_in(room, frames * room.period, people, standing, start)
    size, seed = len(room.site.nodes), int(room.rng.integers(2**31))
    last = everyone[0].spans[-1]
    moves = last.start if people else (last.start + last.end) / 2
    changes: list[Change] = [Drift(size, start=start, seed=seed)] if drift else []
    changes += [Door(size, moves, seed=seed)] if door else []
    room.changes += tuple(changes)
    return Scenario(room, survey, everyone)
