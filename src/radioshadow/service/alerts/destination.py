"""One Apprise URL, which may name several targets."""

import hashlib
import logging
from datetime import datetime
from typing import Any

from radioshadow.errors import InputError
from radioshadow.service.alerts.events import GOOD_NEWS, Event


class Destination:
    def __init__(self, url: str, name: str) -> None:
        import apprise  # Large, and most of its plugins load with it.

        # It logs addresses and replies, which hold secrets.
        logging.getLogger("apprise").propagate = False
        self._apprise = apprise.Apprise(asset=apprise.AppriseAsset(async_mode=False))
        if not self._apprise.add(url):
            raise InputError(f"{name} is not an address that Apprise understands")
        self.name, self.key = name, _digest(url)
        self._reached: list[str] = []
        for number, plugin in enumerate(self._apprise):
            self._track_targets(plugin, number)

    def send(self, title: str, alerts: list[Event], reached: list[str]) -> bool:
        """True once every target has it. `reached` are those that do: it grows as more accept."""
        self._reached = reached
        kinds = dict.fromkeys(alert.kind for alert in alerts)
        lines = [f"{datetime.fromtimestamp(it.time):%b %d %H:%M:%S} {it.message}" for it in alerts]
        return bool(
            self._apprise.notify(
                title=f"{title}: {', '.join(kinds)}",
                body="\n".join(lines),
                body_format="text",
                notify_type="success" if kinds.keys() <= GOOD_NEWS else "warning",
            )
        )

    def _track_targets(self, plugin: Any, number: int) -> None:
        """A plugin asks before each target whether it has had the message. Apprise's own answer
        lasts for one call of `notify`, and ours for as long as the message is owed."""

        def slot(key: object, per_message: bool = False) -> str:
            return _digest(repr((number, plugin._slot(key, per_message))))[:16]

        plugin.is_delivered = lambda *args, **named: slot(*args, **named) in self._reached
        plugin.mark_delivered = lambda *args, **named: self._reached.append(slot(*args, **named))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
