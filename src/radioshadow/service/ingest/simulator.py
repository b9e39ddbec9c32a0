"""A simulated room. It runs only when asked for by name, and all that it leads to is marked."""

import math
import threading

from radioshadow.errors import InputError
from radioshadow.service.ingest.receiver import Receiver
from radioshadow.service.ingest.source import Pace
from radioshadow.service.url import Url
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.environments import ENVIRONMENTS
from radioshadow.simulation.radio import Room

VISIT_SECONDS = 120.0


class SimulatorSource:
    """People come, stroll about and leave, over and over. The seed fixes the room."""

    simulated = True

    def __init__(self, url: Url) -> None:
        name = url.options("environment", "seed", "people").get("environment", "outdoor")
        if name not in ENVIRONMENTS:
            raise InputError(f"sim: no environment {name!r}; choose from {', '.join(ENVIRONMENTS)}")
        self._environment = ENVIRONMENTS[name]
        self._seed = int(url.number("seed", 0, 0, 2**31))
        self._people = int(url.number("people", 1, 0, 3))

    def run(self, receiver: Receiver, stop: threading.Event) -> None:
        channels = len(receiver.fixed_channels or ()) or None
        room = Room(receiver.site or layouts.ring(), self._environment, channels, self._seed)
        pace, start = Pace(stop, 1, math.inf), 0.0
        receiver.connected = True
        while True:
            visit = walks.call_in(room, VISIT_SECONDS, self._people, standing=False, start=start)
            for frame in walks.sweeps(room, *visit):
                if not pace.wait_for(frame.time):
                    return
                receiver.sweep(frame.rss, room.site.ids, receiver.fixed_channels or room.channels)
                start = frame.time + room.period
