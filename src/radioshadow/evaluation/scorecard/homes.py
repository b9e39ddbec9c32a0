"""The figures for whole homes. No capture has walls or pets, so all of these are simulated."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from radioshadow.data.fix import State
from radioshadow.data.labels import Labels
from radioshadow.evaluation.scorecard.captures import Captures
from radioshadow.evaluation.scorecard.figure import Figure, share
from radioshadow.model.trained import Model
from radioshadow.pipeline import locate
from radioshadow.simulation import bodies, layouts, movers, walks
from radioshadow.simulation.environments import HOME
from radioshadow.simulation.radio import Room
from radioshadow.training import train

FLATS, VISITS = 4, 6
STAY_SECONDS, SETTLING_FRAMES = 40.0, 20
PET_SECONDS, ARRIVAL, IN_TIME = 900.0, 10.0, 5.0


def flats(captures: Captures) -> Iterator[Figure]:
    seeds = range(FLATS * captures.seed, FLATS * (captures.seed + 1))
    for how, pause in ("moving about", 5.0), ("motionless from the start", STAY_SECONDS):
        states = [pair for seed in seeds for pair in _two_rooms(*_flat(seed, False), pause)]
        both = [pair == ["occupied"] * 2 for pair in states]
        yield share(f"two people {how}: both rooms `occupied`", both, "≥", 80)
        yield share(f"two people {how}: either `empty`", ["empty" in it for it in states], "≤", 1)

    homes = [_flat(seed, True) for seed in seeds]
    for name, body in ("cat", bodies.CAT), ("dog", bodies.DOG):
        alarms = [
            fix.state == "occupied"
            for room, model in homes
            for fix in locate(model, walks.sweeps(room, movers.pet(room, PET_SECONDS, body=body)))
        ]
        yield share(f"with `pets`, an hour of a {name} alone: `occupied`", alarms, "≤", 0)
    for name, body, target in ("walks", bodies.PERSON, 99), ("crawls", bodies.CRAWLING, None):
        noticed = [_noticed(*home, body) for home in homes for _ in range(VISITS)]
        yield share(f"with `pets`, someone {name} in: `occupied` within 5 s", noticed, "≥", target)


def _flat(seed: int, pets: bool) -> tuple[Room, Model]:
    room = Room(layouts.flat(seed=seed).model_copy(update={"pets": pets}), HOME, seed=seed)
    site, recording, labels = walks.empty(room, 120)
    return room, train(site, recording, labels)


def _two_rooms(room: Room, model: Model, pause: float) -> Iterator[list[State]]:
    """The states of two rooms, each with someone who goes from spot to spot, pausing so long."""
    site, spots = room.site, layouts.floor_spots(room.site)

    def route(name: str) -> Labels:
        own = room.rng.choice([spot for spot in spots if site.zone_at(*spot) == name], 12)
        stops = [((x, y), pause) for x, y in own]
        return walks.until(walks.itinerary(room, stops), STAY_SECONDS)

    for names in combinations((zone.name for zone in site.zones), 2):
        fixes = list(locate(model, walks.sweeps(room, *map(route, names))))
        yield from ([fix.zones[name] for name in names] for fix in fixes[SETTLING_FRAMES:])


def _noticed(room: Room, model: Model, body: bodies.Body) -> bool:
    visitor = walks.Mover(walks.come_and_go(room, 30, ARRIVAL), body)
    fixes = locate(model, walks.sweeps(room, movers.pet(room, ARRIVAL + IN_TIME), visitor))
    first = next((fix.time for fix in fixes if fix.state == "occupied"), np.inf)
    return ARRIVAL <= first <= ARRIVAL + IN_TIME
