"""A recording, played as if it were live."""

import math
import threading
from pathlib import Path

from radioshadow.errors import InputError
from radioshadow.io.recordings import read_recording, stream_frames
from radioshadow.service.ingest.receiver import Receiver
from radioshadow.service.ingest.source import Pace
from radioshadow.service.url import Url

LEAP = 60.0
"""A longer gap between frames is a jump of the recording's clock, and is played as one period."""


class ReplaySource:
    """At any speed, the pipeline sees the recording's own intervals, and so gives its fixes."""

    simulated = False

    def __init__(self, url: Url) -> None:
        self._format = url.options("speed", "repeat", "format").get("format")
        self._speed = url.number("speed", 1, 0.01)
        self._repeat = url.number("repeat", 1, 1)
        self._path = Path(url.path)
        if not self._path.is_file():
            raise InputError(f"{self._path}: there is no such recording to replay")

    def run(self, receiver: Receiver, stop: threading.Event) -> None:
        if (site := receiver.site) is None:
            raise InputError("replay: needs a model or a site, to know whose readings these are")
        channels = (
            receiver.fixed_channels or read_recording(self._path, site, self._format).channels
        )
        pace, played = Pace(stop, self._speed, math.inf), 0
        at, previous, step = None, math.inf, receiver.period
        receiver.connected = True
        while played < self._repeat:
            played += 1
            for frame in stream_frames(self._path, site, self._format, channels):
                gap, previous = frame.time - previous, frame.time
                step = gap if 0 < gap <= LEAP else step
                at = receiver.clock.now() if at is None else at + step
                if not pace.wait_for(at):
                    return
                receiver.sweep(frame.rss, site.ids, channels, at)
