"""The history's unit: a stretch of time with someone in a zone, with nobody home, or unseen."""

from collections.abc import Iterable
from dataclasses import dataclass

from radioshadow.data.fix import Fix
from radioshadow.data.site import Site
from radioshadow.service.history.presence import Condition, Presence

Key = tuple[Condition, str | None]


@dataclass(frozen=True)
class Span:
    start: float
    end: float
    condition: Condition
    zone: str | None = None
    """The innermost zone of a visit; None on floor that is in no zone."""

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def is_gap(self) -> bool:
        return self.condition not in ("occupied", "empty")

    def within(self, start: float, end: float) -> "Span":
        return Span(max(self.start, start), min(self.end, end), self.condition, self.zone)

    def without(self, start: float, end: float) -> list["Span"]:
        pieces = self.within(self.start, start), self.within(end, self.end)
        return [piece for piece in pieces if piece.seconds > 0]


class SpanMaker:
    """Cuts a stream of fixes into spans. People who share a zone share a visit."""

    def __init__(self) -> None:
        self._presence = Presence()
        self._starts: dict[Key, float] = {}
        self._last_change = self._presence.time

    def observe(self, fix: Fix, site: Site, period: float) -> list[Span]:
        """The spans that this fix ends."""
        presence, before = self._presence, self._presence.time
        presence.observe(fix, site, period)
        current = self._current()
        if current.keys() == self._starts.keys():
            return []
        # A change is dated from when it began, but never before the one that it follows.
        begun = [since for key, since in current.items() if key not in self._starts]
        change = self._last_change = max(min(begun, default=before), self._last_change)
        ended = [
            Span(start, change, *key) for key, start in self._starts.items() if key not in current
        ]
        self._starts = {key: self._starts.get(key, change) for key in current}
        if presence.condition.value == "down":
            self._last_change = fix.time
        return ended

    def open_spans(self) -> list[Span]:
        """Those that are still going on, as far as they are certain."""
        end = self._presence.condition.doubted or self._presence.time
        return [Span(start, max(start, end), *key) for key, start in self._starts.items()]

    def split(self, time: float) -> list[Span]:
        """End the open spans that began before this time, and go on with new ones from then."""
        time = min(time, self._presence.time)
        ended = [Span(start, time, *key) for key, start in self._starts.items() if start < time]
        self._starts = {key: max(start, time) for key, start in self._starts.items()}
        self._last_change = max(self._last_change, time)
        return ended

    def _current(self) -> dict[Key, float]:
        condition = self._presence.condition
        if condition.value == "down":
            return {}
        visits: dict[Key, float] = {
            ("occupied", it.zone.value): max(it.zone.since, it.present.since)
            for it in self._presence.occupants
        }
        return visits or {(condition.value, None): condition.since}


def within(spans: Iterable[Span], start: float, end: float) -> list[Span]:
    return [span.within(start, end) for span in spans if span.end > start and span.start < end]


def with_downtime(spans: Iterable[Span], start: float, end: float) -> list[Span]:
    """In order of time, with a `down` span wherever no other covers the range.

    Downtime is never stored, so that a crash or a lost write cannot pass for a quiet spell.
    """
    whole, covered = [], start
    for span in sorted(spans, key=lambda it: it.start):
        if span.start > covered:
            whole.append(Span(covered, span.start, "down"))
        whole.append(span)
        covered = max(covered, span.end)
    return [*whole, Span(covered, end, "down")] if covered < end else whole
