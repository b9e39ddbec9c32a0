"""The morning summary: the night in a few sentences, sent once a day."""

import threading

from radioshadow.service.care.care import Care
from radioshadow.service.history.history import History
from radioshadow.service.history.spans import within
from radioshadow.service.history.summary import describe_night, summarise
from radioshadow.service.monitor import Monitor

EVENING = "20:00"
POLL_SECONDS = 1.0


class MorningSummary:
    def __init__(self, monitor: Monitor, history: History, care: Care) -> None:
        self._monitor, self._history, self._care = monitor, history, care
        self._last: tuple[str | None, float] = monitor.store.load(
            "care summary", tuple[str | None, float], (None, 0.0)
        )
        """The time of day that was wanted, and its last turn."""

    def text(self, now: float) -> str:
        care, local = self._care, self._care.local
        start = local.last(EVENING, now - 3600)
        spans = within(self._history.spans(start, now), start, now)
        lines = [f"Since {local.words(start, now)}:"]
        if spans and (bed := care.bed_zones(self._monitor.site)):
            lines += describe_night(spans, bed, local)
        lines += summarise(spans, local)
        if spans and spans[0].start > start:
            lines.append(f"Nothing is recorded before {local.words(spans[0].start, now)}.")
        if care.paused:
            lines.append("The care rules are paused.")
        lines += (f"Still open: {it.alert.message}" for it in care.statuses() if it.alert)
        return "\n".join(lines)

    def send_if_due(self, now: float) -> None:
        """Late, if the service was down at the time. A newly chosen time waits for its turn."""
        wanted, (chosen, done) = self._care.settings.summary_at, self._last
        due = self._care.local.last(wanted, now) if wanted else 0.0
        # Half a day, so that a change of time zone does not send the same morning again.
        if wanted == chosen and due - done > 12 * 3600:
            self._monitor.note("summary", self.text(now), alert=True)
        elif wanted == chosen:
            return
        self._last = wanted, due
        self._monitor.store.set("care summary", self._last)

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(POLL_SECONDS):
            with self._monitor.store.faults.tolerating("morning summary"):
                self.send_if_due(self._monitor.now())
