"""Fixes with their flicker taken out: the state of the home, and the zone of each person."""

import math
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

import shapely

from radioshadow.data.fix import Doubt, Fix, Person, patience
from radioshadow.data.site import Site

T = TypeVar("T")
Gap = Literal[Doubt, "down"]
"""Why nothing could be seen. `down`: the service was not running, or judged no frames."""
Condition = Literal["occupied", "empty", Gap]

APPEAR_SECONDS, VANISH_SECONDS = 2.0, 10.0
ARRIVE_SECONDS = 5.0
"""To appear in an empty home, where a phantom would pass for a sign of life."""
COMPANY_SECONDS = 15.0
"""For a further person to come or go: one person is now and then taken for two."""
NEAR_METRES, CLEAR_METRES = 0.4, 1.0
"""Barely past a border, and well past it."""
CROSS_SECONDS, ENTER_SECONDS, LINGER_SECONDS = 2.0, 4.0, 60.0
"""To change zone: when well past the border, into an inner zone, and when barely past it."""
STAY_SECONDS = 10.0
LEAP_METRES, LEAP_SECONDS = 2.0, 12.0
"""Nobody moves this much further between fixes than walking allows, so that takes longer."""
WALKING_SPEED = 0.5


@dataclass
class Debounced(Generic[T]):
    """A value that changes once the evidence against it sums to 1, as of when that began."""

    value: T
    since: float
    doubted: float | None = None
    _doubt: float = 0.0
    _rivals: dict[T, float] = field(default_factory=dict)

    def see(self, value: T, time: float, weight: float) -> bool:
        """Whether the value has changed. No single frame is enough."""
        weight = min(weight, 0.5)
        if value == self.value:
            self._doubt -= weight
            if self._doubt > 0:
                return False
        else:
            self.doubted = time if self.doubted is None else self.doubted
            self._doubt += weight
            self._rivals[value] = self._rivals.pop(value, 0.0) + weight
            if self._doubt < 1:
                return False
            self.value = max(reversed(self._rivals), key=self._rivals.__getitem__)
            self.since = self.doubted
        changed, self._doubt, self.doubted = self._doubt > 0, 0.0, None
        self._rivals.clear()
        return changed


@dataclass
class Occupant:
    person: Person
    """Where they were last seen."""
    zone: Debounced[str | None]
    present: Debounced[bool]
    leapt: bool = False

    def move(self, person: Person, time: float, elapsed: float, site: Site) -> None:
        metres = _distance(self.person, person) * site.metres_per_unit
        self.leapt |= metres > LEAP_METRES + WALKING_SPEED * elapsed
        self.leapt &= person.zone != self.zone.value
        self.person = person
        wait = _seconds_to_believe(person, self.zone.value, site)
        self.zone.see(person.zone, time, elapsed / max(wait, LEAP_SECONDS * self.leapt))


class Presence:
    def __init__(self) -> None:
        self.time = -math.inf
        self.elapsed = 0.0
        """The seconds that the last fix stands for: none, if it came after a break."""
        self.condition = Debounced[Condition]("down", self.time)
        self._followed: list[Occupant] = []

    @property
    def occupants(self) -> list[Occupant]:
        return [it for it in self._followed if it.present.value]

    def observe(self, fix: Fix, site: Site, period: float) -> None:
        self.elapsed = fix.time - self.time
        if not 0 <= self.elapsed <= patience(period):
            self.condition, self._followed = Debounced("down", self.time), []
            self.elapsed = 0.0
        self.time = fix.time
        seen: Condition = (fix.reason or "blind") if fix.state == "unknown" else fix.state
        appear = ARRIVE_SECONDS if self.condition.value == "empty" else APPEAR_SECONDS
        wait = appear if seen == "occupied" else VANISH_SECONDS
        if self.condition.see(seen, fix.time, self.elapsed / wait):
            self._followed = []
        if self.condition.value == "occupied" and fix.people:
            self._follow(fix, site)

    def _follow(self, fix: Fix, site: Site) -> None:
        if not self._followed:
            self._add(fix.people[0], self.condition.since, present=True)
        weight = self.elapsed / COMPANY_SECONDS
        for occupant, person in _pair(self._followed, fix.people):
            if occupant and person:
                occupant.present.see(True, fix.time, weight)
                occupant.move(person, fix.time, self.elapsed, site)
            elif occupant:
                occupant.present.see(False, fix.time, weight)
                if not occupant.present.value and occupant.present.doubted is None:
                    self._followed.remove(occupant)
            elif person:
                self._add(person, fix.time, present=False)

    def _add(self, person: Person, time: float, present: bool) -> None:
        self._followed.append(
            Occupant(person, Debounced(person.zone, time), Debounced(present, time))
        )


def metres_from(person: Person, zone: str | None, site: Site) -> float:
    """How far outside a zone someone is; infinite if the site has no such zone."""
    for it in site.zones:
        if it.name == zone:
            distance = shapely.Polygon(it.polygon).distance(shapely.Point(person.x, person.y))
            return distance * site.metres_per_unit
    return math.inf


def _seconds_to_believe(person: Person, held: str | None, site: Site) -> float:
    if person.zone == held:
        return STAY_SECONDS
    if held is None or not (outside := metres_from(person, held, site)):
        return ENTER_SECONDS
    clearness = min((outside - NEAR_METRES) / (CLEAR_METRES - NEAR_METRES), 1.0)
    return 1 / max(clearness / CROSS_SECONDS, 1 / LINGER_SECONDS)


def _pair(
    occupants: list[Occupant], people: tuple[Person, ...]
) -> list[tuple[Occupant | None, Person | None]]:
    """Nearest first, and established occupants before newcomers. The rest pair with None."""
    if len(occupants) == len(people) == 1:
        return [(occupants[0], people[0])]
    waiting, unclaimed = list(occupants), list(people)
    pairs: list[tuple[Occupant | None, Person | None]] = []
    while waiting and unclaimed:
        occupant, person = min(
            ((occupant, person) for occupant in waiting for person in unclaimed),
            key=lambda it: (not it[0].present.value, _distance(it[0].person, it[1])),
        )
        waiting.remove(occupant)
        unclaimed.remove(person)
        pairs.append((occupant, person))
    return [*pairs, *((it, None) for it in waiting), *((None, it) for it in unclaimed)]


def _distance(one: Person, other: Person) -> float:
    return math.hypot(one.x - other.x, one.y - other.y)
