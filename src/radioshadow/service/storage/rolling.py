"""The last week of frames, in a folder that never outgrows its limit."""

import logging
import lzma
import shutil
import threading
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from radioshadow.data.frames import Frame, Recording
from radioshadow.service.ingest.receiver import Layout
from radioshadow.service.storage.segment import Checkpoint, Segment, as_record, segments_in

__all__ = ["Checkpoint", "RollingRecording"]
log = logging.getLogger(__name__)

SEGMENT_SECONDS = 60
MAX_SEGMENTS = 8 * 24 * 60
"""A day over the week, since restarts and new backgrounds cut segments short."""
MAX_TAIL_BYTES = 4_000_000
FLUSH_SECONDS = 1.0
SPARE_BYTES = 50_000_000
"""Left free on the disk, so that events can still be stored."""
DAMAGE = ValueError, KeyError, OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile


class RollingRecording:
    """One thread appends; any may read or forget."""

    def __init__(self, folder: Path, limit: int) -> None:
        with suppress(
            OSError
        ):  # On a full disk it is tried again, and reported, with each segment.
            folder.mkdir(exist_ok=True)
        self._folder, self._limit = folder, limit
        self._open_limit = min(limit / 4, 16 * MAX_TAIL_BYTES)
        self._lock = threading.Lock()
        for unfinished in folder.glob(".*.partial"):
            unfinished.unlink()
        found = segments_in(folder)
        self._number = found[-1].number if found else 0
        self._open = found.pop() if found else None
        self._closed = deque((segment, segment.size()) for segment in found)
        self._closed_bytes = sum(size for _, size in self._closed)
        self._unwritten, self._open_bytes, self._flushed = bytearray(), 0, 0.0
        with suppress(OSError):
            self._retire()

    def append(self, frame: Frame, layout: Layout, checkpoint: Checkpoint | None) -> None:
        """Segments start only at checkpoints, so that each can be replayed by itself."""
        with self._lock:
            if checkpoint and self._limit and (checkpoint.fresh or self._is_full(frame.time)):
                self._rotate(frame.time, layout, checkpoint)
            if self._open and self._open_bytes < self._open_limit:
                record = as_record(frame)
                self._unwritten += record
                self._open_bytes += len(record)
                if abs(frame.time - self._flushed) >= FLUSH_SECONDS:
                    self._flushed = frame.time
                    self._flush()

    def flush(self) -> None:
        with self._lock:
            self._flush()

    def forget(self, start: float, end: float) -> None:
        """Delete the segments that reach into a time range."""
        with self._lock:
            doomed = set(self._reaching(start, end))
            if self._open in doomed:
                self._open, self._unwritten = None, bytearray()
            for segment in doomed:
                segment.delete()
            self._closed = deque(it for it in self._closed if it[0] not in doomed)
            self._closed_bytes = sum(size for _, size in self._closed)

    def segments(
        self, start: float, end: float, layout: Layout
    ) -> Iterator[tuple[Checkpoint, Recording]]:
        """The segments that reach into a time range, less any that cannot be read."""
        with self._lock:
            with suppress(OSError):  # What is on a full disk can still be read.
                self._flush()
            wanted = self._reaching(start, end)
        for segment in wanted:
            try:
                yield segment.read(layout)
            except DAMAGE as error:
                log.warning("left %s out: %s", segment.path.name, error)

    def _reaching(self, start: float, end: float) -> list[Segment]:
        """A segment is taken to last until the next begins."""
        kept = [segment for segment, _ in self._closed] + ([self._open] if self._open else [])
        return [
            segment
            for segment, following in zip(kept, [*kept[1:], None], strict=False)
            if segment.start <= end and not (following and segment.start <= following.start < start)
        ]

    def _is_full(self, now: float) -> bool:
        return (
            self._open is None
            or now - self._open.start >= SEGMENT_SECONDS
            or self._open_bytes >= min(self._open_limit / 2, MAX_TAIL_BYTES)
        )

    def _rotate(self, now: float, layout: Layout, checkpoint: Checkpoint) -> None:
        self._flush()
        self._retire()
        self._folder.mkdir(exist_ok=True)
        if shutil.disk_usage(self._folder).free < SPARE_BYTES:
            raise OSError(f"{self._folder}: the disk is nearly full, so nothing is being recorded")
        self._number += 1
        self._open = Segment.create(self._folder, self._number, now, layout, checkpoint)
        self._open_bytes = self._open.size()

    def _retire(self) -> None:
        if segment := self._open:
            self._open = None
            with suppress(*DAMAGE):  # Unpacked, it reads just as well.
                segment.pack()
            self._closed.append((segment, segment.size()))
            self._closed_bytes += self._closed[-1][1]
        room = self._limit - self._open_limit
        while self._closed_bytes > room or len(self._closed) >= MAX_SEGMENTS:
            segment, size = self._closed.popleft()
            self._closed_bytes -= size
            segment.delete()

    def _flush(self) -> None:
        records, self._unwritten = bytes(self._unwritten), bytearray()
        try:
            if self._open and records:
                self._open.append(records)
        except OSError:
            self._retire()  # It may end in half a record.
            raise
