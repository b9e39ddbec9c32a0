"""The history as the service keeps it, and its API and the care rules'."""

import csv
import sqlite3
import time
from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient
from service.parts import DOOR, MIDDLE, Watched

from radioshadow.service.care.looking_after import LookingAfter
from radioshadow.service.history.history import DAY
from radioshadow.service.history.span_file import SpanFile
from radioshadow.service.history.spans import Span
from radioshadow.service.http.api import create_app

STILL = {"kind": "still", "minutes": 0.25}


@contextmanager
def home_in(folder, model):
    with Watched(folder, model) as home:
        home.monitor.now = lambda: home.time
        parts, app = LookingAfter(home.monitor), create_app(home.monitor)
        parts.mount(app, destinations=0)
        home.history, home.morning = parts.history, parts.morning
        home.api = TestClient(app, base_url="http://localhost/api")
        home.visits = lambda **query: home.api.get("visits", params=query).json()
        yield home
        parts.history.save()


@pytest.fixture
def home(tmp_path, model):
    with home_in(tmp_path, model) as home:
        yield home


def stand(home, place, seconds=20):
    home.people = [place] if place else []
    home.run(seconds, period=0.5)


def plant(home, *spans):
    SpanFile(home.folder.path / "history.sqlite").write(spans)


def test_visits_are_kept_disarmed_and_over_a_restart_whose_downtime_is_a_gap(tmp_path, model):
    with home_in(tmp_path, model) as first:
        stand(first, DOOR)
        stand(first, MIDDLE)
    with home_in(tmp_path, model) as second:
        second.time = first.time + 600
        stand(second, MIDDLE)
        visits, everything = second.visits(), second.visits(gaps=True)
        assert [it["zone"] for it in visits] == ["door", None, None]
        assert all(list(it) == ["zone", "start", "end"] for it in visits)
        assert visits[0]["end"] - visits[0]["start"] == pytest.approx(20, abs=4)
        (gap,) = (it for it in everything if "gap" in it)
        assert (gap["gap"], gap["start"], gap["end"]) == ("down", first.time, visits[2]["start"])
        assert second.visits(start=first.time - 5, end=first.time + 5) == visits[1:2]


def test_old_visits_go_after_ninety_days_or_as_the_owner_says(home):
    ages = 91, 89, 5
    plant(home, *(Span(t := home.time - age * DAY, t + 60, "occupied", f"{age}") for age in ages))
    assert [it["zone"] for it in home.visits()] == ["89", "5"]
    assert home.api.put("visits/retention", json={"days": 7}).json() == {"days": 7}
    home.api.put("visits/retention", json={"days": 90})
    assert [it["zone"] for it in home.visits()] == ["5"]
    assert home.api.put("visits/retention", json={"days": 0}).status_code == 422


def test_the_export_is_a_table_in_local_time_whose_names_stay_text(home):
    start = home.time - 1000
    plant(
        home, Span(start, start + 60, "occupied", "=1+1, é"), Span(start + 90, home.time, "empty")
    )
    table = home.api.get("visits.csv", params={"timezone": "Asia/Kolkata"}).content
    rows = list(csv.DictReader(table.decode("utf-8-sig").splitlines()))
    assert [(it["state"], it["zone"], it["reason"]) for it in rows] == [
        ("occupied", "'=1+1, é", ""),
        ("unknown", "", "down"),
        ("empty", "", ""),
    ]
    assert rows[0]["start"].endswith("+05:30") and rows[0]["seconds"] == "60.0"
    assert home.api.get("visits.csv", params={"timezone": "../x"}).status_code == 422


def test_deleting_leaves_no_visit_reading_or_event_that_tells_where_anyone_was(home):
    home.api.put("care/rules/a", json=STILL)
    stand(home, DOOR)
    stand(home, MIDDLE, 6)
    home.api.delete("care/rules/a")
    home.history.save()
    home.monitor.store.settle()
    assert home.events("care") and home.api.delete("visits?begin=5").status_code == 422
    assert home.api.delete("visits").status_code == 204
    deleted = home.time
    assert home.visits(gaps=True) == [] and not home.events("care", "occupied")
    assert not list(home.monitor.recording(0, deleted))
    stand(home, MIDDLE, 15)
    home.history.save()
    home.monitor.store.settle()
    assert [it["start"] for it in home.visits()] == [deleted]
    assert list(home.monitor.recording(deleted, home.time))
    assert not any(b"door" in it.read_bytes() for it in home.folder.path.glob("*.sqlite"))


def test_deleting_a_range_keeps_what_is_on_either_side(home):
    stand(home, DOOR, 30)
    (visit,) = home.visits()
    start, end = home.time - 20, home.time - 10
    home.api.delete("visits", params={"start": start, "end": end})
    assert home.visits() == [visit | {"end": start}, visit | {"start": end}]


def test_a_full_disk_stops_no_alert_and_loses_no_visit(home, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    home.api.put("care/rules/a", json=STILL)
    with monkeypatch.context() as disk:
        disk.setattr(SpanFile, "_open", full)
        stand(home, DOOR)
        stand(home, MIDDLE)
        with pytest.raises(sqlite3.OperationalError):
            home.history.save()
        assert home.events("care") and len(home.visits()) == 2
    home.history.save()
    assert len(SpanFile(home.folder.path / "history.sqlite").read(0, home.time)) == 2


@pytest.mark.parametrize(("offset", "salvaged"), [(0, 0), (20 * 4096, 1000)])
def test_a_damaged_history_is_set_aside_with_an_alert_and_goes_on(home, offset, salvaged):
    plant(home, *(Span(home.time - n - 1, home.time - n, "occupied", "old") for n in range(2000)))
    with (home.folder.path / "history.sqlite").open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 3 * 4096)
    stand(home, DOOR)
    *old, new = home.visits()
    assert new["zone"] == "door" and salvaged <= len(old) <= 2 * salvaged
    (told,) = home.events("storage")
    assert told.alert and len(list(home.folder.path.glob("history.sqlite.damaged-*"))) == 1


def test_the_morning_summary_goes_once_a_day_even_if_late(tmp_path, model):
    in_an_hour = time.strftime("%H:%M", time.gmtime(time.time() + 3600))
    with home_in(tmp_path, model) as home:
        home.api.patch("care/settings", json={"timezone": "UTC"})
        home.api.patch("care/settings", json={"summary_at": in_an_hour})
        stand(home, DOOR)
        home.morning.send_if_due(home.time)
        assert not home.events("summary")
    for later in (3700, 3800):
        with home_in(tmp_path, model) as home:
            home.time += later
            home.morning.send_if_due(home.time)
            (summary,) = home.events("summary")
    assert summary.alert and "Not watched for 1 h" in summary.message
    assert " in door, once" in summary.message


def test_a_rule_for_a_zone_that_is_not_there_is_refused(home):
    reply = home.api.put("care/rules/a", json=STILL | {"zones": ["Door"]})
    assert reply.status_code == 400 and "it has: door, desk" in reply.json()["detail"]
