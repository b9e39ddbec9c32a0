"""The history on disk: one SQLite table, apart from the events so that it can go by itself."""

import math
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import get_args

from radioshadow.service.history.presence import Condition
from radioshadow.service.history.spans import Span
from radioshadow.service.storage.database import DamagedError, readable_rows
from radioshadow.service.storage.faults import set_aside

VERSION = 1
SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS spans (
    start REAL NOT NULL, end REAL NOT NULL, condition TEXT NOT NULL, zone TEXT NOT NULL,
    UNIQUE (start, condition, zone)
);
PRAGMA user_version = {VERSION};
COMMIT;
"""
CONDITIONS = get_args(Condition)


class SpanFile:
    """Raises DamagedError if the file is spoilt, and sqlite3.Error if the disk is at fault."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def check(self) -> None:
        with self._open() as db:
            if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise DamagedError("parts of it are unreadable")

    def write(self, spans: Iterable[Span]) -> None:
        """A span takes the place of its own earlier, shorter self."""
        with self._open() as db:
            _insert(db, spans)

    def read(self, start: float, end: float) -> list[Span]:
        with self._open() as db:
            return _spans(
                db.execute("SELECT * FROM spans WHERE end > ? AND start < ?", (start, end))
            )

    def first(self) -> float:
        with self._open() as db:
            return float(db.execute("SELECT min(start) FROM spans").fetchone()[0] or math.inf)

    def cut(self, start: float, end: float) -> None:
        """Remove a time range; what sticks out of it on either side stays."""
        with self._open() as db:
            overlapping = "FROM spans WHERE end >= ? AND start < ?"
            spans = _spans(db.execute(f"SELECT * {overlapping}", (start, end)))
            db.execute(f"DELETE {overlapping}", (start, end))
            _insert(db, (piece for span in spans for piece in span.without(start, end)))

    def delete(self) -> None:
        """Everything, damaged copies too. This needs no free space."""
        for path in self.path.parent.glob(f"{self.path.name}*"):
            path.unlink()

    def set_aside(self) -> tuple[list[Span], str]:
        """What can still be read of a damaged file, and its new name."""
        spans: list[Span] = []
        with suppress(sqlite3.Error, DamagedError), self._open() as db:
            spans = _spans(readable_rows(db, "spans"))
        return spans, set_aside(self.path)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path)) as db, db:
                db.text_factory = lambda text: text.decode(errors="replace")
                db.execute("PRAGMA secure_delete = ON")
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version == 0:
                    db.executescript(SCHEMA)
                elif version != VERSION:
                    raise DamagedError(
                        f"its version is {version}, and this release reads {VERSION}"
                    )
                yield db
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith(
                ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
            ):
                raise DamagedError(error) from error
            raise


def _insert(db: sqlite3.Connection, spans: Iterable[Span]) -> None:
    rows = ((it.start, it.end, it.condition, it.zone or "") for it in spans)
    db.executemany("REPLACE INTO spans VALUES (?, ?, ?, ?)", rows)


def _spans(rows: Iterable[tuple[float, float, Condition, str]]) -> list[Span]:
    """A row that makes no sense is left out, so its time reads as not watched."""
    return [
        Span(start, end, condition, zone or None)
        for start, end, condition, zone in rows
        if condition in CONDITIONS and (type(start), type(end), type(zone)) == (float, float, str)
    ]
