"""Full disks and damaged files: the watch goes on, and says so."""

import os
import resource
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace

import httpx
import numpy as np
import pytest
from service.parts import DOOR, SITE, Idle, Scene, Watched

from radioshadow.evaluation.benchmark.rig import Mesh, Served, until
from radioshadow.io.model_file import save_model
from radioshadow.service.alerts.events import Event
from radioshadow.service.http.access import Access
from radioshadow.service.server import Service
from radioshadow.service.storage import journal
from radioshadow.service.storage.data_dir import DataDir
from radioshadow.service.storage.database import Database
from radioshadow.service.storage.rolling import RollingRecording
from radioshadow.service.storage.store import Store

PAGE = 4096


@pytest.fixture
def used(tmp_path, model):
    """The database of an armed site with some history."""
    with Watched(tmp_path / "data", model) as watched:
        watched.monitor.arm(True)
        watched.monitor.store.add([Event(time, "empty", "x" * 50) for time in range(500)])
        watched.run(1)
    return tmp_path / "data" / "service.sqlite"


def test_with_a_full_disk_it_arms_alerts_and_restarts(broker, enter, tmp_path, model_file, webhook):
    scene = Scene()
    enter(Mesh(broker, SITE, scene, rate=10))
    options = ["--source", broker.url, "--model", model_file]
    secrets = {"RADIOSHADOW_NOTIFY": webhook.url}

    def client(served):
        headers = {"authorization": f"Bearer {served.token}"}
        return enter(
            httpx.Client(base_url=served.url, headers=headers, trust_env=False, timeout=60)
        )

    def fill_disk(served):
        """As on a full disk, no file can grow, and what is there can be overwritten."""
        resource.prlimit(served.process.pid, resource.RLIMIT_FSIZE, (PAGE, PAGE))

    with Served(tmp_path, *options, environment=secrets) as first:
        api = client(first)
        until(lambda: api.get("/api/fix").json()["state"] == "empty")
        fill_disk(first)
        assert api.put("/api/armed", json={"armed": True}).is_success
        assert "cannot write" in api.get("/health").text
        until(lambda: webhook.told("The disk is full"))
        rule = {"kind": "stay", "zones": ["door"], "minutes": 0.01}
        assert api.put("/api/care/rules/door", json=rule).is_success
        scene.people, webhook.failing = [DOOR], True
        until(
            lambda: (
                api.get("/api/care").json()["rules"][0]["alert"] and api.get("/api/visits").json()
            )
        )
        refused = webhook.refused
        until(lambda: webhook.refused >= refused + 2)
        first.process.kill()
    scene.people, webhook.failing = [], False
    with Served(tmp_path, *options, environment=secrets) as second:
        assert client(second).get("/api/status").json()["armed"]
        until(lambda: webhook.told("Intrusion") and webhook.told("In door since"))
    assert len(webhook.told("The disk is full")) == 1


def test_what_the_disk_refused_is_saved_once_it_can_be(tmp_path, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with closing(Store(tmp_path / "events.sqlite")) as store:
        with monkeypatch.context() as disk:
            disk.setattr(Database, "write", full)
            store.add([Event(1, "empty", "kept")])
            store.set("name", 1)
            store.settle()
            assert "disk is full" in store.faults.messages[0]
        until(lambda: not store.faults.messages)
        store.set("name", 2)
    with closing(Store(tmp_path / "events.sqlite")) as store:
        assert (store.get("name"), [it.message for it in store.events()]) == (2, ["kept"])


def test_a_start_on_a_disk_that_takes_nothing_is_armed(tmp_path, model, monkeypatch):
    def read_only(*_):
        raise sqlite3.OperationalError("attempt to write a readonly database")

    with Watched(tmp_path, model):
        monkeypatch.setattr(Database, "write", read_only)
    for expected in False, True:
        with Watched(tmp_path, model) as watched:
            assert watched.monitor.armed == expected
        (tmp_path / "service.overflow").unlink(missing_ok=True)


def test_a_disk_that_hangs_holds_up_no_frame_and_no_alert(watched, monkeypatch):
    answers = threading.Event()
    monkeypatch.setattr(journal, "STALL_SECONDS", 0.01)
    monkeypatch.setattr(watched.monitor.journal, "settle", lambda: None)
    monkeypatch.setattr(RollingRecording, "append", lambda *_: answers.wait(60))
    monkeypatch.setattr(Database, "write", lambda *_: answers.wait(60))
    watched.monitor.arm(True)
    watched.run(45)
    watched.people = [DOOR]
    watched.run(5)
    assert [it.kind for it in watched.events("storage", "intrusion")] == ["storage", "intrusion"]
    answers.set()


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(b"not a database" * 100),
        lambda path: path.write_bytes(path.read_bytes()[: PAGE + 100]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"armedtrue", b"armedtruu")),
        lambda path: path.unlink(),
    ],
    ids=["emptied", "overwritten", "cut", "flipped", "deleted"],
)
def test_when_the_state_is_lost_it_fails_armed_and_says_so(used, damage, model, webhook):
    damage(used)
    DataDir(used.parent).close()  # As a start that then fails for some other reason.
    with Watched(used.parent, model) as watched:
        assert watched.monitor.armed and watched.events("storage")[0].alert
        assert "no longer known" in watched.events("armed")[-1].message
        watched.monitor.arm(False)
    with Watched(used.parent, model) as watched:
        assert not watched.monitor.armed and not watched.monitor.store.damage


def test_damage_is_sent_out_and_fails_the_health_check(used, model, webhook):
    used.write_bytes(b"")
    options = {"model": model, "access": Access(port=0), "notify": [webhook.url]}
    with Service(Idle(), used.parent, **options) as service:
        until(lambda: webhook.told("service.sqlite was damaged"))
        headers = {"authorization": f"Bearer {service.token}"}
        health = httpx.get(f"{service.url}/health", headers=headers, trust_env=False)
        assert health.status_code == 503 and "damaged" in health.text


def test_no_zeroed_page_or_flipped_bit_stops_the_start_or_disarms(used, tmp_path, model):
    whole, rng = used.read_bytes(), np.random.default_rng(0)
    damaged = [whole[:at] + bytes(PAGE) + whole[at + PAGE :] for at in range(0, len(whole), PAGE)]
    zeroed = len(damaged)
    for at in [*rng.integers(100, len(whole), 15), whole.index(b"armedtrue")]:
        damaged.append(whole[:at] + bytes([whole[at] ^ 1 << rng.integers(8)]) + whole[at + 1 :])
    kept = []
    for number, content in enumerate(damaged):
        (folder := tmp_path / str(number)).mkdir()
        (folder / used.name).write_bytes(content)
        with Watched(folder, model) as watched:
            assert watched.monitor.armed
            kept.append(len(watched.events("empty")))
        assert all(it.read_bytes() == content for it in folder.glob("*.damaged-*"))
    assert np.median(kept[:zeroed]) > 400


def test_damaged_drift_costs_only_itself(tmp_path, model):
    with Watched(tmp_path, model) as watched:
        watched.run(1)
    with closing(sqlite3.connect(tmp_path / "service.sqlite")) as db, db:
        saved = bytearray(db.execute("SELECT value FROM state WHERE name = 'memory'").fetchone()[0])
        saved[len(saved) // 2] ^= 1
        db.execute("UPDATE state SET value = ? WHERE name = 'memory'", (saved,))
    with Watched(tmp_path, model) as watched:
        assert watched.run(10)[-1].state == "empty" and not watched.monitor.armed
        assert "'memory'" in watched.events("storage")[0].message


@pytest.mark.parametrize("damage", [os.remove, lambda path: os.truncate(path, 0)])
def test_a_database_that_is_ruined_while_in_use_is_written_anew(tmp_path, damage):
    with closing(Store(path := tmp_path / "events.sqlite")) as store:
        store.add([Event(1, "empty", "kept")])
        store.settle()
        damage(path)
        store.set("name", 1)
        store.settle()
        until(lambda: not store.faults.messages)
    with closing(Store(path)) as store:
        assert store.get("name") == 1 and store.events(kinds=["empty"])


def test_a_cut_model_gives_way_to_the_given_one_then_to_the_one_before(tmp_path, model):
    given = tmp_path / "given.model"
    with closing(DataDir(tmp_path / "data")) as folder:
        for note in "first", "second":
            save_model(replace(model, notes=(note,)), given)
            folder.load(given)
        for named, notes in (given, ("second",)), (None, ("first",)), (None, None):
            os.truncate(folder.model_file, 500)
            site, loaded = folder.load(named)
            assert site == SITE and (loaded and loaded.notes) == notes
        assert len(list(folder.path.glob("current.model.damaged-*"))) == 3
        assert "Nothing is watched" in folder.store.events(alert=True)[0].message


def test_a_damaged_site_and_token_are_replaced(tmp_path, model_file):
    drawn = SITE.model_copy(update={"pets": True})
    with closing(DataDir(tmp_path)) as folder:
        folder.load(model_file)
        folder.keep_site(drawn)
        for path in folder.site_file, folder.token_file:
            path.write_bytes(bytes(100))
        assert folder.load()[0] == drawn
        assert folder.token() == folder.token_file.read_text().strip()
        assert len(folder.store.events(kinds=["storage"], alert=True)) == 2


def test_a_kernel_runs_though_its_cache_cannot_be_written(tmp_path):
    code = (
        "import numpy; from radioshadow.compiled import missing; print(missing(numpy.float32(1)))"
    )
    done = subprocess.run(
        [sys.executable, "-B", "-c", code],
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
        text=True,
    )
    assert done.stdout == "False\n", done.stderr
