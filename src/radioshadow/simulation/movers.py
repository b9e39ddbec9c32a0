"""What is no visitor, but disturbs the links: pets, machines, and people beyond the wall."""

import numpy as np

from radioshadow.data.labels import Labels, Point, Span
from radioshadow.simulation import bodies, walks
from radioshadow.simulation.radio import Room
from radioshadow.simulation.routes import round_about, route_length
from radioshadow.simulation.walks import Mover

PET_SPEED, VACUUM_SPEED, PASSING_SPEED = 0.6, 0.3, 1.2
"""Metres a second."""
NAP_SECONDS = 60.0
"""How long a pet rests on average."""


def pet(room: Room, seconds: float, start: float = 0.0, body: bodies.Body = bodies.CAT) -> Mover:
    """An animal that is there throughout, and rests between its rounds."""
    route = walks.stroll(room, seconds, start, PET_SPEED, lambda: room.rng.exponential(NAP_SECONDS))
    return Mover(route, body)


def vacuum(room: Room, seconds: float, start: float = 0.0) -> Mover:
    """A robot that crosses the floor without a pause."""
    return Mover(walks.stroll(room, seconds, start, VACUUM_SPEED, lambda: 0.0), bodies.VACUUM)


def fan(place: Point, seconds: float, start: float = 0.0) -> Mover:
    """A fan that runs at a place, in metres."""
    return Mover(Labels((Span(start, start + seconds, place),)), bodies.FAN)


def passer_by(room: Room, seconds: float, start: float = 0.0, gap: float = 0.6) -> Mover:
    """Someone who walks round and round the outside, `gap` metres from the outline."""
    lap = round_about(room.site.floor.outline, gap)
    laps = np.tile(lap, (int(seconds * PASSING_SPEED / route_length(lap)) + 1, 1))
    return Mover(walks.until(walks.follow(laps, start, PASSING_SPEED), start + seconds))
