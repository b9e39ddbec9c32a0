"""Everything that touches the disk after a frame, on a thread of its own."""

import logging
import queue
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from radioshadow.data.frames import Frame
from radioshadow.service.alerts.events import Event
from radioshadow.service.ingest.receiver import Layout
from radioshadow.service.storage.rolling import Checkpoint, RollingRecording
from radioshadow.service.storage.store import Store

log = logging.getLogger(__name__)

BACKLOG = 128
MAX_UNSAVED_EVENTS = 1000


@dataclass(frozen=True)
class Entry:
    frame: Frame
    layout: Layout
    events: list[Event]
    checkpoint: Checkpoint | None


class Journal:
    """A failing disk is reported in `faults` and tried again; it never stops the pipeline."""

    def __init__(self, store: Store, rolling: RollingRecording) -> None:
        self.faults: dict[str, str] = {}
        self._store, self._rolling = store, rolling
        self._entries: queue.Queue[Entry | None] = queue.Queue(BACKLOG)
        self._unsaved: deque[Event] = deque(maxlen=MAX_UNSAVED_EVENTS)
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)
        self._thread.start()

    def add(self, entry: Entry) -> None:
        self._entries.put(entry)

    def settle(self) -> None:
        """Wait until all that was added has been written."""
        self._entries.join()

    def close(self) -> None:
        self._entries.put(None)
        self._thread.join()
        with self._tolerating("recording"):
            self._rolling.flush()

    def _run(self) -> None:
        while entry := self._entries.get():
            self._write(entry)
            self._entries.task_done()
        self._entries.task_done()

    def _write(self, entry: Entry) -> None:
        self._unsaved.extend(entry.events)
        if self._unsaved:
            with self._tolerating("events"):
                self._store.add(self._unsaved)
                self._unsaved.clear()
        if entry.checkpoint and entry.checkpoint.memory:
            with self._tolerating("memory"):
                self._store.set_arrays("memory", entry.checkpoint.memory)
        with self._tolerating("recording", mended=entry.checkpoint is not None):
            self._rolling.append(entry.frame, entry.layout, entry.checkpoint)

    @contextmanager
    def _tolerating(self, what: str, mended: bool = True) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # If this thread ended, frames would wait for it for ever.
            if what not in self.faults:
                log.error("cannot write the %s: %s", what, error)
            self.faults[what] = f"cannot write the {what}: {error}"
        else:
            if mended:
                self.faults.pop(what, None)
