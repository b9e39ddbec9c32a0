"""What every live source is."""

import logging
import threading
import time
from typing import Protocol

from radioshadow.data.site import Site
from radioshadow.service.ingest.receiver import Receiver

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0


class Source(Protocol):
    simulated: bool

    def run(self, receiver: Receiver, stop: threading.Event) -> None:
        """Feed the receiver until stopped or out of data. An OSError means: try again."""


def keep_running(source: Source, receiver: Receiver, stop: threading.Event) -> None:
    """Run a source to its end, through lost connections."""
    complaint = None
    while not stop.is_set():
        try:
            source.run(receiver, stop)
            break
        except OSError as error:
            if receiver.connected or str(error) != complaint:
                log.warning("the source failed: %s; retrying", error)
            receiver.connected, complaint = False, str(error)
            stop.wait(RETRY_SECONDS)
    if not stop.is_set():
        log.info("the source has ended")
    receiver.end()


def numbered_ids(site: Site | None, count: int = 0) -> list[str]:
    """The ids of nodes that a protocol numbers from 1. `count` is how many it has room for."""
    if site and count in (0, len(site.nodes)):
        return [site.ids[index] for index in site.numbered_from(1)]
    return [str(number) for number in range(1, count + 1)]


class Pace:
    """Plays times from another clock on ours. A leap in them takes no time."""

    def __init__(self, stop: threading.Event, speed: float, leap: float) -> None:
        self._stop, self._speed, self._leap = stop, speed, leap
        self._previous: float | None = None
        self._due = 0.0

    def wait_for(self, moment: float) -> bool:
        """False if it was stopped instead."""
        if self._previous is None:
            self._due = time.monotonic()
        elif 0 <= (gap := moment - self._previous) <= self._leap:
            self._due += gap / self._speed
        self._previous = moment
        return not self._stop.wait(self._due - time.monotonic())
