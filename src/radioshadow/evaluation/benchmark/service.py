"""What `serve` costs and how quickly it answers, measured from outside its process (Linux)."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import numpy as np

from radioshadow.data.frames import Recording
from radioshadow.evaluation.benchmark.rig import Mesh, Mosquitto, Peer, Served, until
from radioshadow.io.formats.native import write_recording
from radioshadow.io.model_file import save_model
from radioshadow.model.trained import Model
from radioshadow.progress import Progress, silent
from radioshadow.service.mqtt.topics import Topics
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.environments import OUTDOOR
from radioshadow.simulation.radio import Room
from radioshadow.training import train

RATE = 10.0
WARM_UP_SECONDS = 2.0
CPU, MEMORY = "process_cpu_seconds", "process_resident_memory_bytes"
FRAMES = "radioshadow_frames"


@dataclass(frozen=True)
class Live:
    frames_per_second: float
    fixes: int
    """How many the latencies are of. A Fix that repeats the one before is not published at once."""
    latency_p50_ms: float
    latency_p99_ms: float
    """From a frame closing to its Fix reaching a subscriber, through the broker."""
    cpu_share: float
    """Of one core."""
    megabytes: float


@dataclass(frozen=True)
class Memory:
    frames: int
    frames_per_second: float
    early_megabytes: float
    """The median over the second tenth of the frames."""
    late_megabytes: float
    """The median over the last tenth."""
    peak_megabytes: float


def simulated_room(nodes: int, channels: int) -> Room:
    return Room(layouts.ring(nodes), replace(OUTDOOR, period=1 / RATE), channels)


def workload(nodes: int = 28, channels: int = 1, seconds: float = 60.0) -> tuple[Model, Recording]:
    """A surveyed model of a simulated room, and someone walking in it, at 10 frames a second."""
    room = simulated_room(nodes, channels)
    survey = walks.survey(room, frames=12, empty_frames=60)
    model = train(room.site, [survey.recording], survey.labels)
    return model, walks.walk(room, seconds).recording


def measure_live(model: Model, recording: Recording, seconds: float = 60.0) -> Live:
    """The recording is published over MQTT, round and round, at 10 frames a second."""
    with _mesh_served(model, recording) as (_, served, subscriber):
        time.sleep(WARM_UP_SECONDS)
        before, began = served.metrics(), time.time()
        time.sleep(seconds)
        after, took = served.metrics(), time.time() - began
    # A Fix's time is when its frame closed. Reversed, so that its first arrival is the one kept.
    arrivals = {json.loads(it.payload)["time"]: it.arrived for it in reversed(subscriber.messages)}
    latencies = [1000 * (at - closed) for closed, at in arrivals.items() if closed >= began]
    median, p99 = np.percentile(latencies, [50, 99]).tolist()
    return Live(
        frames_per_second=(after[FRAMES] - before[FRAMES]) / took,
        fixes=len(latencies),
        latency_p50_ms=median,
        latency_p99_ms=p99,
        cpu_share=(after[CPU] - before[CPU]) / took,
        megabytes=after[MEMORY] / 1e6,
    )


def measure_recovery(model: Model, recording: Recording, outage: float = 10.0) -> float:
    """Seconds from a killed broker's return to a published Fix that is not `unknown`."""
    with _mesh_served(model, recording) as (broker, _, subscriber):
        broker.stop()
        time.sleep(outage)
        back = time.time()
        broker.start()
        return until(lambda: _first_answer(subscriber, back)) - back


def measure_memory(
    model: Model, recording: Recording, frames: int = 1_000_000, progress: Progress = silent
) -> Memory:
    """The recording is replayed as fast as it can be judged, published and stored."""
    counts, sizes = [0.0], []
    with _installed(model) as (folder, broker, options):
        write_recording(recording, model.site, folder / "walk.csv")
        source = f"replay://{quote(str(folder))}/walk.csv?speed=inf&repeat=inf"
        with Served(folder, *options, "--source", source, "--mqtt", broker.url) as served:
            began = time.monotonic()
            while counts[-1] < frames:
                time.sleep(min(1.0, frames / 50_000))
                metrics = served.metrics()
                counts.append(metrics[FRAMES])
                sizes.append(metrics[MEMORY] / 1e6)
                progress("Replaying", min(int(counts[-1]), frames), frames)
            took = time.monotonic() - began
    by_hundredth = np.interp(np.linspace(0, counts[-1], 100), counts[1:], sizes)
    early, late = float(np.median(by_hundredth[10:20])), float(np.median(by_hundredth[90:]))
    return Memory(int(counts[-1]), counts[-1] / took, early, late, max(sizes))


@contextmanager
def _installed(model: Model) -> Iterator[tuple[Path, Mosquitto, tuple[str, ...]]]:
    with TemporaryDirectory() as name, Mosquitto(folder := Path(name)) as broker:
        save_model(model, folder / "site.model")
        yield folder, broker, ("--model", str(folder / "site.model"))


@contextmanager
def _mesh_served(model: Model, recording: Recording) -> Iterator[tuple[Mosquitto, Served, Peer]]:
    with (
        _installed(model) as (folder, broker, options),
        Served(folder, *options, "--source", broker.url) as served,
        Peer(broker, Topics(model.site.name).state) as subscriber,
        Mesh(broker, model.site, cycle(recording.rss), RATE),
    ):
        until(lambda: _first_answer(subscriber, 0.0))
        yield broker, served, subscriber


def _first_answer(subscriber: Peer, after: float) -> float | None:
    """When the first Fix arrived that was judged after a time and is not `unknown`."""
    for message in subscriber.messages:
        fix = json.loads(message.payload)
        if fix["time"] > after and fix["state"] != "unknown":
            return message.arrived
    return None
