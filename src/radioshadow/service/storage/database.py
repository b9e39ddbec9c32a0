"""The event database as a file: read once at the start, and from then on only written."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from radioshadow.errors import InputError
from radioshadow.io.atomic import replacing
from radioshadow.service.storage.faults import set_aside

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
EVENT_TYPES = (int, float, str, str, str | None, int)
UNREACHABLE = ("SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_PERM")
"""Errors that say nothing against the file itself."""
OVERFLOW_BYTES = 256 * 1024
OVERFLOW_EVENTS = 300

Row = tuple[Any, ...]


@dataclass
class Rows:
    """Rows of the two tables: all of them, or those that have changed."""

    events: list[Row] = field(default_factory=list)
    state: dict[str, bytes] = field(default_factory=dict)
    forgotten: list[Row] = field(default_factory=list)
    """The ids of events to delete."""

    def write_to(self, db: sqlite3.Connection) -> None:
        with db:
            db.executemany("REPLACE INTO events VALUES (?, ?, ?, ?, ?, ?)", self.events)
            db.executemany("REPLACE INTO state VALUES (?, ?)", self.state.items())
            db.executemany("DELETE FROM events WHERE id = ?", self.forgotten)
            if self.events:
                db.execute("DELETE FROM events WHERE id <= ?", (self.events[-1][0] - MAX_EVENTS,))


class DamagedError(Exception):
    """The file is not the database that was written."""


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> tuple[Rows, str | None]:
        """All that can be read, and what is wrong with the file, if anything."""
        rows = Rows()
        try:
            with closing(self._connect()) as db:
                # This way a write-ahead log is read without a shared-memory file, which needs room.
                db.execute("PRAGMA locking_mode = EXCLUSIVE")
                self._check_version(db)
                events = {row[0]: row for row in readable_rows(db, "events")}
                state = {row[0]: row[1] for row in readable_rows(db, "state")}
                rows.events = [row for _, row in sorted(events.items()) if _is(row, EVENT_TYPES)]
                rows.state = dict(row for row in state.items() if _is(row, (str, bytes)))
                (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
                whole = (len(rows.events), len(rows.state)) == (len(events), len(state))
                return rows, None if verdict == "ok" and whole else "parts of it are unreadable"
        except (sqlite3.Error, DamagedError, UnicodeError) as error:
            if getattr(error, "sqlite_errorname", "").startswith(UNREACHABLE):
                raise InputError(f"{self.path}: {error}") from error
            return rows, str(error)

    def write(self, rows: Rows) -> None:
        try:
            with closing(self._connect()) as db:
                # With no write-ahead log, the one file holds everything after each commit.
                db.executescript("PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL;")
                db.execute("PRAGMA secure_delete = ON")
                self._check_version(db)
                rows.write_to(db)
        except sqlite3.Error as error:
            if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise DamagedError(error) from error
            raise

    def set_aside(self) -> str:
        name = set_aside(self.path)
        for suffix in ("-wal", "-shm", "-journal"):
            with suppress(OSError):
                Path(f"{self.path}{suffix}").rename(self.path.with_name(name + suffix))
        return name

    def create(self, rows: Rows) -> None:
        """It appears whole or not at all: an empty one would read as disarmed."""
        with closing(sqlite3.connect(":memory:")) as db, replacing(self.path) as file:
            db.executescript(SCHEMA)
            rows.write_to(db)
            file.write(db.serialize())

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=rw", uri=True)
        db.text_factory = lambda text: text.decode(errors="replace")
        return db

    def _check_version(self, db: sqlite3.Connection) -> None:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version == 0:
            raise DamagedError("it is empty")
        if version != SCHEMA_VERSION:
            raise InputError(
                f"{self.path}: schema version {version}, but this release reads {SCHEMA_VERSION}"
            )


def readable_rows(db: sqlite3.Connection, table: str) -> Iterator[Row]:
    """A table's rows. If a page is bad, those before it, and then those after it."""
    for order in ("ASC", "DESC"):
        with suppress(sqlite3.DatabaseError):
            yield from db.execute(f"SELECT * FROM {table} ORDER BY rowid {order}")
            return


def _is(row: Row, types: tuple[Any, ...]) -> bool:
    return all(map(isinstance, row, types))


class Overflow:
    """Room set aside in good times, for the changes that a full disk keeps out of the database.

    It is overwritten in place, which takes no new space.
    """

    def __init__(self, path: Path) -> None:
        self._path = path

    def reserve(self) -> None:
        with suppress(OSError), self._path.open("ab") as file:
            file.write(bytes(max(OVERFLOW_BYTES - file.tell(), 0)))

    def read(self) -> Rows:
        try:
            events, state = json.loads(zlib.decompress(self._path.read_bytes()))
        except (OSError, zlib.error):
            return Rows()
        return Rows(list(map(tuple, events)), {name: it.encode() for name, it in state.items()})

    def write(self, rows: Rows) -> bool:
        """Whether it worked. Arrays are left out: they are large, and can be learnt again."""
        state = {name: it.decode() for name, it in rows.state.items() if it.isascii()}
        packed = zlib.compress(json.dumps([rows.events[-OVERFLOW_EVENTS:], state]).encode())
        with suppress(OSError), self._path.open("r+b") as file:
            file.write(packed)
            file.flush()
            os.fsync(file.fileno())
            return True
        return False
