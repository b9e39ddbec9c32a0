import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest
from service.parts import DOOR, Watched, radioshadow

from radioshadow.errors import InputError
from radioshadow.service.storage import backup as backups
from radioshadow.service.storage.backup import back_up, restore


def files(folder):
    return {it: it.read_bytes() for it in folder.rglob("*") if it.is_file()}


@pytest.fixture
def backup(watched, tmp_path):
    watched.monitor.arm(True)
    back_up(watched.folder.path, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_a_running_service_is_backed_up_whole_and_comes_back(watched, tmp_path, model):
    folder, copy, backup = watched.folder.path, tmp_path / "copy", tmp_path / "backup.zip"
    watched.monitor.arm(True)
    watched.people = [DOOR]
    live = watched.run(70, period=1)
    (folder / "any" / "depth").mkdir(parents=True)
    for name in "notes-wal", *map(str, range(30)):
        (folder / "any" / "depth" / name).write_text("kept")
    with closing(sqlite3.connect(folder / "other.db")) as other:
        other.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t (x); INSERT INTO t VALUES (7)")
        assert "Saved" in radioshadow("backup", "--data-dir", folder, "-o", backup).stdout
    assert backup.stat().st_mode & 0o777 == 0o600
    assert "is armed" in radioshadow("restore", backup, "--data-dir", copy).stdout
    assert all(it.stat().st_mode & 0o077 == 0 for it in [copy, *copy.rglob("*")])
    assert [it.read_text() for it in (copy / "any" / "depth").iterdir()] == ["kept"] * 31
    with closing(sqlite3.connect(copy / "other.db")) as other:
        assert other.execute("SELECT x FROM t").fetchall() == [(7,)]
    with Watched(copy, model) as restored:
        events = watched.monitor.store.events()
        assert restored.monitor.armed and restored.monitor.store.events()[-len(events) :] == events
        assert [step.fix for step in restored.monitor.replay(0, watched.time)] == live


def test_a_database_is_of_one_moment_however_busy(watched, tmp_path):
    store, stop = watched.monitor.store, threading.Event()

    def write():
        while not stop.wait(0.001):
            watched.monitor.note("model", "x" * 500)

    (writer := threading.Thread(target=write)).start()
    try:
        for number in range(5):
            store.settle()
            saved = store.events(1)[0].id
            store.settle()
            back_up(watched.folder.path, tmp_path / "backup.zip")
            restore(tmp_path / "backup.zip", copy := tmp_path / str(number))
            assert not list(copy.glob("*damaged*"))
            with closing(sqlite3.connect(copy / "service.sqlite")) as db:
                count, last = db.execute("SELECT count(*), max(id) FROM events").fetchone()
            assert count == last > saved
    finally:
        stop.set()
        writer.join()


def test_frames_that_move_to_another_file_in_mid_backup_are_saved(
    watched, tmp_path, model, monkeypatch
):
    live, open_file = watched.run(50, period=1), backups._open

    def open_then_let_the_minute_end(path):
        content = open_file(path)
        if path.parent.name == "recording" and watched.time == live[-1].time:
            watched.run(30, period=1)
        return content

    monkeypatch.setattr(backups, "_open", open_then_let_the_minute_end)
    back_up(watched.folder.path, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "copy")
    with Watched(tmp_path / "copy", model) as restored:
        assert [step.fix for step in restored.monitor.replay(0, live[-1].time)] == live


def test_restoring_keeps_what_was_there_and_signs_everyone_out(watched, tmp_path, model):
    watched.monitor.store.set("sessions", {"digest": 2e9})
    watched.monitor.store.settle()
    back_up(watched.folder.path, tmp_path / "backup.zip")
    with Watched(tmp_path / "other", model) as other:
        other.run(2)
    before = files(tmp_path / "other")
    displaced = restore(tmp_path / "backup.zip", tmp_path / "other").displaced
    assert sorted(files(displaced).values()) == sorted(filter(None, before.values()))
    with Watched(tmp_path / "other", model) as other:
        assert other.monitor.store.get("sessions") == {}


def test_a_damaged_backup_changes_nothing(backup, tmp_path):
    restore(backup, folder := tmp_path / "copy")
    before, whole = files(folder), backup.read_bytes()
    with zipfile.ZipFile(other := tmp_path / "other.zip", "w") as archive:
        archive.writestr("photo.jpg", "")
    for content in whole[:-30], whole[:100] + b"?" * 50 + whole[150:], other.read_bytes():
        backup.write_bytes(content)
        with pytest.raises(InputError, match=r"backup\.zip: cannot be restored"):
            restore(backup, folder)
        assert files(folder) == before


def test_the_wrong_folder_is_refused(backup, watched, tmp_path):
    running = watched.folder.path
    for command, cause in [
        (lambda: restore(backup, running), "stop it first"),
        (lambda: restore(backup, tmp_path), "holds other files"),
        (lambda: back_up(tmp_path, backup), "not a data folder"),
        (lambda: back_up(running, running / "backup.zip"), "inside the data folder"),
    ]:
        with pytest.raises(InputError, match=cause):
            command()
