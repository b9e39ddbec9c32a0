"""What must outlive the process: events and small pieces of state, in SQLite."""

import io
import json
import sqlite3
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from radioshadow.arrays import Arrays
from radioshadow.errors import InputError
from radioshadow.service.alerts.events import Event

SCHEMA_VERSION = 1
MAX_EVENTS = 100_000
SCHEMA = f"""
BEGIN;
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    time REAL NOT NULL,
    kind TEXT NOT NULL,
    message TEXT NOT NULL,
    subject TEXT,
    alert INTEGER NOT NULL
);
CREATE TABLE state (name TEXT PRIMARY KEY, value BLOB NOT NULL);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


class Store:
    """Every write is on disk when it returns. Safe to call from any thread."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        try:
            self._db = sqlite3.connect(path, check_same_thread=False)
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version not in (0, SCHEMA_VERSION):
                raise InputError(
                    f"{path}: schema version {version}, but this release reads {SCHEMA_VERSION}"
                )
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
            if version == 0:
                self._db.executescript(SCHEMA)
        except sqlite3.Error as error:
            raise InputError(f"{path}: {error}") from error
        self.newest_event = max((event.id for event in self.events(1)), default=0)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def add(self, events: Iterable[Event]) -> None:
        insert = "INSERT INTO events (time, kind, message, subject, alert) VALUES (?, ?, ?, ?, ?)"
        rows = [(it.time, it.kind, it.message, it.subject, it.alert) for it in events]
        with self._lock:
            with self._db:
                self._db.executemany(insert, rows)
                (newest,) = self._db.execute("SELECT ifnull(max(id), 0) FROM events").fetchone()
                self._db.execute("DELETE FROM events WHERE id <= ?", (newest - MAX_EVENTS,))
            self.newest_event = newest

    def events(self, limit: int = 100, before: int | None = None, after: int = 0) -> list[Event]:
        """The newest events with ids between `after` and `before`, newest first."""
        return self._select(
            "id > ?1 AND (?2 IS NULL OR id < ?2) ORDER BY id DESC LIMIT ?3", after, before, limit
        )

    def alerts_after(self, event: int, limit: int) -> list[Event]:
        """The oldest alerts that follow an event, oldest first."""
        return self._select("alert AND id > ? ORDER BY id LIMIT ?", event, limit)

    def get(self, name: str, default: Any = None) -> Any:
        value = self._read(name)
        return default if value is None else json.loads(value)

    def set(self, name: str, value: Any) -> None:
        self._write(name, json.dumps(value).encode())

    def get_arrays(self, name: str) -> Arrays:
        value = self._read(name)
        return {} if value is None else dict(np.load(io.BytesIO(value), allow_pickle=False))

    def set_arrays(self, name: str, arrays: Arrays) -> None:
        packed = io.BytesIO()
        np.savez(packed, allow_pickle=False, **arrays)
        self._write(name, packed.getvalue())

    def _select(self, clauses: str, *values: int | None) -> list[Event]:
        query = f"SELECT time, kind, message, subject, alert, id FROM events WHERE {clauses}"
        with self._lock:
            rows = self._db.execute(query, values).fetchall()
        return [
            Event(time, kind, message, subject, bool(alert), number)
            for time, kind, message, subject, alert, number in rows
        ]

    def _read(self, name: str) -> bytes | None:
        with self._lock:
            row = self._db.execute("SELECT value FROM state WHERE name = ?", (name,)).fetchone()
        return row[0] if row else None

    def _write(self, name: str, value: bytes) -> None:
        with self._lock, self._db:
            self._db.execute("REPLACE INTO state VALUES (?, ?)", (name, value))
