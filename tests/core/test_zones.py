"""The state of each zone, and what moves without being a visitor."""

import numpy as np
import pytest
from core_samples import (
    DOOR,
    MIDDLE,
    WITH_ALCOVE,
    WITH_DOOR,
    Home,
    box,
    miss,
    share,
    square,
    states,
)

from radioshadow.simulation import bodies, layouts, movers, walks

FAN = (3.6, 3.4)
FAN_ZONE = box("fan", 2.9, 2.7, 4.3, 4.1, ignore=True)
TALL_DOG = bodies.DOG._replace(height=1.0)


def zone_share(fixes, name, state):
    return np.mean([fix.zones[name] == state for fix in fixes])


def test_someone_in_a_bed_is_in_its_bedroom_too_and_nowhere_else():
    zones = [
        box("bedroom", 0, 0, 3.3, 5),
        box("bed", 1.5, 1.8, 3.1, 3.4),
        box("desk", 3.8, 1, 5, 4),
    ]
    home = Home(square(zones=zones))
    assert set(home.stay(None, 10)[-1].zones.values()) == {"empty"}
    home.walk(DOOR, MIDDLE)
    fix = home.stay(MIDDLE, 5)[-1]
    assert fix.zones == {"bedroom": "occupied", "bed": "occupied", "desk": "empty"}
    assert [person.zone for person in fix.people] == ["bed"]


def test_a_zone_that_no_link_watches_is_never_empty():
    zones = [box("room", 1, 1, 4, 4), box("alcove", 8.5, 0, 11, 5)]
    fixes = Home(square(zones=zones, **WITH_ALCOVE, **WITH_DOOR)).stay(None, 60)
    assert zone_share(fixes, "alcove", "unknown") == 1 and fixes[-1].zones["room"] == "empty"


def test_two_people_in_two_rooms_occupy_both():
    home = Home(layouts.flat(24))
    rounds = [(7, 1.2), (8.6, 1.5), (8.4, 3.4), (7, 3.2)], [(1.2, 6.2), (3.4, 6.3), (3.2, 7.8)]
    routes = [walks.until(walks.follow(np.array(it * 9, float)), 60) for it in rounds]
    fixes = home.watch(*routes)[20:]
    for room in "kitchen", "bedroom":
        assert zone_share(fixes, room, "occupied") > 0.7 and zone_share(fixes, room, "empty") < 0.05


def test_a_fan_in_an_ignored_zone_is_nobody_and_hides_nobody():
    fan = movers.fan(FAN, 60)._replace(body=bodies.FAN._replace(echo=1.0))
    assert share(Home().watch(fan), "occupied") > 0.5
    home = Home(square(zones=[FAN_ZONE]))
    fixes = home.watch(fan)
    assert "occupied" not in states(fixes) and share(fixes[60:], "empty") > 0.9
    visit = walks.itinerary(home.room, [(DOOR, 0), ((1.6, 1.9), 60)])
    assert miss(home.watch(visit, fan)[100], (1.6, 1.9)) < 0.75


def test_a_person_is_followed_into_an_ignored_zone_but_none_starts_there():
    home = Home(square(zones=[FAN_ZONE]))
    assert "occupied" not in states(home.stay(FAN, 20))
    home.stay(None, 5)
    home.walk(DOOR, (4, 1), (1, 1), (1, 4), MIDDLE, FAN)
    fixes = home.stay(FAN, 60)
    assert "empty" not in states(fixes) and zone_share(fixes, "fan", "occupied") > 0.9


def test_a_passer_by_whom_the_links_feel_outside_the_outline_is_no_visitor():
    to_and_fro = [(0.3, 4.6), (4.7, 4.6)] * 3
    assert share(Home(square(**WITH_DOOR)).walk(*to_and_fro), "occupied") > 0.5
    home = Home(square(outline=[(0, 0), (5, 0), (5, 4.1), (0, 4.1)], **WITH_DOOR))
    assert share(home.walk(*to_and_fro), "occupied") < 0.02


@pytest.mark.parametrize("setting", ["pets", "vacuum_running"])
def test_a_small_mover_is_no_person_if_one_is_expected_but_a_person_still_is(setting):
    def alarms(expected):
        home = Home(square(pets=expected and setting == "pets"))
        home.pipeline.vacuum_running = expected and setting == "vacuum_running"
        fixes = home.watch(walks.Mover(walks.stroll(home.room, 60), TALL_DOG))
        return share(fixes, "occupied"), share(home.walk(DOOR, (4, 1), (4, 4), MIDDLE), "occupied")

    (by_dog, by_person), (unexpected, _) = alarms(True), alarms(False)
    assert by_dog < 0.05 < unexpected and by_person > 0.6
