"""Each care rule against hand-made fixes."""

import pytest
from care.month import month
from care.parts import BATH, BED, BEDROOM, BEDSIDE, DOOR, HALL, HOME, KITCHEN, Cared, local
from pydantic import ValidationError

from radioshadow.errors import InputError
from radioshadow.service.care.rules import Rule, Settings
from radioshadow.service.history.local_time import LocalTime

STILL = {"minutes": 20, "zones": ("bedroom",)}
NIGHT = {"minutes": 20, "zones": ("bed",), "start": "22:00", "end": "05:00"}
MORNING = {"minutes": 10, "zones": ("bed",), "start": "06:00", "end": "07:00"}
STAY = {"minutes": 20, "zones": ("bath",)}


def test_stillness_alerts_outside_the_resting_zones_and_those_inside_them():
    cared = Cared(still=STILL).see(BED, 30).see(KITCHEN, 19)
    assert not cared.told() and cared.state("still") == "ok"
    assert cared.see(KITCHEN, 2).told() == ["No movement seen in kitchen since 12:30."]
    assert cared.memory.events[0].subject == "kitchen" and cared.state("still") == "alert"
    assert cared.see(HALL, 2).told("resolved") == [
        "Over: Still for 20 min outside bedroom. Now in hall."
    ]


def test_stray_fixes_and_phantoms_are_no_movement_but_pottering_is():
    fallen, busy = Cared(still=STILL), Cared(still=STILL)
    for _ in range(6):
        fallen.see(KITCHEN, 3).see(HALL, 0.2).see([KITCHEN, BATH], 0.2).see("empty", 0.1)
        busy.see(KITCHEN, 1).see((7.2, 0.5), 0.5).see(KITCHEN, 1.5).see((9.8, 2.8), 0.5)
    assert len(fallen.told()) == 1 and not busy.told()


@pytest.mark.parametrize(("place", "alerts"), [(KITCHEN, 1), (DOOR, 0)])
def test_fading_away_ends_stillness_only_at_an_exit(place, alerts):
    assert len(Cared(still=STILL).see(place, 10).see("empty", 11).told()) == alerts


def test_the_floor_beside_the_bed_is_no_resting_place():
    cared = Cared(still={"minutes": 20, "zones": ("bed",)}).see(BED, 30)
    for _ in range(100):
        cared.see((1.9, 5), 0.1).see((2.5, 5), 0.2)
    assert cared.told()[0].startswith("No movement seen in bedroom since 12:3")


def test_a_rule_counts_only_its_own_hours():
    cared = Cared("2026-06-01 23:20", stay=STAY | {"start": "23:50", "end": "00:30"})
    assert not cared.see(BATH, 49).told()
    assert cared.see(BATH, 2).told() == ["In bath since 23:20."]
    assert cared.see(BATH, 30).state("stay") == "alert"
    assert not cared.see(HALL, 5).see(BATH, 25).told()[1:]


def test_leaving_the_bed_at_night_alerts_only_without_a_return():
    cared = Cared("2026-06-01 22:30", out_of_bed=NIGHT).see(BED, 0.5).see(KITCHEN, 30)
    assert not cared.see(BED, 30).see(BATH, 15).see(BED, 9.5).told()
    assert cared.see(BEDSIDE, 21).told() == ["Not seen back in bed since 23:55. Now in bedroom."]


@pytest.mark.parametrize(("in_bed", "alerts"), [(20, 1), (40, 0)])
def test_the_nights_hours_are_those_of_leaving_the_bed(in_bed, alerts):
    cared = Cared("2026-06-01 04:30", out_of_bed=NIGHT).see(BED, in_bed).see("empty", 25)
    assert len(cared.told()) == alerts


@pytest.mark.parametrize(
    ("morning", "alert"),
    [
        ([(BED, 62)], "Not seen up by 07:00. Now in bed."),
        ([(BED, 20), (BEDSIDE, 42)], "Not seen up by 07:00. Now in bedroom."),
        ([(BED, 9), (BATH, 3), (BED, 50)], "Not seen up by 07:00, but for 3 min. Now in bed."),
        (
            [(BED, 42), ("blind", 20)],
            "Not seen up by 07:00. 18 min of that time could not be watched. "
            "Last seen in bed at 06:42.",
        ),
        ([(BED, 20), (KITCHEN, 12), (BED, 30)], None),
        ([(BED, 20), (DOOR, 1), ("empty", 41)], None),
        ([(BED, 59.6), (BEDROOM, 3)], None),
    ],
)
def test_not_being_up(morning, alert):
    cared = Cared("2026-06-01 06:00", not_up=MORNING)
    for spell in morning:
        cared.see(*spell)
    assert cared.told() == [alert] * bool(alert)


def test_not_up_starts_tomorrow_if_made_late_and_is_not_skipped_by_downtime():
    cared = Cared("2026-06-01 08:00", not_up=MORNING).see(BED, 5)
    assert not cared.told()
    cared.restart(24 * 60).see(BED, 1)
    assert cared.told()[-1].startswith("Not seen up by 07:00. 2 h 5 min of that time could not")


@pytest.mark.parametrize("day", ["2026-03-29", "2026-10-25"])
def test_a_change_of_the_clocks_moves_the_hour_but_stretches_no_limit(day):
    cared = Cared(f"{day} 01:50", period=10, not_up=MORNING, out_of_bed=NIGHT).see(BED, 6)
    left = cared.time
    cared.see(BATH, 25).see(BED, 7 * 60)
    away, late = (it.time for it in cared.memory.events if it.kind == "care")
    assert away - left == pytest.approx(20 * 60, abs=30) and late == local(f"{day} 07:00")


def test_hours_that_the_clocks_skip_or_repeat_come_once():
    berlin = LocalTime("Europe/Berlin")
    opened = berlin.next("02:30", local("2026-03-29 00:00"))
    assert opened == local("2026-03-29 03:30")
    assert berlin.closing("02:30", "03:10", opened) - opened == 40 * 60
    first = berlin.next("02:30", local("2026-10-25 00:00"))
    assert berlin.next("02:30", first) - first == 25 * 3600


def test_nobody_seen_at_all_or_in_one_zone():
    meals = Rule(kind="absent", minutes=20, zones=("kitchen",))
    cared = Cared(absent={"minutes": 20}, meals=meals).see(KITCHEN, 1).see(DOOR, 5).see("empty", 21)
    assert cared.told() == [
        "Nobody seen in kitchen since 12:01. Last seen in hall at 12:06.",
        "Nobody seen since 12:06. Last seen in hall at 12:06.",
    ]


def test_a_phantom_in_an_empty_home_is_neither_a_sign_of_life_nor_lost():
    cared = Cared(period=0.5, absent={"minutes": 10}, lost={"minutes": 2}).see(DOOR, 1)
    cared.see("empty", 5).see(KITCHEN, 0.05).see("empty", 6)
    assert cared.told() == ["Nobody seen since 12:01. Last seen in hall at 12:01."]


@pytest.mark.parametrize(
    ("place", "then", "lost"),
    [
        (KITCHEN, "out_of_sight", True),
        (KITCHEN, "empty", True),
        (KITCHEN, "blind", False),
        (DOOR, "empty", False),
        (BED, "out_of_sight", False),
    ],
)
def test_being_lost_from_sight(place, then, lost):
    cared = Cared(lost={"minutes": 5, "zones": ("bed",)}).see(place, 1).see(then, 6)
    assert ["Last seen in kitchen at 12:01" in it for it in cared.told()] == [True] * lost


def test_time_that_could_not_be_watched_is_never_all_well():
    cared = Cared(stay=STAY).see(BATH, 5).see("blind", 1)
    assert cared.state("stay") == "unknown"
    assert cared.see("blind", 30).told() == [
        "In bath since 12:00. 15 min of that time could not be watched. "
        "Last seen in bath at 12:05.",
        "The care rules could not be checked since 12:05: the mesh was blind. "
        "Last seen in bath at 12:05.",
    ]
    assert cared.see(HALL, 0.04).see("blind", 5).state("stay") == "alert"
    assert cared.see(HALL, 2).state("stay") == cared.state("unwatched") == "ok"
    cared.time += 60
    assert cared.state("stay") == "unknown"


def test_downtime_is_told_and_raises_nothing_that_a_look_disproves():
    cared = Cared(stay=STAY, absent={"minutes": 30}).see(BATH, 5).restart(60).see(KITCHEN, 2)
    (told,) = cared.told()
    assert told.startswith("The care rules could not be checked since 12:05: the service was off")


def test_timers_alerts_and_acknowledgements_outlive_restarts():
    cared = Cared(still=STILL).see(KITCHEN, 12).restart(2).see(KITCHEN, 7)
    assert cared.told() == [
        "No movement seen in kitchen since 12:00. 2 min of that time could not be watched."
    ]
    assert len(cared.restart().see(KITCHEN, 50).told("reminder")) == 2
    assert [it.message for it in cared.care.open_alerts()] == cared.told()
    cared.care.acknowledge("still")
    assert cared.restart().see(KITCHEN, 70).state("still") == "acknowledged"
    assert (len(cared.told()), len(cared.told("reminder"))) == (1, 2)
    assert not cared.care.open_alerts()


def test_a_pause_ends_by_itself():
    cared = Cared(absent={"minutes": 10})
    cared.care.configure(Settings(timezone="Europe/Berlin", paused_until=cared.time + 1800))
    assert cared.see("empty", 29).state("absent") == "off"
    assert cared.told("paused") == ["The care rules are paused until 12:30 on Mon 01 Jun."]
    assert not cared.see("empty", 10).told() and cared.see("empty", 2).told()


def test_a_rule_whose_zone_has_gone_says_so():
    cared = Cared(stay=STAY).see(HALL, 1)
    cared.site = HOME.model_copy(update={"zones": HOME.zones[:3]})
    assert "no zone bath any more" in cared.see(HALL, 1).told()[0]
    cared.site = HOME
    assert cared.see(HALL, 1).state("stay") == "ok"


def test_a_new_limit_keeps_the_timer_and_the_last_rule_takes_unwatched_with_it():
    cared = Cared(stay=STAY).see(BATH, 15)
    cared.care.put("stay", Rule(kind="stay", **STAY | {"minutes": 10}))
    assert cared.see(BATH, 0.1).told()
    cared.care.remove("stay")
    assert cared.restart().care.statuses() == []
    with pytest.raises(InputError, match="no care rule"):
        cared.care.acknowledge("stay")


@pytest.mark.parametrize(
    "rule",
    [
        {"kind": "stay", "minutes": 5},
        {"kind": "not_up", "minutes": 5, "zones": ["bed"]},
        {"kind": "still", "minutes": 5, "start": "08:00"},
        {"kind": "still", "minutes": 90, "start": "23:30", "end": "00:30"},
        {"kind": "still", "minutes": float("nan")},
    ],
)
def test_a_rule_that_could_never_alert_is_refused(rule):
    with pytest.raises(ValidationError):
        Rule(**rule)


def test_every_incident_of_a_simulated_month_alerts_and_little_else():
    score = month(seed=0, period=5.0)
    assert len({rule for rule, _ in score.delays}) == 7
    assert [rule for rule, delay in score.delays if delay is None] == []
    assert len(score.false_alerts) <= 4
