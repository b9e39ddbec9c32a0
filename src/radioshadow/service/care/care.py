"""The care rules of one home: set by the owner, checked against every fix."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, TypeVar

import numpy as np

from radioshadow import limits
from radioshadow.data.fix import Fix, Person, patience
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.service.alerts.events import Event, Kind
from radioshadow.service.care.checks import Moment, Sighting
from radioshadow.service.care.rules import BED_KINDS, Rule, Settings
from radioshadow.service.care.watch import Alert, RuleState, SavedWatch, Watch
from radioshadow.service.history.local_time import LocalTime
from radioshadow.service.history.presence import Presence

T = TypeVar("T")
UNWATCHED_ID, UNWATCHED = "unwatched", Rule(kind="unwatched", minutes=30)
"""Stands beside any other rule, so that silence from them is never for want of sight."""
EXIT_METRES = 1.5
TRAIL_SECONDS = 10.0
"""Whoever was by an exit this shortly before the home read as empty has left."""
SAVE_SECONDS = 10.0
MAX_GAPS = 200


class State(Protocol):
    """Where values outlive the process, and events go. No call may wait for a disk."""

    def load(self, name: str, shape: Any, default: T) -> T: ...
    def set(self, name: str, value: Any) -> None: ...
    def add(self, events: Iterable[Event]) -> None: ...


@dataclass(frozen=True)
class _Timers:
    time: float | None = None
    seen: Sighting | None = None
    gaps: list[list[float]] = field(default_factory=list)
    watches: dict[str, SavedWatch] = field(default_factory=dict)


@dataclass(frozen=True)
class RuleStatus:
    id: str
    """Lower-case letters, digits and `_`; it stays the same when the rule is edited."""
    title: str
    rule: Rule
    state: RuleState
    """`unknown` while the home cannot be watched; `off` if disabled or paused."""
    alert: Alert | None


class Care:
    """Safe to call from any thread."""

    def __init__(self, state: State, now: Callable[[], float]) -> None:
        self._state, self._now = state, now
        self._lock = threading.RLock()
        self._presence = Presence()
        self._patience = 0.0
        self._saved_at = -math.inf
        self.settings = state.load("care settings", Settings, Settings())
        self.local = LocalTime(self.settings.timezone)
        self._rules: dict[str, Rule] = state.load("care rules", dict[str, Rule], {})
        saved = state.load("care timers", _Timers, _Timers())
        self._time, self._seen = saved.time, saved.seen
        self._trail: deque[tuple[float, tuple[Person, ...]]] = deque()
        self._gaps = deque(saved.gaps, MAX_GAPS)
        self._watches = {
            name: Watch(rule, saved.watches.get(name))
            for name, rule in self.rules.items()
            if rule.enabled
        }

    @property
    def rules(self) -> dict[str, Rule]:
        rules = self._rules
        return rules | {UNWATCHED_ID: rules.get(UNWATCHED_ID, UNWATCHED)} if rules else {}

    @property
    def paused(self) -> bool:
        return self._now() < (self.settings.paused_until or 0)

    def bed_zones(self, site: Site | None) -> set[str]:
        """Where the rules take the bed to be."""
        named = {zone for it in self.rules.values() if it.kind in BED_KINDS for zone in it.zones}
        nested = site.nested if site else {}
        return named | {inner.name for zone in named for inner in nested.get(zone, ())}

    def statuses(self) -> list[RuleStatus]:
        with self._lock:
            fresh = self._now() - self._presence.time <= self._patience
            watched = fresh and self._presence.condition.value in ("occupied", "empty")
            watches = {} if self.paused else self._watches
            return [
                RuleStatus(name, rule.title, rule, watch.state(watched), watch.alert)
                if (watch := watches.get(name))
                else RuleStatus(name, rule.title, rule, "off", None)
                for name, rule in self.rules.items()
            ]

    def open_alerts(self) -> list[Event]:
        """Those that nobody has acknowledged."""
        return [it.alert.event for it in self.statuses() if it.alert and it.state == "alert"]

    def put(self, name: str, rule: Rule) -> None:
        """Add or change a rule. Its timer runs on if only its minutes have changed."""
        with self._lock:
            if (name == UNWATCHED_ID) != (rule.kind == "unwatched"):
                raise InputError(f"there is one rule of the kind unwatched, with id {UNWATCHED_ID}")
            if len(self._rules.keys() | {name}) > limits.MAX_CARE_RULES:
                raise InputError(f"there can be at most {limits.MAX_CARE_RULES} care rules")
            self._use(self._rules | {name: rule})

    def remove(self, name: str) -> None:
        with self._lock:
            self._require(name)
            others = {other: it for other, it in self._rules.items() if other != name}
            self._use(others if others.keys() - {UNWATCHED_ID} else {})

    def configure(self, settings: Settings) -> None:
        with self._lock:
            until, was_paused = self.settings.paused_until, self.paused
            self.settings, self.local = settings, LocalTime(settings.timezone)
            self._state.set("care settings", settings.model_dump())
            if self.paused and settings.paused_until != until:
                self._watches = {name: Watch(it.rule) for name, it in self._watches.items()}
                self.save()
                end = self.local.at(settings.paused_until or 0)
                self._tell("paused", f"The care rules are paused until {end:%H:%M on %a %d %b}.")
            elif was_paused and not self.paused:
                self._tell("paused", "The care rules are checked again.")

    def acknowledge(self, name: str) -> None:
        """Someone is seeing to this rule's alert, if it has one, so the reminders stop."""
        with self._lock:
            self._require(name)
            watch, now = self._watches.get(name), self._now()
            if watch and watch.alert and watch.alert.acknowledged is None:
                watch.alert = replace(watch.alert, acknowledged=now)
                self._tell("acknowledged", f"Acknowledged: {watch.rule.title}.")
                self.save()

    def observe(self, fix: Fix, site: Site, period: float) -> None:
        with self._lock:
            now = self._moment(fix, site, period)
            if not self._watches or fix.time < (self.settings.paused_until or 0):
                return
            if events := [it for watch in self._watches.values() if (it := watch.observe(now))]:
                self._state.add(events)
            if events or abs(fix.time - self._saved_at) >= SAVE_SECONDS:
                self.save()

    def save(self) -> None:
        with self._lock:
            self._saved_at = self._presence.time
            watches = {name: watch.saved() for name, watch in self._watches.items()}
            timers = _Timers(self._time, self._seen, list(self._gaps), watches)
            self._state.set("care timers", timers if watches else _Timers())

    def _tell(self, kind: Kind, message: str) -> None:
        """Every carer hears of it, since each may be relying on the rules or on the others."""
        self._state.add([Event(self._now(), kind, message, alert=True)])

    def _require(self, name: str) -> None:
        if name not in self.rules:
            raise InputError(f"there is no care rule {name!r}")

    def _use(self, rules: dict[str, Rule]) -> None:
        before, self._rules = self._watches, rules
        self._watches = {}
        for name, rule in self.rules.items():
            old = before.get(name)
            same = old and old.rule.model_copy(update={"minutes": rule.minutes}) == rule
            if rule.enabled:
                self._watches[name] = Watch(rule, old.saved() if old and same else None)
        self.save()
        self._state.set("care rules", {name: it.model_dump() for name, it in rules.items()})

    def _moment(self, fix: Fix, site: Site, period: float) -> Moment:
        presence, before = self._presence, self._time
        presence.observe(fix, site, period)
        self._time, self._patience = fix.time, patience(period)
        occupants = presence.occupants
        if occupants:
            self._extend_trail(fix)
            self._seen = Sighting(fix.time, occupants[0].zone.value, by_exit=False)
        elif self._seen and self._trail:
            # A stray fix must neither excuse a vanishing nor spoil a plain departure.
            near = [all(_is_by_exit(it, site) for it in people) for _, people in self._trail]
            self._seen.by_exit = any(near) if presence.condition.value == "empty" else near[-1]
            self._trail.clear()
        condition, gaps = presence.condition.value, self._gaps
        now = Moment(
            fix.time, presence.elapsed, condition, occupants, self._seen, gaps, site, self.local
        )
        if not now.watched and before is not None and before < fix.time:
            if not gaps or gaps[-1][1] != before:
                gaps.append([before, before])
            gaps[-1][1] = fix.time
        return now

    def _extend_trail(self, fix: Fix) -> None:
        if fix.people:
            self._trail.append((fix.time, fix.people))
            while fix.time - self._trail[0][0] > TRAIL_SECONDS:
                self._trail.popleft()


def _is_by_exit(person: Person, site: Site) -> bool:
    """With no exits marked, the whole edge of the floor is one."""
    floor, point = site.floor, np.array([person.x, person.y]) * site.metres_per_unit
    if len(floor.exits):
        return bool(np.linalg.norm(floor.exits - point, axis=1).min() <= EXIT_METRES)
    return bool(floor.distance_to_edge(point) <= EXIT_METRES / 2)
