"""The alarm as a whole: over restarts, outages and the owner's commands."""

import numpy as np
import pytest
from fastapi.testclient import TestClient
from service.parts import DOOR, SITE, Watched

from radioshadow.pipeline import Pipeline
from radioshadow.service.alerts.alarms import Rules
from radioshadow.service.alerts.events import Event
from radioshadow.service.clock import Clock
from radioshadow.service.http.api import create_app


def without(*nodes):
    def edit(rss):
        rss[:, nodes] = rss[:, :, nodes] = np.nan
        return rss

    return edit


def alerts(watched):
    return [(it.kind, it.subject) for it in watched.monitor.store.events(alert=True)[::-1]]


@pytest.fixture
def client(watched):
    return TestClient(create_app(watched.monitor), "http://127.0.0.1")


@pytest.fixture
def later(monkeypatch):
    """Sets the clock of the next service."""
    return lambda time: monkeypatch.setattr(Clock, "now", lambda _: time)


def test_the_panel_is_triggered_until_disarmed_and_disarming_notifies(watched, client):
    client.put("/api/armed", json={"armed": True})
    assert watched.monitor.alarm_state == "armed"
    watched.people = [DOOR]
    watched.run(3)
    status = client.get("/api/status").json()
    assert (status["alarm"], status["open_alerts"][0]["subject"]) == ("triggered", "door")
    watched.monitor.arm(False, by="Home Assistant")
    assert (watched.monitor.alarm_state, watched.monitor.open_alerts) == ("disarmed", [])
    assert watched.monitor.store.events(alert=True)[0].message == "Disarmed from Home Assistant."
    watched.monitor.arm(True)
    watched.run(1)
    assert [kind for kind, _ in alerts(watched)] == ["intrusion", "disarmed", "intrusion"]


def test_a_restart_does_not_reset_the_stillness_timer(tmp_path, model, later):
    for expected in [], [("still", None)], [("still", None)]:
        with Watched(tmp_path, model, rules=Rules(still_after=30)) as watched:
            watched.people = [DOOR]
            watched.run(20)
            assert alerts(watched) == expected
            later(watched.time + 5)


def test_downtime_shows_and_what_ended_meanwhile_is_closed(tmp_path, model, later):
    with Watched(tmp_path, model) as first:
        first.monitor.arm(True)
        first.people, first.edit = [DOOR], without(3, 7)
        first.run(15)
        later(first.time)
        seen = first.monitor.store.newest_event
    later(first.time + 7500)
    with Watched(tmp_path, model) as second:
        second.edit = without(7)
        second.run(150, period=0.5)
        events = second.monitor.store.events(after=seen)[::-1]
        assert [it.subject for it in second.monitor.open_alerts] == ["7"]
    stopped, started = events[:2]
    assert (stopped.kind, stopped.time) == ("stopped", first.time)
    assert started.alert and "Nothing was watched for 2 h 5 min" in started.message
    closings = {(it.kind, it.subject) for it in events[2:] if it.kind != "model"}
    assert closings == {("ended", "door"), ("empty", None), ("recovered", "3")}


def test_someone_who_is_there_after_a_long_outage_is_a_new_intruder(tmp_path, model, later):
    for _ in range(2):
        with Watched(tmp_path, model) as watched:
            watched.monitor.arm(True)
            watched.people = [DOOR]
            watched.run(5)
            intrusions = watched.events("intrusion")
        later(watched.time + 45)
    assert len(intrusions) == 2


def test_a_crash_is_dated_by_the_last_sign_of_life(tmp_path, model, later):
    crashed = Watched(tmp_path, model)
    crashed.monitor.uptime.beat(crashed.time + 100)
    crashed.folder.close()
    later(crashed.time + 400)
    with Watched(tmp_path, model) as watched:
        (stopped,) = watched.events("stopped")
        assert "without warning" in stopped.message and stopped.time == crashed.time + 100
        assert watched.monitor.uptime.downtime == (stopped.time, crashed.time + 400)


@pytest.mark.parametrize("nodes", [(0,), (0, 1, 2), tuple(range(11))])
def test_dead_nodes_are_named_even_if_that_blinds_the_mesh(watched, nodes):
    watched.run(3)
    watched.edit = without(*nodes)
    watched.run(15)
    told = " ".join(it.message for it in watched.events("dead", "blind"))
    assert {str(node) for node in nodes} <= set(told.replace(",", " ").replace(".", " ").split())
    assert len(alerts(watched)) <= 4


@pytest.mark.parametrize(("outage", "expected"), [(2, []), (60, ["blind", "recovered"])])
def test_nodes_get_time_to_reconnect_after_the_broker_restarts(watched, client, outage, expected):
    receiver = watched.monitor.receiver
    watched.run(3)
    receiver.connected, watched.edit = False, without(*range(12))
    watched.run(outage)
    assert client.get("/api/status").json()["troubles"]["3"]["cause"] == "source_down"
    receiver.connected = True
    watched.run(10)
    watched.edit = without(4, 5)
    watched.run(10)
    watched.edit = without()
    watched.run(40)
    assert [kind for kind, _ in alerts(watched)] == expected
    assert all("broker" in it.message for it in watched.events("blind"))


def test_a_muted_node_is_given_its_real_trouble_and_is_not_called_dead(watched, client):
    receiver = watched.monitor.receiver
    receiver.flooding, receiver.shared, watched.edit = {"3"}, {"7"}, without(3, 7)
    watched.run(15)
    troubles = client.get("/api/status").json()["troubles"]
    assert {node: it["cause"] for node, it in troubles.items()} == {"3": "flood", "7": "shared_id"}
    assert sorted(alerts(watched)) == [("tamper", "3"), ("tamper", "7")]


def test_switching_a_dead_node_off_closes_its_alert_for_good(watched):
    watched.edit = without(3)
    watched.run(15)
    nodes = [it.model_dump() | {"enabled": it.id != "3"} for it in SITE.nodes]
    watched.monitor.use_site(SITE.model_copy(update={"nodes": nodes}))
    watched.run(20)
    assert alerts(watched) == [("dead", "3")]
    assert not watched.monitor.open_alerts and not watched.monitor.troubles


def test_the_vacuum_outlives_a_restart_but_lapses(tmp_path, model, later):
    with Watched(tmp_path, model) as watched:
        client = TestClient(create_app(watched.monitor), "http://127.0.0.1")
        client.put("/api/vacuum", json={"running": True})
        assert client.get("/api/status").json()["vacuum_running"]
    later(watched.time + 2 * 3600)
    with Watched(tmp_path, model) as watched:
        watched.run(1)
        assert watched.monitor.vacuum_running
        watched.monitor.set_vacuum(True)
        watched.time += 3601
        watched.run(1)
        assert not watched.monitor.vacuum_running and len(watched.events("vacuum")) == 2


def test_the_pipeline_is_told_of_the_vacuum_and_so_is_a_replay(watched, monkeypatch):
    told, step = [], Pipeline.step
    monkeypatch.setattr(
        Pipeline, "step", lambda it, frame: told.append(it.vacuum_running) or step(it, frame)
    )
    for running in False, True, False:
        watched.monitor.set_vacuum(running)
        watched.run(0.5)
    list(watched.monitor.replay(0, watched.time))
    assert told == [False, False, True, True, False, False] * 2


def test_an_owner_accepts_a_large_shift_with_someone_at_home(watched, client):
    def moved(rss):
        rss[:, 8] -= 12
        rss[:, :, 8] -= 12
        return rss

    watched.people = [DOOR]
    watched.run(5)
    watched.edit = moved
    assert watched.run(30)[-1].suspect == ("8",)
    assert client.post("/api/nodes/stranger/accept").status_code == 400
    assert client.post("/api/nodes/8/accept").is_success
    fixes = watched.run(70)
    assert {(fix.state, fix.suspect) for fix in fixes[20:]} == {("occupied", ())}
    assert alerts(watched) == [("tamper", "8"), ("background", "8"), ("recovered", "8")]


def test_a_deaf_node_and_an_unheard_one_are_alerted_as_such(watched):
    def faulty(rss):
        rss[:, 3] = rss[:, :, 7] = np.nan
        return rss

    watched.edit = faulty
    watched.run(40)
    assert sorted(alerts(watched)) == [("deaf", "3"), ("unheard", "7")]


def test_an_observer_raises_alerts_and_a_broken_one_stops_nothing(watched):
    def observer(snapshot):
        return [Event(snapshot.fix.time, "still", "seen", alert=True)]

    watched.monitor.observers += [lambda _: 1 / 0, observer]
    watched.run(1)
    assert alerts(watched) == [("still", None)] * 4


def test_events_are_filtered_by_kind_time_and_alert(watched, client):
    kinds = ["dead", "empty", "blind", "dead"]
    watched.monitor.store.add(
        [Event(time, kind, "", alert=kind != "empty") for time, kind in enumerate(kinds)]
    )
    for query, times in [
        ("kind=dead&kind=blind", [3, 2, 0]),
        ("start=1&end=3", [2, 1]),
        ("end=3&alert=true&limit=1", [2]),
    ]:
        assert [it["time"] for it in client.get(f"/api/events?{query}").json()] == times
    assert client.get("/api/events?kind=nonsense").status_code == 422
