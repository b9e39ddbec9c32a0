"""The owner's word that the robot vacuum is running. It weakens the alarm, so it lapses."""

from radioshadow.service.alerts.events import Event
from radioshadow.service.storage.store import Store

LONGEST_HOURS = 3


class Vacuum:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._since: float | None = store.load("vacuum since", float | None, None)

    @property
    def running(self) -> bool:
        return self._since is not None

    def set(self, running: bool, now: float) -> None:
        """Saying it again does not put the end off."""
        if running != self.running:
            message = "The vacuum is running." if running else "The vacuum has stopped."
            self._change(now if running else None, Event(now, "vacuum", message))

    def lapse(self, now: float) -> None:
        if self._since is not None and abs(now - self._since) > LONGEST_HOURS * 3600:
            message = f"The vacuum is taken to have stopped, {LONGEST_HOURS} h after it started."
            self._change(None, Event(now, "vacuum", message))

    def _change(self, since: float | None, event: Event) -> None:
        self._since = since
        self._store.set("vacuum since", since)
        self._store.add([event])
