"""Frames on their way to the rolling recording, on a thread of its own, and back from it."""

import queue
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from radioshadow.data.frames import Frame, Recording
from radioshadow.model.trained import Model
from radioshadow.service.ingest.receiver import Layout
from radioshadow.service.storage.faults import Faults
from radioshadow.service.storage.frame_file import FrameRows
from radioshadow.service.storage.memory import resume
from radioshadow.service.storage.rolling import Checkpoint, RollingRecording
from radioshadow.step import Step

BACKLOG = 128
STALL_SECONDS = 1.0
WARM_UP_SECONDS = 10.0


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

    def forget(self, start: float, end: float) -> None:
        self.settle()
        self._rolling.forget(start, end)

    def recordings(self, start: float, end: float, layout: Layout) -> Iterator[Recording]:
        """What is still held of a time range, about a minute at a time."""
        self.settle()
        for _, frames in self._rolling.segments(start, end, layout):
            yield frames[(frames.times >= start) & (frames.times <= end)]

    def as_csv(self, start: float, end: float, layout: Layout) -> Iterator[bytes]:
        rows = FrameRows()
        for frames in self.recordings(start, end, layout):
            for frame in frames:
                rows.write(frame, layout)
                yield rows.take()

    def replay(self, start: float, end: float, layout: Layout, model: Model) -> Iterator[Step]:
        self.settle()
        pipeline = None
        for checkpoint, frames in self._rolling.segments(start - WARM_UP_SECONDS, end, layout):
            if pipeline is None or checkpoint.fresh:
                pipeline = resume(model, checkpoint.memory)
            steps = map(pipeline.step, frames[frames.times <= end])
            yield from (step for step in steps if step.fix.time >= start)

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
