"""What must outlive the process: events and small pieces of state."""

import io
import json
import logging
import sqlite3
import threading
import time
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from radioshadow.arrays import Arrays
from radioshadow.service.alerts.events import Event
from radioshadow.service.storage.database import (
    MAX_EVENTS,
    SCHEMA,
    DamagedError,
    Database,
    Overflow,
    Row,
    Rows,
)
from radioshadow.service.storage.faults import Faults

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0


class Store:
    """Lives in memory, so no call fails or waits because of the disk. Safe from any thread.

    A thread copies each change to the file at once, or as soon as the disk allows. `expected`
    says that the file should be there, so that its absence is a loss.
    """

    def __init__(self, path: Path, expected: bool = False) -> None:
        self.faults = Faults()
        self.damage: list[str] = []
        """What was found damaged, and what was done about it."""
        self._file, self._overflow = Database(path), Overflow(path.with_suffix(".overflow"))
        self._changed = threading.Condition()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.executescript(SCHEMA)
        self._closing = False
        self.forgetful = False
        """Nothing at all can be written, so changes will not outlive the process."""
        self._changes = self._attempted = 0

        rows, cause = self._file.read() if path.exists() else (Rows(), None)
        overflow = self._overflow.read()
        rows.write_to(self._db)
        overflow.write_to(self._db)
        self._saved_event = rows.events[-1][0] if rows.events else 0
        self._unsaved = set(overflow.state)
        self._forgotten: list[Row] = []
        self._overflowing = overflow != Rows()
        self.newest_event = max((event.id for event in self.events(1)), default=0)
        self.newest_event_at_start = self.newest_event
        if cause:
            self._replace_file(cause)
        elif expected and not path.exists():
            self.report_damage(f"{path.name} is missing, and with it all events and settings.")
        if self.damage:
            self.set("salvaged", True)
        self._changes += 1
        self._writer = threading.Thread(target=self._keep_saving, name="store", daemon=True)
        self._writer.start()
        self.settle()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._note_change()
        self._writer.join(timeout=30)

    def settle(self, timeout: float = 10.0) -> None:
        """Wait until all changes so far have been saved, or the disk has refused them."""
        with self._changed:
            wanted = self._changes
            self._changed.wait_for(lambda: self._attempted >= wanted, timeout)

    def add(self, events: Iterable[Event]) -> None:
        with self._changed:
            rows = [
                (number, it.time, it.kind, it.message, it.subject, it.alert)
                for number, it in enumerate(events, self.newest_event + 1)
            ]
            if rows:
                Rows(events=list(rows)).write_to(self._db)
                self.newest_event += len(rows)
                self._note_change()

    def forget(self, kinds: Collection[str], start: float, end: float) -> None:
        """Delete such events of a time range. The newest of all stays, so that ids keep rising."""
        with self._changed:
            events = self.events(MAX_EVENTS, self.newest_event, kinds=kinds, start=start, end=end)
            if ids := [(event.id,) for event in events]:
                Rows(forgotten=ids).write_to(self._db)
                self._forgotten += ids
                self._note_change()

    def report_damage(self, message: str) -> None:
        log.error("%s", message)
        self.damage.append(message)
        self.add([Event(round(time.time(), 3), "storage", message, alert=True)])

    def events(
        self,
        limit: int = 100,
        before: int | None = None,
        after: int = 0,
        *,
        kinds: Collection[str] = (),
        start: float | None = None,
        end: float | None = None,
        alert: bool | None = None,
    ) -> list[Event]:
        """The newest events with ids between `after` and `before`, newest first.

        The rest narrow them down: to these kinds, to times from `start` up to `end`, to alerts.
        """
        tests = {
            "id > ?": after,
            "id < ?": before,
            "kind IN (SELECT value FROM json_each(?))": json.dumps([*kinds]) if kinds else None,
            "time >= ?": start,
            "time < ?": end,
            "alert = ?": alert,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        clauses = f"{' AND '.join(given)} ORDER BY id DESC LIMIT ?"
        return self._select(clauses, *given.values(), limit)

    def alerts_after(self, event: int, limit: int) -> list[Event]:
        """The oldest alerts that follow an event, oldest first."""
        return self._select("alert AND id > ? ORDER BY id LIMIT ?", event, limit)

    def events_numbered(self, ids: Collection[int]) -> list[Event]:
        return self._select("id IN (SELECT value FROM json_each(?))", json.dumps([*ids]))

    def get(self, name: str, default: Any = None) -> Any:
        """What `set` was given, as JSON data."""
        return self.load(name, Any, default)

    def load(self, name: str, shape: Any, default: Any) -> Any:
        """What `set` was given, as a value of the type `shape`. A damaged one is reported."""
        value = self._read(name)
        try:
            return default if value is None else TypeAdapter(shape).validate_json(value)
        except ValidationError:
            self._set_value_aside(name, value or b"")
            return default

    def has_lost(self, name: str) -> bool:
        """Whether the name has no value, though it may have had one before some damage."""
        damaged = self._read("salvaged") or self._read(f"damaged {name}")
        return bool(damaged) and self._read(name) is None

    def set(self, name: str, value: Any) -> None:
        """Keep JSON data, which may hold dataclasses."""
        self._write(name, json.dumps(value, default=vars).encode())

    def get_arrays(self, name: str) -> Arrays:
        if not (value := self._read(name)):
            return {}
        try:
            return dict(np.load(io.BytesIO(value), allow_pickle=False))
        except Exception:  # A bad bit surfaces as any of a dozen errors, by where it lies.
            self._set_value_aside(name, value)
            return {}

    def set_arrays(self, name: str, arrays: Arrays) -> None:
        packed = io.BytesIO()
        np.savez(packed, allow_pickle=False, **arrays)
        self._write(name, packed.getvalue())

    def _select(self, clauses: str, *values: object) -> list[Event]:
        query = f"SELECT time, kind, message, subject, alert, id FROM events WHERE {clauses}"
        with self._changed:
            rows = self._db.execute(query, values).fetchall()
        return [
            Event(time, kind, message, subject, bool(alert), number)
            for time, kind, message, subject, alert, number in rows
        ]

    def _read(self, name: str) -> bytes | None:
        """An empty value is one that was set aside."""
        with self._changed:
            row = self._db.execute("SELECT value FROM state WHERE name = ?", (name,)).fetchone()
        return (row[0] or None) if row else None

    def _write(self, name: str, value: bytes) -> None:
        with self._changed:
            if value != self._read(name):
                Rows(state={name: value}).write_to(self._db)
                self._unsaved.add(name)
                self._note_change()

    def _set_value_aside(self, name: str, value: bytes) -> None:
        self._write(f"damaged {name}", value)
        self._write(name, b"")
        self.report_damage(f"The saved {name!r} in {self._file.path.name} was damaged: set aside.")

    def _note_change(self) -> None:
        self._changes += 1
        self._changed.notify_all()

    def _keep_saving(self) -> None:
        failing = closing = False
        while not closing:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._changes > self._attempted, RETRY_SECONDS if failing else None
                )
                changes, closing = self._changes, self._closing
            failing = True
            with self.faults.tolerating("events"):
                self._save()
                failing = False
            with self._changed:
                self._attempted = changes
                self._changed.notify_all()

    def _save(self) -> None:
        write = self._file.write
        if not self._file.path.exists():
            write = self._file.create
            self._mark_all_unsaved()
        with self._changed:
            events = self._db.execute("SELECT * FROM events WHERE id > ?", (self._saved_event,))
            rows = Rows(events.fetchall(), {it: self._read(it) or b"" for it in self._unsaved})
            rows.forgotten = list(self._forgotten)
            self._unsaved.clear()
        try:
            write(rows)
        except Exception as error:
            with self._changed:
                self._unsaved |= rows.state.keys()
            self.forgetful = not self._overflow.write(rows)
            self._overflowing = True
            if isinstance(error, DamagedError):
                self._replace_file(str(error))
            raise
        with self._changed:
            del self._forgotten[: len(rows.forgotten)]
        self._saved_event = rows.events[-1][0] if rows.events else self._saved_event
        self.forgetful = False
        self._overflow.reserve()
        if self._overflowing:
            self._overflow.write(Rows())
            self._overflowing = False

    def _replace_file(self, cause: str) -> None:
        """The next save makes a new file of all that is in memory."""
        message = f"{self._file.path.name} was damaged ({cause})."
        aside = self._file.set_aside()
        if not self._file.path.exists():
            self.report_damage(f"{message} What could be read is in use; the file is now {aside}.")
        elif message not in self.damage:
            self.report_damage(message)

    def _mark_all_unsaved(self) -> None:
        with self._changed:
            self._saved_event = 0
            self._unsaved = {name for (name,) in self._db.execute("SELECT name FROM state")}
