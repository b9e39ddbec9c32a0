"""Frames on their way to the rolling recording, on a thread of its own."""

import queue
import threading
from dataclasses import dataclass

from radioshadow.data.frames import Frame
from radioshadow.service.ingest.receiver import Layout
from radioshadow.service.storage.faults import Faults
from radioshadow.service.storage.rolling import Checkpoint, RollingRecording

BACKLOG = 128
STALL_SECONDS = 1.0


@dataclass(frozen=True)
class Entry:
    frame: Frame
    layout: Layout
    checkpoint: Checkpoint | None


class Journal:
    """A failing or stalled disk costs frames of the recording; it never stops the pipeline."""

    def __init__(self, rolling: RollingRecording, faults: Faults) -> None:
        self._rolling, self._faults = rolling, faults
        self._entries: queue.Queue[Entry | None] = queue.Queue(BACKLOG)
        self._stalled = False
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)
        self._thread.start()

    def add(self, entry: Entry) -> bool:
        """False if the frame was left out, so that the next must start a new segment."""
        try:
            self._entries.put(entry, block=not self._stalled, timeout=STALL_SECONDS)
            self._stalled = False
        except queue.Full:
            self._faults.failed("recording", "the disk does not answer")
            self._stalled = True
        return not self._stalled

    def settle(self) -> None:
        """Wait until all that was added has been written."""
        self._entries.join()

    def close(self) -> None:
        self._entries.put(None)
        self._thread.join()
        with self._faults.tolerating("recording"):
            self._rolling.flush()

    def _run(self) -> None:
        while entry := self._entries.get():
            with self._faults.tolerating("recording", mends=entry.checkpoint is not None):
                self._rolling.append(entry.frame, entry.layout, entry.checkpoint)
            self._entries.task_done()
        self._entries.task_done()
