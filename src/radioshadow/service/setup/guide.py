"""The guided survey, for the browser and the terminal alike: what to ask for, and recording it."""

import math
import queue
import shlex
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from radioshadow.data.frames import Frame
from radioshadow.data.labels import Labels, Point, Span
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.io.formats.native import NativeWriter
from radioshadow.io.labels_file import write_labels
from radioshadow.io.site_file import write_site
from radioshadow.progress import Progress
from radioshadow.service.setup.worker_process import Cancelled
from radioshadow.simulation.layouts import floor_spots

EMPTY_SECONDS, EMPTY_FRAMES = 45.0, 10
STAND_SECONDS, STAND_FRAMES = 8.0, 5
WALKING_SPEED = 0.4
LONGEST_STRIDE = 0.5
"""Metres walked between frames beyond which a walk teaches nothing."""
FEWEST_FRAMES = 3
FEWEST_PLACES, MOST_SPOTS = 4, 200
SPACINGS = {"m": 1.0, "ft": 3.0}
WAITING_FRAMES = 1000

Tap = Callable[[Callable[[Frame], object]], Callable[[], None]]


@dataclass(frozen=True)
class Task:
    """Be at `position` (metres; None is out of the room), or walk from it to `destination`."""

    seconds: float
    position: Point | None = None
    destination: Point | None = None

    @property
    def kind(self) -> Literal["empty", "stand", "walk"]:
        return "walk" if self.destination else "stand" if self.position else "empty"


def leave_empty(period: float, seconds: float = EMPTY_SECONDS) -> Task:
    return Task(max(seconds, EMPTY_FRAMES * period))


def plan_spots(site: Site, spacing: float | None = None) -> list[Point]:
    """A grid of places to stand, in the order of their visits. `spacing` is in site units."""
    spacing = spacing or SPACINGS[site.units]
    metres = spacing * site.metres_per_unit
    too_close = (
        f"{spacing:g} {site.units} apart, there are over {MOST_SPOTS} spots; space them wider"
    )
    if np.ptp(site.positions, axis=0).prod() > 10 * MOST_SPOTS * metres**2:
        raise InputError(too_close)
    spots = floor_spots(site, metres)
    if len(spots) > MOST_SPOTS:
        raise InputError(too_close)
    if len(spots) < FEWEST_PLACES:
        raise InputError(
            f"{spacing:g} {site.units} apart, under {FEWEST_PLACES} spots fit; space them closer"
        )
    return [(x, y) for x, y in spots.tolist()]


def plan_visits(spots: list[Point], period: float, walks: bool, seconds: float) -> list[Task]:
    """A stop on each spot, then both diagonals walked."""
    tasks = [Task(max(seconds, STAND_FRAMES * period), spot) for spot in spots]
    if spots and walks and WALKING_SPEED * period <= LONGEST_STRIDE:
        for along in np.dot(spots, [[1, 1], [1, -1]]).T:
            start, end = spots[along.argmax()], spots[along.argmin()]
            if start != end:
                tasks.append(Task(math.dist(start, end) / WALKING_SPEED, start, end))
    return tasks


def in_reach(position: Point, site: Site) -> Point:
    """A spot that the user chose, from the site's units to metres."""
    x, y = (value * site.metres_per_unit for value in position)
    low, high = site.reach
    if not (low[0] <= x <= high[0] and low[1] <= y <= high[1]):
        raise InputError("that spot is outside the nodes' area")
    return x, y


def check_unused(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; a survey needs a folder of its own")


@contextmanager
def frames_from(tap: Tap, cancel: threading.Event) -> Iterator[Iterator[Frame]]:
    """Live frames from now on, through a queue, so that their maker never waits for a disk."""
    waiting: queue.Queue[Frame] = queue.Queue(WAITING_FRAMES)

    def offer(frame: Frame) -> None:
        with suppress(queue.Full):
            waiting.put_nowait(frame)

    def frames() -> Iterator[Frame]:
        while not cancel.is_set():
            with suppress(queue.Empty):
                yield waiting.get(timeout=0.1)
        raise Cancelled

    untap = tap(offer)
    try:
        yield frames()
    finally:
        untap()


class SurveyFolder:
    """The site, recording and labels that `train` reads, complete after every task."""

    def __init__(self, path: Path, site: Site, channels: tuple[str, ...]) -> None:
        self.path, self.site, self.channels = path, site, channels
        self.site_file = path / "site.toml"
        self.recording_file = path / "recording.csv"
        self.labels_file = path / "labels.csv"
        self.model_file = path / "trained.model"
        self.spans: list[Span] = []

    @property
    def places(self) -> int:
        return sum(span.position is not None for span in self.spans)

    def train_command(self, method: str) -> str:
        files = [self.recording_file, "--site", self.site_file, "--labels", self.labels_file]
        words = ["radioshadow", "train", *files, "--method", method, "-o", self.model_file]
        return shlex.join(map(str, words))

    def carry_on_from(self, earlier: "SurveyFolder") -> None:
        self._create()
        shutil.copyfile(earlier.recording_file, self.recording_file)
        self._label(earlier.spans)

    def record(
        self, task: Task, frames: Iterator[Frame], lead_in: float, progress: Progress
    ) -> None:
        """Wait `lead_in` seconds, then record the task and label it, unless the mesh was silent."""
        for _ in _for_seconds(frames, lead_in, "lead-in", progress):
            pass
        self._create()
        times, heard = [], 0
        with self.recording_file.open("ab") as file:
            is_new = file.tell() == 0
            writer = NativeWriter(file, self.site, self.channels, header=is_new, framed=is_new)
            for frame in _for_seconds(frames, task.seconds, "recording", progress):
                if len(frame.rss) != len(self.channels):
                    raise InputError("the mesh has changed its channels; cancel and start again")
                writer.write(frame)
                times.append(frame.time)
                heard += bool(np.isfinite(frame.rss).any())
        if heard < max(FEWEST_FRAMES, len(times) / 2):
            raise InputError("too few readings arrived; check the nodes and try again")
        if task.seconds - (times[-1] - times[0]) > task.seconds / 2:
            raise InputError("the recording was cut short; try again")
        # The label spans the task as it was asked, since a walk's pace follows from its length.
        end = round(times[0] + task.seconds, 3)
        self._label([Span(times[0], end, task.position, task.destination)])

    def _create(self) -> None:
        if not self.site_file.exists():
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_site(self.site, self.site_file)

    def _label(self, spans: Iterable[Span]) -> None:
        labels = Labels((*self.spans, *spans))
        write_labels(labels, self.site, self.labels_file)
        self.spans = list(labels.spans)


def _for_seconds(
    frames: Iterator[Frame], seconds: float, phase: str, progress: Progress
) -> Iterator[Frame]:
    """Frames until so many seconds have passed on their clock. Progress is in milliseconds."""
    total, start = max(round(1000 * seconds), 1), None
    progress(phase, 0, total)
    for frame in frames:
        start = frame.time if start is None else start
        passed = round(1000 * (frame.time - start))
        progress(phase, min(passed, total), total)
        if passed >= total:
            return
        yield frame
