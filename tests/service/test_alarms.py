import threading

import numpy as np
import pytest
from service.parts import DOOR, MIDDLE, SITE

from radioshadow.data.fix import Finding, Fix, Person
from radioshadow.errors import InputError
from radioshadow.evaluation.benchmark.rig import until
from radioshadow.service.alerts import notifier
from radioshadow.service.alerts.alarms import Alarms, Rules
from radioshadow.service.alerts.events import Event
from radioshadow.service.alerts.troubles import Surroundings, Trouble
from radioshadow.service.storage.store import Store

EMPTY, BLIND = {"state": "empty"}, {"state": "unknown"}


def at(x, y):
    return {"state": "occupied", "people": (Person(x, y, SITE.zone_at(x, y), 0.2),)}


def alerts(*spells, armed=True, period=0.5, **rules):
    """The alerts that (seconds, fix) spells raise, as (kind, subject)."""
    alarms, now, events = Alarms(Rules(**rules)), 0.0, []
    for seconds, fix in spells:
        for _ in range(max(round(seconds / period), 1)):
            now += period
            troubles = {it.node: Trouble(it.reason, it.detail) for it in fix.get("findings", ())}
            events += alarms.observe(Fix(now, **fix), SITE, armed, Surroundings(period, troubles))
    return [(event.kind, event.subject) for event in events if event.alert]


def test_an_intruder_alerts_once_for_each_zone_and_only_while_armed():
    visit = (5, EMPTY), (20, at(*DOOR)), (5, at(3, 3)), (5, at(*DOOR))
    assert alerts(*visit) == [("intrusion", "door"), ("intrusion", "desk")]
    assert alerts(*visit, armed=False) == []
    assert alerts(*visit, zones=("desk",)) == [("intrusion", "desk")]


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


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(notifier, "FIRST_RETRY", 0.05)
    monkeypatch.setattr(notifier, "POLL", 0.02)
    opened = Store(tmp_path / "events.sqlite")
    yield opened
    opened.close()


def deliver(notifiers, done):
    stop = threading.Event()
    threads = [threading.Thread(target=it.run, args=(stop,)) for it in notifiers]
    for thread in threads:
        thread.start()
    try:
        until(done)
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def alert(message):
    return Event(1.8e9, "intrusion", message, alert=True)


def test_an_alert_is_retried_until_it_arrives_and_no_secret_is_logged(store, webhook, caplog):
    caplog.set_level("INFO")
    store.add([alert("from before this address was given")])
    store.newest_event_at_start = 1
    made = notifier.notifiers([webhook.url], store, "yard")
    store.add([Event(1.8e9, "occupied", "no alert"), alert("<b>door</b> & co")])
    webhook.failing = True
    deliver(made, lambda: webhook.refused >= 2)
    webhook.failing = False
    deliver(made, lambda: webhook.received)
    (sent,) = webhook.received
    assert sent["title"] == "yard: intrusion"
    assert sent["message"].endswith("<b>door</b> & co") and "\n" not in sent["message"]
    assert "could not be notified" in caplog.text and "hook-secret" not in caplog.text


def test_a_corrected_address_gets_what_the_wrong_one_never_did(store, webhook):
    notifier.notifiers([f"{webhook.url}-typo"], store, "yard")
    store.add([alert("pending")])
    deliver(notifier.notifiers([webhook.url], store, "yard"), lambda: webhook.received)
    assert len(webhook.told("pending")) == 1


def test_a_bad_address_is_refused_without_being_quoted(store):
    with pytest.raises(InputError, match="notification address 1") as refusal:
        notifier.notifiers(["nonsense://hunter2"], store, "yard")
    assert "hunter2" not in str(refusal.value)


def test_the_log_names_a_faulty_node_but_never_a_place():
    assert Event(0, "dead", "Node 3 is dead.", "3").loggable == "Node 3 is dead."
    intrusion = Event(0, "intrusion", "Intrusion: someone is in door.", "door")
    assert "intrusion" in intrusion.loggable and "door" not in intrusion.loggable
