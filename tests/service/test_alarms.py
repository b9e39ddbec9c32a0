import numpy as np
import pytest
from service.parts import DOOR, MIDDLE, SITE

from radioshadow.data.fix import Finding, Fix, Person
from radioshadow.service.alerts.alarms import Alarms, Rules
from radioshadow.service.alerts.events import Event
from radioshadow.service.alerts.troubles import Surroundings, Trouble

EMPTY, BLIND = {"state": "empty"}, {"state": "unknown"}


def at(x, y):
    return {"state": "occupied", "people": (Person(x, y, SITE.zone_at(x, y), 0.2),)}


def alerts(*spells, armed=True, period=0.5, site=SITE, **rules):
    """The alerts that (seconds, fix) spells raise, as (kind, subject)."""
    alarms, now, events = Alarms(Rules(**rules)), 0.0, []
    for seconds, fix in spells:
        for _ in range(max(round(seconds / period), 1)):
            now += period
            troubles = {it.node: Trouble(it.reason, it.detail) for it in fix.get("findings", ())}
            events += alarms.observe(Fix(now, **fix), site, armed, Surroundings(period, troubles))
    return [(event.kind, event.subject) for event in events if event.alert]


def test_an_intruder_alerts_once_for_each_zone_and_only_while_armed():
    visit = (5, EMPTY), (20, at(*DOOR)), (5, at(3, 3)), (5, at(*DOOR))
    assert alerts(*visit) == [("intrusion", "door"), ("intrusion", "desk")]
    assert alerts(*visit, armed=False) == []
    assert alerts(*visit, zones=("desk",)) == [("intrusion", "desk")]


def doubt(reason, **more):
    return {"state": "unknown", "reason": reason, **more}


def test_someone_out_of_sight_is_no_blind_mesh_but_an_armed_site_says_it_cannot_tell():
    hidden = doubt("out_of_sight")
    assert alerts((3600, hidden), armed=False) == alerts((50, hidden), (90, EMPTY)) == []
    assert alerts((3600, hidden), (90, EMPTY)) == [("unsure", None), ("recovered", None)]
    assert alerts(*[(50, hidden), (5, EMPTY)] * 3) == [("unsure", None)]


def test_doubt_outside_the_guarded_zones_is_no_alert_but_within_them_it_is():
    elsewhere = doubt("out_of_sight", zones={"door": "empty", "desk": "unknown"})
    assert alerts((600, elsewhere), zones=("door",)) == []
    assert alerts((600, elsewhere), zones=("desk",)) == [("unsure", None)]


def test_a_disarmed_site_tells_of_a_stale_background_and_of_long_senseless_readings():
    assert alerts((20, doubt("stale_background")), armed=False) == [("stale_background", None)]
    assert alerts((600, doubt("unclear")), armed=False) == []
    assert alerts((1000, doubt("unclear")), armed=False) == [("unsure", None)]


def test_an_intruder_who_hides_has_not_left():
    visit = (5, at(*DOOR)), (45, doubt("out_of_sight")), (5, at(*DOOR))
    assert alerts(*visit) == [("intrusion", "door")]


@pytest.mark.parametrize(
    ("guarded", "expected"),
    [((), "mat"), (("door",), "door"), (("mat",), "mat"), (("door", "mat"), "mat")],
)
def test_an_intruder_in_a_nested_zone_alerts_once(guarded, expected):
    mat = {"name": "mat", "polygon": [(0.8, 0.8), (1, 0.8), (1, 1), (0.8, 1)]}
    site = SITE.model_copy(update={"zones": [*SITE.model_dump()["zones"], mat]})
    person = Person(*DOOR, site.zone_at(*DOOR), 0.2)
    fix = {"state": "occupied", "people": (person,), "zones": {"door": "occupied"}}
    assert alerts((5, fix), site=site, zones=guarded) == [("intrusion", expected)]


def test_a_guarded_zone_that_reads_occupied_alerts_wherever_the_person_is_put():
    beside = at(*MIDDLE) | {"zones": {"door": "occupied"}}
    assert alerts((5, beside), zones=("door",)) == [("intrusion", "door")]


def test_a_stray_frame_is_no_intruder_but_a_flickering_one_is_and_once():
    assert alerts(*[(5, EMPTY), (0.5, at(*DOOR))] * 10) == []
    assert alerts(*[(1, EMPTY), (2, at(*DOOR))] * 30) == [("intrusion", "door")]


def test_a_second_visit_alerts_again():
    assert alerts(*[(60, EMPTY), (5, at(*MIDDLE))] * 2) == [("intrusion", None)] * 2


def test_a_guarded_zone_that_was_removed_leaves_everything_guarded():
    assert alerts((5, at(*MIDDLE)), zones=("renamed",)) == [("intrusion", None)]


@pytest.mark.parametrize("period", [0.1, 5.0])
@pytest.mark.parametrize(
    ("kind", "subject", "trouble"),
    [
        ("dead", "3", EMPTY | {"findings": (Finding("3", "silent", ""),)}),
        ("tamper", "5", EMPTY | {"findings": (Finding("5", "erratic", ""),)}),
        ("deaf", "5", EMPTY | {"findings": (Finding("5", "deaf", ""),)}),
        ("unheard", "5", EMPTY | {"findings": (Finding("5", "unheard", ""),)}),
        ("blind", None, BLIND | {"dead": SITE.ids}),
    ],
)
def test_a_flapping_fault_alerts_once_and_recovers_once(period, kind, subject, trouble):
    flapping = [(20, trouble), (5, EMPTY)] * 5
    raised = alerts((5, EMPTY), *flapping, (90, EMPTY), armed=False, period=period)
    assert raised == [(kind, subject), ("recovered", subject)]


def test_stillness_alerts_unless_the_person_moves_or_leaves():
    def still(*spells):
        return alerts(*spells, armed=False, still_after=60)

    swaying = [(10, at(1.8, 1.8)), (10, at(2.0, 1.9)), (0.5, at(*DOOR))] * 4
    assert still(*swaying) == [("still", None)]
    assert still(*[(40, at(*DOOR)), (40, at(*MIDDLE))] * 3) == []
    assert still((40, at(*DOOR)), (300, EMPTY)) == []
    assert still((10, at(*DOOR)), (60, doubt("out_of_sight"))) == [("still", None)]


@pytest.mark.parametrize("then", [at(*DOOR), doubt("out_of_sight")])
def test_the_still_alert_names_the_zone(then):
    alarms, events = Alarms(Rules(still_after=20)), []
    for now in range(30):
        fix = Fix(now, **(at(*DOOR) if now < 10 else then))
        events += alarms.observe(fix, SITE, False, Surroundings(1))
    assert ["in door" in event.message for event in events if event.kind == "still"] == [True]


def test_a_jump_of_the_clock_is_not_hours_of_stillness():
    alarms = Alarms(Rules(still_after=60))
    fixes = [Fix(time, **at(*MIDDLE)) for time in (0, 1, 2, 20_000, 20_001)]
    events = [it for fix in fixes for it in alarms.observe(fix, SITE, False, Surroundings(1.0))]
    assert [event.kind for event in events] == ["occupied"]


def test_a_dead_node_and_a_liar_are_named_through_the_pipeline(watched):
    rng = np.random.default_rng(0)

    def sabotage(rss):
        rss[:, 8] = rng.integers(-95, -35, 12)
        rss[:, 3] = rss[:, :, 3] = rss[:, 8, 8] = np.nan
        return rss

    watched.edit = sabotage
    watched.run(15)
    named = {(event.kind, event.subject) for event in watched.events("dead", "tamper", "occupied")}
    assert named == {("dead", "3"), ("tamper", "8")}


def test_a_fault_in_the_pipeline_reads_as_blind(watched):
    watched.edit = lambda rss: rss[:, :5]
    assert {fix.state for fix in watched.run(10)} == {"unknown"}
    assert len(watched.events("blind")) == 1


def test_the_log_names_a_faulty_node_but_never_a_place():
    assert Event(0, "dead", "Node 3 is dead.", "3").loggable == "Node 3 is dead."
    intrusion = Event(0, "intrusion", "Intrusion: someone is in door.", "door")
    assert "intrusion" in intrusion.loggable and "door" not in intrusion.loggable
