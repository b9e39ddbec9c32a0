"""Saving a live source as a native recording."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from radioshadow.data.frames import Frame
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.service.ingest.receiver import Layout, Receiver
from radioshadow.service.ingest.source import Source, keep_running
from radioshadow.service.storage.frame_file import FrameFile
from radioshadow.service.workers import Workers


def listen(source: Source, site: Site) -> Iterator[tuple[Frame, Layout]]:
    """A source's frames, silent ones included, until it ends."""
    receiver, workers = Receiver(site.name), Workers()
    receiver.arrange(site)
    workers.start("source", lambda stop: keep_running(source, receiver, stop), wait=False)
    try:
        while True:
            ended, taken = receiver.ended, receiver.next_frame()
            workers.wait(0)
            if ended and taken and np.isnan(taken[0].rss).all():
                return
            if taken:
                yield taken
    finally:
        receiver.end()
        workers.stop()


class Recorder:
    """The file is whole after each frame, so nothing is lost however the recording is ended."""

    def __init__(self, path: Path) -> None:
        if path.exists():
            raise InputError(f"{path}: exists already; choose another name or remove it")
        if not path.parent.is_dir():
            raise InputError(f"{path}: the folder {path.parent} does not exist")
        self.frames = 0
        self.first = self.last = 0.0
        self._path = path
        self._file: FrameFile | None = None

    def add(self, frame: Frame, layout: Layout) -> None:
        if self._file is None:
            if np.isnan(frame.rss).all():
                return
            self._file, self.first = FrameFile(self._path), frame.time
        self._file.write(frame, layout)
        self._file.flush()
        self.frames, self.last = self.frames + 1, frame.time
