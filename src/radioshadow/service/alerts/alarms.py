"""From a stream of fixes to the few events that a person should hear of."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from radioshadow.data.fix import Fix, Person
from radioshadow.data.site import Site
from radioshadow.service.alerts.events import Event, Kind

Key = tuple[Kind, str | None]
STEP_METRES = 0.75
"""A person who stays this close to where they were has not moved."""
MOVED_SECONDS = 2.0


@dataclass(frozen=True)
class Rules:
    zones: tuple[str, ...] = ()
    """Only a person in one of these zones is an intruder. With none, anyone is."""
    still_after: float | None = None
    """Seconds without movement after which to alert."""


@dataclass(frozen=True)
class Timing:
    """Seconds for which a condition must hold before it is raised, and be gone before it ends."""

    raise_after: float
    end_after: float
    ending: str | None = None


TIMINGS: dict[Kind, Timing] = {
    "occupied": Timing(1, 10),
    "intrusion": Timing(0, 30),
    "tamper": Timing(3, 60, "Node {} is trusted again."),
    "dead": Timing(1, 30, "Node {} is back."),
    "blind": Timing(7, 10, "The mesh can see again."),
    "still": Timing(0, 10),
}


@dataclass
class _Condition:
    held: float = 0.0
    gone: float = 0.0
    raised: bool = False


class Alarms:
    """Each condition is raised once and ends once, however it flickers in between."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._conditions: dict[Key, _Condition] = {}
        self._time: float | None = None
        self._stillness = _Stillness()

    def observe(
        self, fix: Fix, site: Site, armed: bool, period: float, troubles: Mapping[str, str]
    ) -> list[Event]:
        """The events that this fix brings. `troubles` is what the receiver holds against nodes."""
        # Capped, so that a jump of the clock is not taken for hours of waiting.
        elapsed = min(fix.time - (fix.time if self._time is None else self._time), 3 * period + 1)
        self._time = fix.time
        self._stillness.observe(fix, elapsed, STEP_METRES / site.metres_per_unit)
        if not armed:
            self._conditions = {k: it for k, it in self._conditions.items() if k[0] != "intrusion"}
        present = self._present(fix, site, armed, troubles)
        events = []
        for key in present | self._conditions:
            kind, subject = key
            # A blind mesh is one alert rather than one a node, and is no sign that anyone left.
            if fix.state == "unknown" and kind in ("dead", "occupied", "still"):
                continue
            condition, timing = self._conditions.setdefault(key, _Condition()), TIMINGS[kind]
            if key in present:
                condition.held, condition.gone = condition.held + elapsed, 0.0
                # Slow meshes need more than one frame to call a node dead or themselves blind.
                wait = max(timing.raise_after, 1.5 * period if timing.ending else 0)
                if not condition.raised and condition.held >= wait:
                    condition.raised = True
                    events.append(Event(fix.time, kind, present[key], subject, kind != "occupied"))
                continue
            condition.held, condition.gone = condition.held - elapsed, condition.gone + elapsed
            if not condition.raised and condition.held <= 0:
                del self._conditions[key]
            elif condition.raised and condition.gone >= max(timing.end_after, 3 * period):
                del self._conditions[key]
                if timing.ending:
                    message = timing.ending.format(subject)
                    events.append(Event(fix.time, "recovered", message, subject, alert=True))
                elif kind == "occupied":
                    events.append(Event(fix.time, "empty", "The area is empty."))
        return events

    def _present(
        self, fix: Fix, site: Site, armed: bool, troubles: Mapping[str, str]
    ) -> dict[Key, str]:
        details = {finding.node: f": {finding.detail}" for finding in fix.findings}
        present: dict[Key, str] = {}
        for node in fix.dead:
            present["dead", node] = f"Node {node} is dead{details.get(node, '')}."
        for node in fix.suspect:
            present["tamper", node] = f"Node {node} may be tampered with{details.get(node, '')}."
        for node, trouble in troubles.items():
            present["tamper", node] = f"Node {node} is ignored: {trouble}."
        if fix.state == "unknown":
            present["blind", None] = "The mesh is blind: its readings are too few or too unsettled."
        if fix.state != "occupied":
            return present
        present["occupied", None] = "Someone is in the area."
        # Presence is debounced as a whole, so that crossing zones quickly is no way past it.
        if armed and self._conditions.get(("occupied", None), _Condition()).raised:
            for person in fix.people:
                place = f"({person.x:.1f}, {person.y:.1f}) {site.units}"
                for zone in self._guarded_zones(person, site):
                    where = f"in {zone}, at {place}" if zone else f"at {place}"
                    present["intrusion", zone] = f"Intrusion: someone is {where}."
        still_after = self._rules.still_after
        if still_after and self._stillness.seconds >= still_after:
            present["still", None] = f"Someone is there and has not moved for {still_after:g} s."
        return present

    def _guarded_zones(self, person: Person, site: Site) -> list[str | None]:
        if not self._rules.zones:
            return [person.zone]
        guarded = [zone for zone in site.zones if zone.name in self._rules.zones]
        if len(guarded) < len(set(self._rules.zones)):
            return [person.zone]  # A guarded zone was renamed or removed: guard everything.
        return [zone.name for zone in guarded if zone.contains(person.x, person.y)]


class _Stillness:
    """How long everyone present has stayed put. A stray fix is no movement."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._places: list[tuple[float, float]] = []
        self._away = 0.0

    def observe(self, fix: Fix, elapsed: float, step: float) -> None:
        if fix.state == "unknown":
            return
        places = [(person.x, person.y) for person in fix.people]
        stayed = bool(places) and all(
            any(math.dist(place, old) <= step for old in self._places) for place in places
        )
        self.seconds += elapsed
        self._away = max(self._away - elapsed, 0.0) if stayed else self._away + elapsed
        if self._away >= MOVED_SECONDS or not self._places:
            self.seconds, self._places, self._away = 0.0, places, 0.0
