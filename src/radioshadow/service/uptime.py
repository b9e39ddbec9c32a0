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
        alive, clean = store.load("alive", tuple[float | None, bool], (None, True))
        self.downtime = None if alive is None else (alive, max(now, alive))
        """From the last sign of life before this start, to this start."""
        started = Event(now, "started", "The service started.")
        if self.downtime:
            start, end = self.downtime
            if not clean:
                store.add([Event(start, "stopped", "The service stopped without warning.")])
            message = f"The service started. Nothing was watched for {_spell(end - start)}."
            started = Event(now, "started", message, alert=armed and end - start > ALERT_SECONDS)
        store.add([started])
        self._mark(now)

    def beat(self, now: float) -> None:
        if now - self._marked >= BEAT_SECONDS:
            self._mark(now)

    def stop(self, now: float) -> None:
        self._store.add([Event(now, "stopped", "The service was stopped.")])
        self._mark(now, clean=True)

    def _mark(self, now: float, clean: bool = False) -> None:
        self._marked = now
        self._store.set("alive", (now, clean))


def _spell(seconds: float) -> str:
    span = timedelta(seconds=round(seconds))
    parts = span.days, span.seconds // 3600, span.seconds // 60 % 60, span.seconds % 60
    words = [f"{n} {unit}" for n, unit in zip(parts, ("d", "h", "min", "s"), strict=True) if n]
    return " ".join(words[:2]) or "under 1 s"
