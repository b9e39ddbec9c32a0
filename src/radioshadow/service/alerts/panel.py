"""The alarm panel: whether the site is armed, and which alerts are open."""

import threading
from typing import Literal

from radioshadow.data.fix import Fix
from radioshadow.data.site import Site
from radioshadow.service.alerts.alarms import Alarms, Rules, Saved
from radioshadow.service.alerts.events import Event
from radioshadow.service.alerts.troubles import Surroundings
from radioshadow.service.storage.store import Store

AlarmState = Literal["disarmed", "armed", "triggered"]
SAVE_SECONDS = 10.0


def is_armed(store: Store) -> bool:
    """If that has been lost, it is."""
    return store.load("armed", bool, False) or store.has_lost("armed")


class Panel:
    """Carries on over a restart. Safe to call from any thread."""

    def __init__(self, store: Store, rules: Rules, now: float) -> None:
        self._store, self._lock = store, threading.Lock()
        self.armed = is_armed(store)
        # On a disk that takes nothing, the last run could not have saved that it was armed.
        if store.has_lost("armed") or (store.forgetful and not self.armed):
            self.armed = True
            message = "Armed, because it is no longer known whether the site was."
            store.add([Event(now, "armed", message, alert=True)])
        store.set("armed", self.armed)
        self._alarms = Alarms(rules, store.load("alarms", Saved, None))
        self._saved = now

    @property
    def open_alerts(self) -> list[Event]:
        return self._alarms.open

    @property
    def state(self) -> AlarmState:
        if not self.armed:
            return "disarmed"
        return "triggered" if any(it.kind == "intrusion" for it in self.open_alerts) else "armed"

    def arm(self, armed: bool, now: float, by: str | None) -> None:
        with self._lock:
            if armed == self.armed:
                return
            self.armed = armed
            self._alarms.stand_down()
            self._store.set("armed", armed)
            self.save()
            message = f"{'Armed' if armed else 'Disarmed'}{f' from {by}' if by else ''}."
            self._store.add(
                [Event(now, "armed" if armed else "disarmed", message, alert=not armed)]
            )

    def background_replaced(self, now: float) -> None:
        with self._lock:
            self._store.add(self._alarms.background_replaced(now))
            self.save()

    def observe(self, fix: Fix, site: Site, around: Surroundings) -> list[Event]:
        """Stores the events that this fix brings, and returns them."""
        with self._lock:
            events = self._alarms.observe(fix, site, self.armed, around)
            # First the events: a crash in between may repeat an alert, but cannot lose it.
            self._store.add(events)
            if events or abs(fix.time - self._saved) >= SAVE_SECONDS:
                self._saved = fix.time
                self.save()
        return events

    def save(self) -> None:
        self._store.set("alarms", self._alarms.saved)
