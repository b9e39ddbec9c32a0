"""Timing each task as a command and through the Python API, on simulated rooms (Linux)."""

import csv
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from radioshadow.data.frames import Recording
from radioshadow.evaluation.audit.sweep import audit
from radioshadow.evaluation.benchmark import service
from radioshadow.evaluation.benchmark.rig import MOSQUITTO, RADIOSHADOW
from radioshadow.io import datasets
from radioshadow.io.formats.native import write_recording
from radioshadow.io.labels_file import write_labels
from radioshadow.io.model_file import save_model
from radioshadow.io.site_file import write_site
from radioshadow.model.trained import Model
from radioshadow.pipeline import locate
from radioshadow.service.monitor import Monitor
from radioshadow.service.storage.data_dir import DataDir
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.attacks import Attacker, Knowledge, attack_recording
from radioshadow.training import train

HELP = (*RADIOSHADOW, "--help")
LONG = 10
AUDITED_FRAMES = 12
LIVE_SECONDS = 15.0
# A child's `ru_maxrss` starts from its parent's, so the child reports its own peak.
COMMAND = (
    "import atexit, sys; from radioshadow.cli.app import main;"
    "atexit.register(lambda: sys.stderr.write(open('/proc/self/status').read())); main()"
)


def run(tasks: Sequence[str], sizes: Sequence[int], channels: int, frames: int) -> Iterator[str]:
    """The lines of a table, as each is measured."""
    yield _row("task", "nodes", "frames", "Python API", "command", "")
    helping = min(_seconds(lambda: subprocess.run(HELP, capture_output=True)) for _ in range(3))
    yield _row("--help", "", "", "", f"{helping:.2f} s", "")
    for nodes in sizes:
        for length in (frames, LONG * frames):
            with TemporaryDirectory() as folder:
                bench = Bench(Path(folder), nodes, channels, length)
                for task in tasks:
                    yield _row(task, f"{nodes} × {channels}", *getattr(bench, task)())


def on_captures(folder: Path) -> Iterator[str]:
    """The whole pipeline on real frames that are already in memory."""
    span, basement = datasets.span_split(folder), datasets.basement(folder)
    for name, site, training, labels, test in (
        ("SPAN", span.site, span.train.recording, span.train.labels, span.test.recording),
        ("basement", basement.site, basement.recording, basement.outbound, basement.recording),
    ):
        liars = len(site.nodes) // 4
        attacker = Attacker("random-links", liars, Knowledge(site.positions), persistent=True)
        attacked, _ = attack_recording(test, [attacker])
        surveyed = train(site, [training], labels)
        for kind, model, frames in (
            ("surveyed", surveyed, test),
            (f"surveyed, {liars} nodes sending junk", surveyed, attacked),
            ("survey-free", train(site, [training], labels.empty_spans()), test),
        ):
            best = min(_locating_seconds(model, frames) for _ in range(3))
            yield f"{name + ', ' + kind:<44}{1000 * best / len(frames):.2f} ms a frame"


def soak(nodes: int, channels: int, frames: int) -> Iterator[str]:
    model, recording = service.workload(nodes, channels)
    yield f"back {service.measure_recovery(model, recording):.1f} s after a broker restart"
    memory = service.measure_memory(model, recording, frames)
    yield (
        f"{memory.frames:,} frames at {memory.frames_per_second:.0f} a second: "
        f"{memory.early_megabytes:.0f} MB early, {memory.late_megabytes:.0f} MB late, "
        f"{memory.peak_megabytes:.0f} MB at most"
    )


class Bench:
    """One simulated room as files and in memory. Each task gives frames, two times and a remark."""

    def __init__(self, folder: Path, nodes: int, channels: int, frames: int) -> None:
        room = service.simulated_room(nodes, channels)
        spots = len(layouts.floor_spots(room.site))
        self.folder = folder
        self.survey = walks.survey(room, max(frames * 4 // 5 // spots, 1), frames // 5)
        self.walk = walks.walk(room, frames * room.period)
        self.model = train(room.site, [self.survey.recording], self.survey.labels)
        save_model(self.model, folder / "room.model")
        write_site(room.site, folder / "site.toml")
        _locating_seconds(self.model, self.walk.recording[:50])  # compiles, the first time

    def train(self) -> tuple[str, ...]:
        site, recording, labels = self.survey
        api = _seconds(lambda: train(site, [recording], labels))
        files = self._written("survey", self.survey)
        command, peak = self._command("train", *files, "--site", "site.toml", "-o", "new.model")
        return str(len(recording)), f"{api:.2f} s", f"{command:.2f} s", peak

    def locate(self) -> tuple[str, ...]:
        frames = len(self.walk.recording)
        api = _locating_seconds(self.model, self.walk.recording)
        path, *_ = self._written("walk", self.walk)
        command, peak = self._command("locate", "room.model", path, "--json")
        bare = _seconds(lambda: _read_bare(self.folder / path))
        remark = f"{peak}, {command / bare:.1f} × a bare csv.reader pass"
        return str(frames), f"{1000 * api / frames:.2f} ms a frame", f"{command:.2f} s", remark

    def audit(self) -> tuple[str, ...]:
        _, recording, labels = self.walk
        api = _seconds(lambda: audit(self.model, recording, labels, AUDITED_FRAMES, jobs=1))
        options = "--frames", str(AUDITED_FRAMES), "--jobs", "1"
        files = self._written("walk", self.walk)
        command, peak = self._command("audit", "room.model", *files, *options)
        return str(len(recording)), f"{api:.1f} s", f"{command:.1f} s", peak

    def serve(self) -> tuple[str, ...]:
        recording = self.walk.recording
        with (
            closing(DataDir(self.folder / "data")) as data,
            closing(Monitor(data, self.model.site.name)) as monitor,
        ):
            monitor.swap(self.model)
            seconds = _seconds(lambda: deque(map(monitor.step, recording), maxlen=0))
        timed = str(len(recording)), f"{1000 * seconds / len(recording):.2f} ms a frame"
        if MOSQUITTO is None:
            return *timed, "", "the command needs Mosquitto"
        live = service.measure_live(self.model, recording, LIVE_SECONDS)
        remark = (
            f"{live.megabytes:.0f} MB, {live.cpu_share:.0%} of a core "
            f"at {live.frames_per_second:.1f} frames a second"
        )
        return *timed, f"p99 {live.latency_p99_ms:.1f} ms", remark

    def _written(self, name: str, capture: walks.Capture) -> tuple[str, ...]:
        if not (self.folder / f"{name}.csv").exists():
            write_recording(capture.recording, capture.site, self.folder / f"{name}.csv")
            write_labels(capture.labels, capture.site, self.folder / f"{name}-labels.csv")
        return f"{name}.csv", "--labels", f"{name}-labels.csv"

    def _command(self, *arguments: str) -> tuple[float, str]:
        """Its seconds from start to exit, and its peak memory."""
        began = time.perf_counter()
        status = subprocess.run(
            [sys.executable, "-c", COMMAND, *arguments],
            cwd=self.folder,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            check=True,
        ).stderr
        kilobytes = int(status.partition("VmHWM:")[2].split()[0])
        return time.perf_counter() - began, f"{kilobytes * 1024 / 1e6:.0f} MB"


def _locating_seconds(model: Model, recording: Recording) -> float:
    return _seconds(lambda: deque(locate(model, recording), maxlen=0))


def _read_bare(path: Path) -> None:
    """The yardstick: Python's own reader, converting the time and rss columns."""
    with path.open(newline="") as file:
        rows = csv.reader(file)
        header = next(rows)
        when, rss = header.index("time"), header.index("rss")
        for row in rows:
            float(row[when]), float(row[rss])


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _row(task: str, nodes: str, frames: str, api: str, command: str, remark: str) -> str:
    return f"{task:<7}{nodes:>7}{frames:>8}{api:>17}{command:>13}  {remark}".rstrip()
