"""Sending stored alerts through Apprise until each has arrived."""

import hashlib
import logging
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from radioshadow.errors import InputError
from radioshadow.service.alerts.events import Event
from radioshadow.service.storage.store import Store

log = logging.getLogger(__name__)

POLL = 0.25
FIRST_RETRY, LAST_RETRY = 1.0, 30.0
BATCH = 10
"""Alerts that are waiting together go out in one message, up to this many."""


class Notifier:
    """One destination. The store keeps how far it has got, so a restart sends what is left."""

    def __init__(self, url: str, name: str, store: Store, title: str) -> None:
        import apprise  # Large, and most of its plugins load with it.

        # It logs addresses and replies, which hold secrets.
        logging.getLogger("apprise").propagate = False
        self._apprise = apprise.Apprise(asset=apprise.AppriseAsset(async_mode=False))
        if not self._apprise.add(url):
            raise InputError(f"{name} is not an address that Apprise understands")
        self._name, self._store, self._title = name, store, title
        self.key = f"sent {hashlib.sha256(url.encode()).hexdigest()}"

    def run(self, stop: threading.Event) -> None:
        sent, delay = self._store.get(self.key), FIRST_RETRY
        looked = -1
        while not stop.wait(POLL):
            if looked == (newest := self._store.newest_event):
                continue
            if not (alerts := self._store.alerts_after(sent, BATCH)):
                looked = newest
            elif self._send(alerts):
                sent, delay = alerts[-1].id, FIRST_RETRY
                # On a full disk, alerts must go on; at worst a restart sends these again.
                with suppress(sqlite3.Error):
                    self._store.set(self.key, sent)
            else:
                log.warning("%s could not be notified; trying again in %g s", self._name, delay)
                stop.wait(delay)
                delay = min(2 * delay, LAST_RETRY)

    def _send(self, alerts: list[Event]) -> bool:
        kinds = dict.fromkeys(alert.kind for alert in alerts)
        lines = [f"{datetime.fromtimestamp(it.time):%b %d %H:%M:%S} {it.message}" for it in alerts]
        return bool(
            self._apprise.notify(
                title=f"{self._title}: {', '.join(kinds)}",
                body="\n".join(lines),
                body_format="text",
                notify_type="success" if list(kinds) == ["recovered"] else "warning",
            )
        )


def notifiers(urls: Sequence[str], store: Store, title: str) -> list[Notifier]:
    """A new destination gets no old news, except what a destination that it replaces never got."""
    made = [
        Notifier(url, f"notification address {number}", store, title)
        for number, url in enumerate(dict.fromkeys(urls), 1)
    ]
    before, keys = store.get("destinations", []), [notifier.key for notifier in made]
    start = min(
        (store.get(key) for key in before if key not in keys), default=store.newest_event_at_start
    )
    for key in set(keys) - set(before):
        store.set(key, start)
    if keys:
        store.set("destinations", keys)
    return made
