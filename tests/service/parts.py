"""What the service's tests share."""

import json
import subprocess
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

from radioshadow.data.frames import Frame
from radioshadow.evaluation.benchmark.rig import LOOPBACK, RADIOSHADOW
from radioshadow.service.monitor import Monitor
from radioshadow.service.storage.data_dir import DataDir
from radioshadow.simulation import layouts
from radioshadow.simulation.environments import OUTDOOR
from radioshadow.simulation.radio import Room

SITE = layouts.ring(12, 3.66).model_copy(update={"name": "yard"})
DOOR, MIDDLE = (0.9156, 0.9156), (1.83, 1.83)
PERIOD = 0.1


def new_room(channels=1):
    return Room(SITE, replace(OUTDOOR, period=PERIOD, lost_reports=0), channels, seed=1)


class Scene:
    """Endless frames of a room that a test may change as they run."""

    def __init__(self):
        self.room, self.people, self.edit = new_room(), [], lambda rss: rss
        self.room.rng.random(7)  # Other noise than the model was trained on.

    def __iter__(self):
        return self

    def __next__(self):
        return self.edit(self.room.sample(self.people))


class Watched(Scene):
    """A monitor of the scene, on a clock that the test winds."""

    def __init__(self, folder, model, **options):
        super().__init__()
        self.folder = DataDir(folder)
        self.monitor = Monitor(self.folder, SITE.name, **options)
        self.monitor.swap(model)
        self.monitor.receiver.connected = True
        self.time = round(self.monitor.now())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.monitor.close()
        self.folder.close()

    def run(self, seconds, period=0.25):
        fixes = []
        for _ in range(round(seconds / period)):
            self.time = round(self.time + period, 3)
            self.monitor.step(Frame(self.time, next(self)))
            fixes.append(self.monitor.latest.fix)
        self.monitor.journal.settle()
        return fixes

    def events(self, *kinds):
        return [it for it in self.monitor.store.events(1000)[::-1] if it.kind in kinds]


class Idle:
    """A real site's source that brings nothing."""

    simulated = False

    def run(self, receiver, stop):
        receiver.connected = True
        stop.wait()


class Webhook(HTTPServer):
    """Takes Apprise's json:// notifications, or refuses them while `failing` or if it `refuses`."""

    def __init__(self):
        super().__init__((LOOPBACK, 0), _Hook)
        self.received, self.refused, self.failing = [], 0, False
        self.refuses = lambda body: False
        self.url = f"json://{LOOPBACK}:{self.server_port}/hook-secret"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def told(self, words):
        return [it for it in self.received if words in it["message"]]


class _Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if failing := self.server.failing or self.server.refuses(body):
            self.server.refused += 1
        else:
            self.server.received.append(body)
        self.send_response(500 if failing else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


def radioshadow(*arguments, **options):
    command = [*RADIOSHADOW, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def state_of(service):
    return service.monitor.latest.fix.state
