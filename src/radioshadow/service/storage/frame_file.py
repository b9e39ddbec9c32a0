"""Live frames as a native recording that reads back frame for frame."""

import gzip
import io
from pathlib import Path

from radioshadow.data.frames import ONE_CHANNEL, Frame
from radioshadow.errors import InputError
from radioshadow.io.formats.native import NativeWriter
from radioshadow.service.ingest.receiver import Layout


class FrameRows:
    """Turns frames into CSV, to be taken away in pieces."""

    def __init__(self) -> None:
        self._rows = io.BytesIO()
        self._current: tuple[Layout, NativeWriter] | None = None

    def write(self, frame: Frame, layout: Layout) -> None:
        if self._current is None or self._current[0] != layout:
            first = self._current is None
            if self._current and self._current[0].channels == ONE_CHANNEL != layout.channels:
                raise InputError("the nodes began to name channels in mid-recording; start again")
            writer = NativeWriter(self._rows, layout.site, layout.channels, first, framed=True)
            self._current = layout, writer
        self._current[1].write(frame)

    def take(self) -> bytes:
        rows = self._rows.getvalue()
        self._rows.seek(0)
        self._rows.truncate()
        return rows


class FrameFile(FrameRows):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.size = 0

    def flush(self) -> None:
        """Append whole rows, as a whole gzip member, so the file is valid if the process dies."""
        if rows := self.take():
            with self.path.open("ab") as file:
                self.size += file.write(
                    gzip.compress(rows, 1) if self.path.suffix == ".gz" else rows
                )
