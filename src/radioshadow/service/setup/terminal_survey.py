"""The guided survey in a terminal."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from radioshadow.data.frames import Frame
from radioshadow.data.labels import Point
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.progress import Progress
from radioshadow.service.feed import Feed
from radioshadow.service.ingest.receiver import Layout
from radioshadow.service.ingest.recorder import listen
from radioshadow.service.ingest.source import Source
from radioshadow.service.setup import guide
from radioshadow.service.setup.guide import SurveyFolder, Task
from radioshadow.service.setup.worker_process import Cancelled
from radioshadow.service.workers import Workers

SETTLING_REPORTS = 5
PATIENCE_SECONDS = 60.0
SPOT = re.compile(r"(-?\d*\.?\d+),?\s+(-?\d*\.?\d+)")


@dataclass(frozen=True)
class Mesh:
    """A live mesh that is being listened to."""

    layout: Layout
    period: float
    feed: Feed[Frame]
    ended: threading.Event

    def record(self, folder: SurveyFolder, task: Task, lead_in: float, progress: Progress) -> None:
        with guide.frames_from(self.feed.tap, self.ended) as frames:
            folder.record(task, frames, lead_in, progress)


@contextmanager
def listening(source: Source, site: Site) -> Iterator[Mesh]:
    """Frames keep coming while the user is at a prompt, so that each task gets fresh ones."""
    frames = listen(source, site)
    frame, layout, period = _settle(frames, site)
    mesh, workers = Mesh(layout, period, Feed(frame), threading.Event()), Workers()

    def pass_on(stop: threading.Event) -> None:
        try:
            for frame, _ in frames:
                if stop.is_set():
                    return
                mesh.feed.publish(frame)
        finally:
            mesh.ended.set()

    workers.start("frames", pass_on, wait=False)
    try:
        yield mesh
    except Cancelled:
        workers.wait(0.1)
        raise InputError("the source ended before the survey did") from None
    finally:
        workers.stop()


def _settle(frames: Iterator[tuple[Frame, Layout]], site: Site) -> tuple[Frame, Layout, float]:
    """Listen until half of the nodes have shown their channels and how often they report."""
    reports: list[list[float]] = [[] for _ in site.nodes]
    longest_wait, began = (
        max(PATIENCE_SECONDS, 2 * SETTLING_REPORTS * (site.frame_period or 0)),
        None,
    )
    for frame, layout in frames:
        began = began or frame.time
        for node in np.flatnonzero(np.isfinite(frame.rss).any(axis=(0, 2))):
            reports[node].append(frame.time)
        gaps = [np.median(np.diff(times)) for times in reports if len(times) >= SETTLING_REPORTS]
        if 2 * len(gaps) >= len(reports):
            return frame, layout, float(np.median(gaps))
        if frame.time - began > (longest_wait if any(reports) else longest_wait / 4):
            break
    raise InputError("under half of the site's nodes are reporting; check them and the source")


def walk_through(
    mesh: Mesh, folder: SurveyFolder, tasks: list[Task], lead_in: float, ask: bool
) -> None:
    """Guide each task in turn. One that fails is asked for again, if there is someone to ask."""
    for number, task in enumerate(tasks, 1):
        print(f"\n[{number}/{len(tasks)}] {_instruction(task, folder.site)}", flush=True)
        while True:
            try:
                chosen = _ask(task, folder) if ask else task
                if chosen:
                    mesh.record(folder, chosen, lead_in, _Countdown())
                break
            except EOFError:
                return
            except InputError as error:
                if not ask:
                    raise
                print(f"\n  {error}")


def _instruction(task: Task, site: Site) -> str:
    def place(point: Point) -> str:
        x, y = (value / site.metres_per_unit for value in point)
        return f"({x:.2f}, {y:.2f}) {site.units}"

    if task.position is None:
        return f"Leave the room, and keep it empty for {task.seconds:.0f} s."
    if task.destination is None:
        return f"Stand at {place(task.position)} for {task.seconds:.0f} s, turning slowly."
    return (
        f"Go to {place(task.position)}. At the bell, walk straight to {place(task.destination)}, "
        f"evenly, in {task.seconds:.0f} s."
    )


def _ask(task: Task, folder: SurveyFolder) -> Task | None:
    """The task as the user will do it, or None to skip it. EOFError finishes the survey."""
    choices = {
        "empty": "",
        "stand": ", s skips, f finishes, or type the x y where you can stand",
        "walk": ", s skips, f finishes",
    }[task.kind]
    answer = input(f"  Enter starts the countdown{choices}: ").strip().lower()
    if not answer:
        return task
    if answer == "s" and task.position:
        return None
    if answer == "f" and task.position:
        raise EOFError
    if task.kind == "stand" and (typed := SPOT.fullmatch(answer)):
        return replace(
            task, position=guide.on_the_floor((float(typed[1]), float(typed[2])), folder.site)
        )
    raise InputError(f"{answer!r} is none of those")


class _Countdown:
    """One line that counts down, with a bell as recording starts and ends, for across the room."""

    def __init__(self) -> None:
        self._shown: tuple[str, int] | None = None

    def __call__(self, phase: str, done: int, total: int) -> None:
        left = -((done - total) // 1000)
        if self._shown == (phase, left):
            return
        self._shown = phase, left
        text = f"Get in place: {left} s" if phase == "lead-in" else f"Recording: {left} s"
        over = phase == "recording" and not left
        print(f"\r  {'Recorded.' if over else text:24}{'' if left else chr(7)}", end="", flush=True)
        if over:
            print()
