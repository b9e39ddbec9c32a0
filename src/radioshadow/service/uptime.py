"""When the service was not running, so that nobody takes that time for a quiet one."""

from datetime import timedelta

from radioshadow.service.alerts.events import Event
from radioshadow.service.storage.store import Store

BEAT_SECONDS = 10.0
ALERT_SECONDS = 60.0
"""An armed site that was down for longer says so."""


class Uptime:
    def __init__(self, store: Store, now: float, armed: bool) -> None:
        self._store = store
        alive = last_sign_of_life(store)
        self.downtime = None if alive is None else (alive, max(now, alive))
        """From the last sign of life before this start, to this start."""
        started = Event(now, "started", "The service started.")
        if self.downtime:
            start, end = self.downtime
            if not store.load("stopped", bool, True):
                store.add([Event(start, "stopped", "The service stopped without warning.")])
            message = f"The service started. Nothing was watched for {_spell(end - start)}."
            started = Event(now, "started", message, alert=armed and end - start > ALERT_SECONDS)
        store.add([started])
        store.set("stopped", False)
        self._mark(now)

    def beat(self, now: float) -> None:
        if now - self._marked >= BEAT_SECONDS:
            self._mark(now)

    def stop(self, now: float) -> None:
        note_stop(self._store, Event(now, "stopped", "The service was stopped."))

    def _mark(self, now: float) -> None:
        self._marked = now
        self._store.set("last alive", now)


def last_sign_of_life(store: Store) -> float | None:
    """The last beat, or an event that came after it."""
    if (beat := store.load("last alive", float, None)) is None:
        return None
    later = store.events(1, before=store.newest_event_at_start + 1, start=beat)
    return float(later[0].time if later else beat)


def note_stop(store: Store, event: Event) -> None:
    store.add([event])
    store.set("last alive", event.time)
    store.set("stopped", True)


def _spell(seconds: float) -> str:
    span = timedelta(seconds=round(seconds))
    parts = span.days, span.seconds // 3600, span.seconds // 60 % 60, span.seconds % 60
    words = [f"{n} {unit}" for n, unit in zip(parts, ("d", "h", "min", "s"), strict=True) if n]
    return " ".join(words[:2]) or "under 1 s"
