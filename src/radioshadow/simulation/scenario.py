"""A whole experiment in a simulated room: a survey, and some time later a test."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from radioshadow.data.labels import Labels, Point
from radioshadow.data.site import Site, Zone
from radioshadow.simulation import bodies, movers, walks
from radioshadow.simulation.bodies import Nuisance
from radioshadow.simulation.changes import Change, Door, Drift
from radioshadow.simulation.layouts import floor_spots
from radioshadow.simulation.radio import Room
from radioshadow.simulation.walks import Mover

EMPTY_FRAMES = 60
PAUSE = 60.0
"""Seconds between the survey and the test."""
FAN_ZONE = 0.5
"""Metres from a fan to the sides of the zone that is ignored for it."""


@dataclass(frozen=True)
class Scenario:
    room: Room
    site: Site
    """The room's, as an owner with these nuisances would write it."""
    survey: Labels
    people: list[Labels]
    """Where each person is during the test."""
    movers: list[Mover]
    """All that moves during the test, the people first."""


def plan(
    room: Room,
    frames_per_spot: int,
    frames: int,
    people: int = 1,
    standing: bool = False,
    drift: bool = False,
    door: bool = False,
    crawling: bool = False,
    nuisances: Collection[Nuisance] = (),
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

    site, seconds = room.site, last.end - start
    moving = [Mover(each, bodies.CRAWLING if crawling else bodies.PERSON) for each in everyone]
    for name, body in ((Nuisance.CAT, bodies.CAT), (Nuisance.DOG, bodies.DOG)):
        if name in nuisances:
            moving.append(movers.pet(room, seconds, start, body))
            site = site.model_copy(update={"pets": True})
    if Nuisance.VACUUM in nuisances:
        moving.append(movers.vacuum(room, seconds, start))
    if Nuisance.PASSER_BY in nuisances:
        moving.append(movers.passer_by(room, seconds, start))
    if Nuisance.FAN in nuisances:
        site, place = _with_fan(site, room.rng)
        moving.append(movers.fan(place, seconds, start))
    return Scenario(room, site, survey, everyone, moving)


def _with_fan(site: Site, rng: np.random.Generator) -> tuple[Site, Point]:
    """A fan stands in the site's first ignored zone. One is added if there is none."""
    if not any(zone.ignore for zone in site.zones):
        square = FAN_ZONE * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        corners = ((rng.choice(floor_spots(site)) + square) / site.metres_per_unit).round(2)
        added = Zone(name="simulated fan", polygon=corners.tolist(), ignore=True)
        site = site.model_copy(update={"zones": (*site.zones, added)})
    ignored = next(zone for zone in site.zones if zone.ignore)
    x, y = (np.mean(ignored.polygon, axis=0) * site.metres_per_unit).tolist()
    return site, (x, y)
