"""The last hours of frames, in a folder of native recordings that never outgrows its limit."""

import logging
import shutil
import threading
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from radioshadow.arrays import Arrays
from radioshadow.data.frames import Frame, Recording
from radioshadow.io.recordings import read_recording
from radioshadow.service.ingest.receiver import Layout
from radioshadow.service.storage.frame_file import FrameFile

log = logging.getLogger(__name__)

SEGMENT_SECONDS = 60
MAX_SEGMENTS = 7 * 24 * 60
FLUSH_SECONDS = 1.0
SPARE_BYTES = 50_000_000
"""Left free on the disk, so that events can still be stored."""


@dataclass(frozen=True)
class Checkpoint:
    """What the pipeline remembered just before a frame."""

    memory: Arrays
    fresh: bool
    """The pipeline was built anew here, from that memory."""


@dataclass(frozen=True)
class _Segment:
    """Named `<number>-<start in ms>.csv.gz`: numbers keep their order when a clock does not."""

    path: Path

    @property
    def number(self) -> int:
        return int(self.path.name.partition("-")[0])

    @property
    def start(self) -> float:
        return int(self.path.name.partition("-")[2].removesuffix(".csv.gz")) / 1000

    @property
    def checkpoint_path(self) -> Path:
        return self.path.with_suffix("").with_suffix(".npz")

    def size(self) -> int:
        return sum(it.stat().st_size for it in (self.path, self.checkpoint_path) if it.exists())


class RollingRecording:
    """One thread appends; any may read."""

    def __init__(self, folder: Path, limit: int) -> None:
        folder.mkdir(exist_ok=True)
        self._folder, self._limit = folder, limit
        self._lock = threading.Lock()
        found = sorted(map(_Segment, folder.glob("[0-9]*-[0-9]*.csv.gz")), key=lambda s: s.number)
        self._closed = deque((segment, segment.size()) for segment in found)
        self._closed_bytes = sum(size for _, size in self._closed)
        self._open: FrameFile | None = None
        self._number = found[-1].number if found else 0
        self._flushed = 0.0
        self._prune()

    def append(self, frame: Frame, layout: Layout, checkpoint: Checkpoint | None) -> None:
        """Segments start only at checkpoints, so that each can be replayed by itself."""
        with self._lock:
            if checkpoint and self._limit and (checkpoint.fresh or self._is_full(frame.time)):
                self._rotate(frame.time, checkpoint)
            if self._open and self._open.size < self._limit / 4:
                self._open.write(frame, layout)
                if frame.time - self._flushed >= FLUSH_SECONDS:
                    self._flushed = frame.time
                    self._flush()

    def flush(self) -> None:
        with self._lock:
            self._flush()

    def segments(
        self, start: float, end: float, layout: Layout
    ) -> Iterator[tuple[Checkpoint, Recording]]:
        """The segments that reach into a time range, less any that no longer fit the site."""
        with self._lock:
            self._flush()
            kept = [segment for segment, _ in self._closed]
            kept += [_Segment(self._open.path)] if self._open else []
        for segment, following in zip(kept, [*kept[1:], None], strict=False):
            ends_before = following and segment.start <= following.start <= start
            if segment.start > end or ends_before:
                continue
            try:
                recording = read_recording(segment.path, layout.site, channels=layout.channels)
                with np.load(segment.checkpoint_path, allow_pickle=False) as saved:
                    memory = dict(saved)
            except (ValueError, OSError, EOFError, zlib.error, zipfile.BadZipFile) as error:
                log.warning("left %s out: %s", segment.path.name, error)
                continue
            fresh = bool(memory.pop("fresh"))
            yield Checkpoint(memory, fresh), recording

    def _is_full(self, now: float) -> bool:
        return (
            self._open is None
            or now - _Segment(self._open.path).start >= SEGMENT_SECONDS
            or self._open.size >= self._limit / 8
        )

    def _rotate(self, now: float, checkpoint: Checkpoint) -> None:
        self._flush()
        self._retire()
        self._prune()
        if shutil.disk_usage(self._folder).free < SPARE_BYTES:
            raise OSError(f"{self._folder}: the disk is nearly full, so nothing is being recorded")
        self._number += 1
        segment = _Segment(self._folder / f"{self._number:08d}-{round(now * 1000)}.csv.gz")
        np.savez(
            segment.checkpoint_path, allow_pickle=False, fresh=checkpoint.fresh, **checkpoint.memory
        )
        self._open = FrameFile(segment.path)

    def _retire(self) -> None:
        if self._open:
            segment, self._open = _Segment(self._open.path), None
            self._closed.append((segment, segment.size()))
            self._closed_bytes += self._closed[-1][1]

    def _prune(self) -> None:
        # The last quarter is kept for the segment that is being written.
        while self._closed_bytes > 0.75 * self._limit or len(self._closed) >= MAX_SEGMENTS:
            segment, size = self._closed.popleft()
            self._closed_bytes -= size
            segment.checkpoint_path.unlink(missing_ok=True)
            segment.path.unlink(missing_ok=True)

    def _flush(self) -> None:
        try:
            if self._open:
                self._open.flush()
        except OSError:
            self._retire()  # It may end in half a write.
            raise
