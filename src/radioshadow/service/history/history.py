"""A site's history: made from every fix, kept for some days, and deleted on request."""

import math
import sqlite3
import threading
from collections import deque
from collections.abc import Callable
from typing import TypeVar

from radioshadow.errors import InputError
from radioshadow.service.alerts.events import ABOUT_PEOPLE
from radioshadow.service.history.span_file import SpanFile
from radioshadow.service.history.spans import Span, SpanMaker, with_downtime
from radioshadow.service.monitor import Monitor, Snapshot
from radioshadow.service.storage.database import DamagedError

T = TypeVar("T")
DAY = 24 * 3600
DEFAULT_DAYS = 90
SAVE_SECONDS = 10.0
"""A crash costs at most this much, which then reads as downtime."""
PRUNE_SECONDS = 600.0
UNDECIDED_SECONDS = 30.0
"""The last few seconds are not yet in any span, and are no downtime."""
MAX_UNSAVED = 100_000


class History:
    """Only `run` and the readers touch the disk, so no fault of it holds up a frame."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor, self._store = monitor, monitor.store
        self._file = SpanFile(monitor.folder.path / "history.sqlite")
        self._maker = SpanMaker()
        self._unsaved: deque[Span] = deque(maxlen=MAX_UNSAVED)
        self._memory_lock, self._file_lock = threading.Lock(), threading.RLock()
        self._chosen_days: int | None = self._store.load("history days", int | None, None)
        monitor.observers.append(self._observe)

    @property
    def days(self) -> int:
        return self._chosen_days or DEFAULT_DAYS

    def keep_for(self, days: int) -> None:
        self._chosen_days = days
        self._store.set("history days", days)
        self._forget(-math.inf, self._oldest_kept())

    def spans(self, start: float = -math.inf, end: float = math.inf) -> list[Span]:
        """All that reach into a time range, in order, with downtime since the history began."""
        oldest, now = self._oldest_kept(), self._monitor.now()
        start = max(start, oldest)
        with self._file_lock:
            try:
                stored, first = self._mending(
                    lambda: (self._file.read(start, end), self._file.first())
                )
            except (sqlite3.Error, DamagedError):
                stored, first = [], -math.inf  # What cannot be read shows as not watched.
            with self._memory_lock:
                recent = [*self._unsaved, *self._maker.open_spans()]
        latest = {(it.start, it.condition, it.zone): it for it in stored + recent}
        spans = [it for it in latest.values() if max(it.start, start) < min(it.end, end)]
        spans = [it.within(oldest, it.end) if it.start < oldest else it for it in spans]
        began = min([first, *(it.start for it in recent)])
        if recent and now - recent[-1].end < UNDECIDED_SECONDS:
            now = recent[-1].end
        return with_downtime(spans, max(start, began), min(end, now))

    def delete(self, start: float = -math.inf, end: float = math.inf) -> None:
        """The visits of a time range, and the readings and events that would tell of them."""
        self._monitor.note("deleted", "The owner deleted history.")
        self._forget(start, end)

    def run(self, stop: threading.Event) -> None:
        faults, pruned = self._store.faults, -math.inf
        with faults.tolerating("history"), self._file_lock:
            self._mending(self._file.check)
        while True:
            stopping = stop.wait(SAVE_SECONDS)
            with faults.tolerating("history"):
                self.save()
                if self._monitor.now() - pruned >= PRUNE_SECONDS:
                    self._prune()
                    pruned = self._monitor.now()
            if stopping:
                return

    def save(self) -> None:
        with self._file_lock:
            with self._memory_lock:
                ended, going_on = list(self._unsaved), self._maker.open_spans()
                self._unsaved.clear()
            try:
                self._mending(lambda: self._file.write(ended + going_on))
            except Exception:
                self._keep_in_memory(ended)
                raise

    def _observe(self, snapshot: Snapshot) -> None:
        if model := snapshot.model:
            with self._memory_lock:
                period = self._monitor.receiver.period
                self._unsaved += self._maker.observe(snapshot.fix, model.site, period)

    def _oldest_kept(self) -> float:
        return self._monitor.now() - self.days * DAY

    def _prune(self) -> None:
        # Events and readings have limits of their own, which only the owner's choice overrides.
        if self._chosen_days:
            self._forget(-math.inf, self._oldest_kept())
        else:
            self._cut(-math.inf, self._oldest_kept())

    def _forget(self, start: float, end: float) -> None:
        everything = (start, end) == (-math.inf, math.inf)
        with self._file_lock:
            self._store.forget(ABOUT_PEOPLE, start, end)
            try:
                self._monitor.forget_readings(start, end)
                self._cut(start, end, self._file.delete if everything else None)
            except (sqlite3.Error, DamagedError, OSError) as error:
                raise InputError(f"the history could not be deleted: {error}") from error

    def _cut(self, start: float, end: float, cut_file: Callable[[], None] | None = None) -> None:
        with self._file_lock:
            with self._memory_lock:
                ended = [*self._unsaved, *self._maker.split(end)]
                self._unsaved.clear()
                self._unsaved += (piece for span in ended for piece in span.without(start, end))
            self._mending(cut_file or (lambda: self._file.cut(start, end)))

    def _keep_in_memory(self, older: list[Span]) -> None:
        with self._memory_lock:
            self._unsaved = deque([*older, *self._unsaved], MAX_UNSAVED)

    def _mending(self, use_file: Callable[[], T]) -> T:
        try:
            return use_file()
        except DamagedError as error:
            salvaged, name = self._file.set_aside()
            if self._file.path.exists():
                raise
            self._store.report_damage(
                f"{self._file.path.name} was damaged ({error}). What could be read is kept, and "
                f"the rest shows as not watched; the file is now {name}."
            )
        try:
            self._file.write(salvaged)
        except sqlite3.Error:
            self._keep_in_memory(salvaged)
            raise
        return use_file()
