"""A simulated mesh that the tests steer, and a service on it."""

import sys
import time
from contextlib import contextmanager
from functools import cache

import numpy as np

from radioshadow.service.http.access import Access
from radioshadow.service.server import Service
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.radio import Room
from radioshadow.training import train

MARKUP = "<img src=x onerror=alert(1)>"
SITE = layouts.ring(16, 4.0).model_copy(update={"frame_period": 0.5})
IN_THE_DOOR = (1.1, 1.1)
REAL_PERIOD = 0.1
RADIOSHADOW = [sys.executable, "-c", "from radioshadow.cli.app import main; main()"]


class Mesh:
    """A source that runs five times as fast as life."""

    simulated = True

    def __init__(self, site=SITE, channels=1):
        self.room = Room(site, channels=channels)
        self.people, self.silent, self.junk = [], [], []
        self.replay = []
        """Frames to send first, as fast as they are taken."""

    def run(self, receiver, stop):
        room, receiver.connected = self.room, True
        now = receiver.clock.now()
        while not stop.wait(0 if self.replay else REAL_PERIOD):
            now = max(now + room.period, receiver.clock.now())
            rss = self.replay.pop(0) if self.replay else room.sample(self.people)
            silent, junk = self.silent, self.junk
            rss[:, junk] = room.rng.integers(-95, -35, rss[:, junk].shape) + 0 * rss[:, junk]
            rss[:, silent] = rss[:, :, silent] = np.nan
            receiver.sweep(rss, room.site.ids, room.channels, now)


@cache
def model_of(site, channels=1):
    _, recording, labels = walks.survey(Room(site, channels=channels), frames=10, empty_frames=40)
    return train(site, [recording], labels)


@contextmanager
def serving(mesh, folder, trained=True, **options):
    site = mesh.room.site
    model = model_of(site, len(mesh.room.channels)) if trained else None
    options = {"access": Access(port=0), "model": model, "name": site.name} | options
    with Service(mesh, folder, **options) as service:
        yield service


def until(ask, seconds=60):
    """The first true answer."""
    deadline = time.monotonic() + seconds
    while not (answer := ask()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return answer
