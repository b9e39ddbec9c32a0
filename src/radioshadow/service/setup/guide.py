"""The guided survey, for the browser and the terminal alike: what to ask for, and recording it."""

import math
import os
import queue
import shlex
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Literal, Self

import numpy as np
import shapely

from radioshadow.data.frames import Frame
from radioshadow.data.labels import Labels, Point, Span
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.io.formats.native import NativeWriter
from radioshadow.io.labels_file import read_labels, write_labels
from radioshadow.io.site_file import read_site, write_site
from radioshadow.progress import Progress
from radioshadow.service.setup.worker_process import Cancelled
from radioshadow.simulation.layouts import floor_spots

EMPTY_SECONDS, EMPTY_FRAMES = 45.0, 10
STAND_SECONDS, STAND_FRAMES = 8.0, 5
LISTEN_SECONDS, LISTEN_FRAMES = 60.0, 20
WALKING_SPEED = 0.4
LONGEST_STRIDE = 0.5
"""Metres walked between frames beyond which a walk teaches nothing."""
FEWEST_FRAMES = 3
FEWEST_PLACES, MOST_SPOTS = 4, 200
SPACINGS = {"m": 1.0, "ft": 3.0}
CLEARANCE = 0.15
"""Metres that a walk or a chosen spot keeps from a wall."""
WAITING_FRAMES = 1000
MODEL_FILE = "trained.model"

Tap = Callable[[Callable[[Frame], object]], Callable[[], None]]


@dataclass(frozen=True)
class Task:
    """Be at `position` (metres; None is out of the room), or walk from it to `destination`."""

    seconds: float
    position: Point | None = None
    destination: Point | None = None
    labelled: bool = True
    """If not, the mesh is only listened to, and people may be anywhere."""

    @property
    def kind(self) -> Literal["empty", "stand", "walk", "listen"]:
        if not self.labelled:
            return "listen"
        return "walk" if self.destination else "stand" if self.position else "empty"


def leave_empty(period: float, seconds: float = EMPTY_SECONDS) -> Task:
    return Task(max(seconds, EMPTY_FRAMES * period))


def listen_in(period: float) -> Task:
    return Task(max(LISTEN_SECONDS, LISTEN_FRAMES * period), labelled=False)


def plan_spots(site: Site, spacing: float | None = None) -> list[Point]:
    """A grid of places to stand, in the order of their visits. `spacing` is in site units."""
    spacing = spacing or SPACINGS[site.units]
    metres = spacing * site.metres_per_unit
    too_close = (
        f"{spacing:g} {site.units} apart, there are over {MOST_SPOTS} spots; space them wider"
    )
    if site.floor.area > 10 * MOST_SPOTS * metres**2:
        raise InputError(too_close)
    spots = floor_spots(site, metres)
    if len(spots) > MOST_SPOTS:
        raise InputError(too_close)
    if len(spots) < FEWEST_PLACES:
        raise InputError(
            f"{spacing:g} {site.units} apart, under {FEWEST_PLACES} spots fit; space them closer"
        )
    return [(x, y) for x, y in spots.tolist()]


def plan_visits(
    site: Site, spots: list[Point], period: float, walks: bool, seconds: float
) -> list[Task]:
    """A stop on each spot, then the longest clear walk along each diagonal."""
    tasks = [Task(max(seconds, STAND_FRAMES * period), spot) for spot in spots]
    if spots and walks and WALKING_SPEED * period <= LONGEST_STRIDE:
        legs = np.array(list(permutations(spots, 2)))
        legs = legs[~shapely.dwithin(shapely.linestrings(legs), _obstacles(site), CLEARANCE)]
        for along in np.dot(legs[:, 0] - legs[:, 1], [[1, 1], [1, -1]]).T if len(legs) else ():
            start, end = map(tuple, legs[along.argmax()].tolist())
            if (walk := Task(math.dist(start, end) / WALKING_SPEED, start, end)) not in tasks:
                tasks.append(walk)
    return tasks


def on_the_floor(position: Point, site: Site) -> Point:
    """A spot that the user chose, from the site's units to metres."""
    x, y = (value * site.metres_per_unit for value in position)
    if not site.floor.contains(np.array([x, y])):
        raise InputError("that spot is not on the floor")
    if site.walls and shapely.MultiLineString(list(site.floor.walls)).dwithin(
        shapely.Point(x, y), CLEARANCE
    ):
        raise InputError("that spot is in a wall; choose one side of it")
    return x, y


def _obstacles(site: Site) -> shapely.Geometry:
    floor = site.floor
    return shapely.MultiLineString([shapely.LinearRing(floor.outline).coords, *floor.walls])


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
        self.model_file = path / MODEL_FILE
        self.earlier_model_file = path / "earlier.model"
        self.spans: list[Span] = []

    @classmethod
    def reopen(cls, path: Path, channels: tuple[str, ...]) -> Self:
        """The folder as its last finished task left it, less any row that a crash cut short."""
        folder = cls(path, read_site(path / "site.toml"), channels)
        if folder.labels_file.exists():
            folder.spans = list(read_labels(folder.labels_file, folder.site).spans)
        if folder.recording_file.exists():
            os.truncate(folder.recording_file, folder.recording_file.read_bytes().rfind(b"\n") + 1)
        return folder

    @property
    def places(self) -> int:
        return sum(span.position is not None for span in self.spans)

    def train_command(self, method: str) -> str:
        files = [self.recording_file, "--site", self.site_file, "--labels", self.labels_file]
        words = ["radioshadow", "train", *files, "--method", method, "-o", self.model_file]
        return shlex.join(map(str, words))

    def carry_on_from(self, earlier: "SurveyFolder") -> None:
        self.create()
        shutil.copyfile(earlier.recording_file, self.recording_file)
        self._label(earlier.spans)

    def record(
        self, task: Task, frames: Iterator[Frame], lead_in: float, progress: Progress
    ) -> None:
        """Wait `lead_in` seconds, then record the task and label it, unless the mesh was silent."""
        for _ in _for_seconds(frames, lead_in, "lead-in", progress):
            pass
        self.create()
        times, heard, delay = [], 0, None
        # After a restart the clock may be behind, and the tasks must not overlap on it.
        earliest = self._last_time() + 0.01
        with self.recording_file.open("ab") as file:
            is_new = file.tell() == 0
            writer = NativeWriter(file, self.site, self.channels, header=is_new, framed=is_new)
            for frame in _for_seconds(frames, task.seconds, "recording", progress):
                if len(frame.rss) != len(self.channels):
                    raise InputError("the mesh has changed its channels; cancel and start again")
                delay = max(earliest - frame.time, 0) if delay is None else delay
                times.append(round(frame.time + delay, 3))
                writer.write(Frame(times[-1], frame.rss))
                heard += bool(np.isfinite(frame.rss).any())
            file.flush()
            os.fsync(file.fileno())
        if heard < max(FEWEST_FRAMES, len(times) / 2):
            raise InputError("too few readings arrived; check the nodes and try again")
        if task.seconds - (times[-1] - times[0]) > task.seconds / 2:
            raise InputError("the recording was cut short; try again")
        # The label spans the task as it was asked, since a walk's pace follows from its length.
        end = round(times[0] + task.seconds, 3)
        if task.labelled:
            self._label([Span(times[0], end, task.position, task.destination)])

    def create(self) -> None:
        if not self.site_file.exists():
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_site(self.site, self.site_file)

    def _last_time(self) -> float:
        """Of any row or label."""
        ends = [span.end for span in self.spans]
        with suppress(FileNotFoundError, ValueError):
            last_row = self.recording_file.read_bytes().rstrip().rpartition(b"\n")[2]
            ends.append(float(last_row.partition(b",")[0]))
        return max(ends, default=0.0)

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
