"""Sending alerts until each has arrived, once, at every target."""

import logging
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from radioshadow.service.alerts.destination import Destination
from radioshadow.service.storage.store import Store

log = logging.getLogger(__name__)

POLL = 0.25
FIRST_RETRY, LAST_RETRY = 1.0, 30.0
BATCH = 10
"""Alerts that are waiting together go out in one message, up to this many."""
MAX_OWED = 200


@dataclass
class Message:
    alerts: list[int]
    reached: list[str] = field(default_factory=list)
    """Digests of the targets that have accepted it."""


class Notifier:
    """One destination. A new alert is tried at once, whatever became of those before it.

    The store keeps how far it has got and what it owes, so a restart sends what is left.
    """

    def __init__(self, destination: Destination, store: Store, title: str) -> None:
        self._destination, self._store, self._title = destination, store, title
        self._tried, self._owed = _progress(store, destination.key)

    def run(self, stop: threading.Event) -> None:
        delay, due = FIRST_RETRY, 0.0
        while not stop.wait(POLL):
            newest = self._store.newest_event
            if alerts := self._store.alerts_after(self._tried, BATCH):
                message, self._tried = Message([it.id for it in alerts]), alerts[-1].id
            elif self._owed and time.monotonic() >= due:
                message = self._owed.pop(0)
            else:
                self._tried = max(self._tried, newest)
                continue
            if self._send(message):
                delay, due = FIRST_RETRY, 0.0
            else:
                name = self._destination.name
                log.warning("%s could not be notified; trying again in %g s", name, delay)
                # To the back, so that one that is always refused holds up no other.
                self._owed = [*self._owed, message][-MAX_OWED:]
                delay, due = min(2 * delay, LAST_RETRY), time.monotonic() + delay
            _keep_progress(self._store, self._destination.key, self._tried, self._owed)

    def _send(self, message: Message) -> bool:
        alerts = self._store.events_numbered(message.alerts)
        return not alerts or self._destination.send(self._title, alerts, message.reached)


def notifiers(urls: Sequence[str], store: Store, title: str) -> list[Notifier]:
    """A new destination gets no old news, except what a destination that it replaces never got."""
    destinations = [
        Destination(url, f"notification address {number}")
        for number, url in enumerate(dict.fromkeys(urls), 1)
    ]
    keys = [it.key for it in destinations]
    before = [it.removeprefix("sent ") for it in store.load("destinations", list[str], [])]
    replaced = [_progress(store, key) for key in before if key not in keys]
    tried = min((tried for tried, _ in replaced), default=store.newest_event_at_start)
    owed = {it.alerts[0]: it for _, owed in replaced for it in owed if it.alerts[-1] <= tried}
    for key in keys:
        progress = _progress(store, key) if key in before else (tried, list(owed.values()))
        _keep_progress(store, key, *progress)
    if keys:
        store.set("destinations", [f"sent {key}" for key in keys])
    return [Notifier(destination, store, title) for destination in destinations]


def _progress(store: Store, key: str) -> tuple[int, list[Message]]:
    """The last alert that was tried, and the messages that have yet to arrive."""
    # If events were lost, their numbers are given out again, and must not pass for sent.
    newest = store.newest_event_at_start
    tried = min(store.load(f"sent {key}", int, newest), newest)
    return tried, store.load(f"owed {key}", list[Message], [])


def _keep_progress(store: Store, key: str, tried: int, owed: list[Message]) -> None:
    store.set(f"owed {key}", owed)  # First: a crash in between may repeat an alert, not lose it.
    store.set(f"sent {key}", tried)
