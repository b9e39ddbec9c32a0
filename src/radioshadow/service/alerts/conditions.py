"""Conditions that are raised once and end once, however they flicker in between."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from radioshadow.service.alerts.events import Event, Kind

Key = tuple[Kind, str | None]


@dataclass(frozen=True)
class Timing:
    """Seconds for which a condition must hold before it is raised, and be gone before it ends."""

    raise_after: float
    end_after: float
    ending: str
    ending_kind: Kind = "recovered"


TIMINGS: dict[Kind, Timing] = {
    "occupied": Timing(1, 10, "The area is empty.", "empty"),
    "intrusion": Timing(0, 30, "The intrusion has ended.", "ended"),
    "still": Timing(0, 10, "The stillness has ended.", "ended"),
    "tamper": Timing(3, 60, "Node {} is trusted again."),
    "dead": Timing(1, 30, "Node {} is back."),
    "deaf": Timing(10, 60, "Node {} hears the others again."),
    "unheard": Timing(10, 60, "Node {} is heard again."),
    "blind": Timing(7, 10, "The mesh can see again."),
    "unsure": Timing(60, 60, "The mesh can tell again whether anyone is there."),
    "stale_background": Timing(2, math.inf, "The background was replaced."),
    "storage": Timing(5, 120, "The disk can be written again."),
}


@dataclass(frozen=True)
class Sign:
    """A condition holds in this frame."""

    message: str
    delay: float = 0.0
    """Seconds to wait beyond the usual."""


@dataclass
class Condition:
    kind: Kind
    subject: str | None
    held: float = 0.0
    gone: float = 0.0
    raised: Event | None = None


class Conditions:
    def __init__(self, saved: Iterable[Condition] = ()) -> None:
        self._by_key = {(it.kind, it.subject): it for it in saved if it.kind in TIMINGS}

    @property
    def all(self) -> list[Condition]:
        return list(self._by_key.values())

    def is_raised(self, kind: Kind) -> bool:
        return any(it.kind == kind and it.raised for it in self.all)

    def drop(self, now: float, which: Callable[[Condition], bool], why: str) -> list[Event]:
        """End conditions that no longer apply. `why` may name the subject as `{}`."""
        dropped = [self._by_key.pop((it.kind, it.subject)) for it in self.all if which(it)]
        return [
            Event(now, "ended", why.format(it.subject), it.subject) for it in dropped if it.raised
        ]

    def advance(
        self,
        now: float,
        elapsed: float,
        period: float,
        signs: Mapping[Key, Sign],
        undecided: Callable[[Key], bool],
    ) -> list[Event]:
        """The events of one frame. It counts neither for nor against what is `undecided`."""
        events = []
        for key in [*signs, *(key for key in self._by_key if key not in signs)]:
            kind, subject = key
            if key not in signs and undecided(key):
                continue
            condition, timing = self._by_key.setdefault(key, Condition(*key)), TIMINGS[kind]
            # Slow meshes need several frames to call something a fault, or to call it mended.
            is_fault = timing.ending_kind == "recovered"
            if sign := signs.get(key):
                condition.held, condition.gone = condition.held + elapsed, 0.0
                wait = max(timing.raise_after, 1.5 * period * is_fault) + sign.delay
                if not condition.raised and condition.held >= wait:
                    condition.raised = Event(now, kind, sign.message, subject, kind != "occupied")
                    events.append(condition.raised)
                continue
            condition.held, condition.gone = condition.held - elapsed, condition.gone + elapsed
            if not condition.raised and condition.held <= 0:
                del self._by_key[key]
            elif condition.raised and condition.gone >= max(
                timing.end_after, (5 if is_fault else 3) * period
            ):
                del self._by_key[key]
                message = timing.ending.format(subject)
                events.append(Event(now, timing.ending_kind, message, subject, is_fault))
        return events
