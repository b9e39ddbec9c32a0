import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from service.parts import DOOR, SITE, Watched

from radioshadow.errors import InputError
from radioshadow.io.model_file import save_model
from radioshadow.io.recordings import read_recording
from radioshadow.pipeline import Pipeline
from radioshadow.service.alerts.events import Event
from radioshadow.service.storage import database
from radioshadow.service.storage.data_dir import DataDir
from radioshadow.service.storage.memory import remember, resume
from radioshadow.service.storage.store import Store

VERSION_1 = """
CREATE TABLE events (id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, kind TEXT NOT NULL,
    message TEXT NOT NULL, subject TEXT, alert INTEGER NOT NULL);
CREATE TABLE state (name TEXT PRIMARY KEY, value BLOB NOT NULL);
INSERT INTO events VALUES (7, 12.5, 'dead', 'Node 3 is dead.', '3', 1);
INSERT INTO state VALUES ('armed', CAST('true' AS BLOB));
PRAGMA user_version = 1;
"""


def lying(rss):
    rss[:, 8] -= 20
    return rss


def written(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


def test_a_database_of_the_first_release_opens(tmp_path):
    with closing(Store(written(tmp_path / "old", VERSION_1))) as old:
        assert old.events() == [Event(12.5, "dead", "Node 3 is dead.", "3", True, 7)]
        assert old.get("armed") is True


def test_a_newer_database_is_refused_and_left_alone(tmp_path):
    before = (newer := written(tmp_path / "newer", "PRAGMA user_version = 99;")).read_bytes()
    with pytest.raises(InputError, match="schema version 99"):
        Store(newer)
    assert newer.read_bytes() == before


def test_only_the_newest_events_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "MAX_EVENTS", 5)
    with closing(Store(tmp_path / "events")) as events:
        events.add([Event(time, "empty", "") for time in range(20)])
        assert [event.time for event in events.events()] == [19, 18, 17, 16, 15]


def test_two_services_cannot_share_a_folder(tmp_path):
    with closing(DataDir(tmp_path)), pytest.raises(InputError, match="another service"):
        DataDir(tmp_path)


def test_a_simulation_cannot_use_a_real_sites_folder(tmp_path):
    with closing(DataDir(tmp_path)) as folder:
        folder.claim_for(simulated=False)
        with pytest.raises(InputError, match="holds a real site's data"):
            folder.claim_for(simulated=True)


def test_a_changed_model_file_wins_and_an_unchanged_one_undoes_nothing(tmp_path, model):
    given = tmp_path / "given.model"
    save_model(replace(model, notes=("first",)), given)
    with closing(DataDir(tmp_path / "data")) as folder:
        folder.load(given)
        save_model(replace(model, notes=("from the browser",)), folder.model_file)
        assert folder.load(given)[1].notes == ("from the browser",)
        save_model(replace(model, notes=("second",)), given)
        assert folder.load(given)[1].notes == folder.load()[1].notes == ("second",)


def test_trust_and_the_armed_state_outlive_a_restart(tmp_path, model):
    with Watched(tmp_path, model) as first:
        first.monitor.arm(True)
        first.edit = lying
        assert first.run(10)[-1].suspect == ("8",)
    with Watched(tmp_path, model) as second:
        assert second.monitor.armed
        assert second.run(0.25)[0].suspect == ("8",)


def test_memory_of_another_release_serves_as_far_as_it_can(model):
    saved = remember(Pipeline(model), model)
    saved["mean"] += 7
    saved["from a later release"] = np.zeros(3)
    del saved["drift"]
    np.testing.assert_array_equal(resume(model, saved).memory()["mean"], saved["mean"])


def test_memory_of_another_calibration_is_not_used(model):
    other = replace(model, background=replace(model.background, mean=model.background.mean - 3))
    resumed = resume(model, remember(Pipeline(other), other))
    np.testing.assert_array_equal(resumed.memory()["mean"], model.background.mean)


def test_a_replay_gives_what_the_service_gave(watched):
    live = watched.run(70)
    watched.people, watched.edit = [DOOR], lying
    live += watched.run(10)
    watched.edit = lambda rss: rss * np.nan
    live += watched.run(12)
    assert [step.fix for step in watched.monitor.replay(0, watched.time)] == live
    incident = [step.fix for step in watched.monitor.replay(live[300].time, live[319].time)]
    assert [(fix.time, fix.state, fix.suspect) for fix in incident] == [
        (fix.time, "occupied", ("8",)) for fix in live[300:320]
    ]


def test_the_rolling_recording_keeps_to_its_limit_and_keeps_the_newest(tmp_path, model):
    with Watched(tmp_path, model, recording_bytes=80_000) as watched:
        began = watched.time
        for _ in range(10):
            watched.run(60, period=1)
            assert sum(it.stat().st_size for it in (tmp_path / "recording").iterdir()) <= 80_000
        (tmp_path / "kept.csv").write_bytes(b"".join(watched.monitor.recording(0, watched.time)))
    times = read_recording(tmp_path / "kept.csv", SITE).times
    assert times[0] > began + 60 and times[-1] == watched.time
    assert set(np.diff(times).tolist()) == {1}


def test_a_damaged_segment_costs_only_itself(watched):
    watched.run(130, period=1)
    first, *_ = sorted((watched.folder.path / "recording").glob("*.npz.xz"))
    first.write_bytes(b"\x1f\x8b" + bytes(100))
    assert len(list(watched.monitor.replay(0, watched.time))) == 70
