"""One check for each kind of rule. Their fields are all that a restart must remember."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import ClassVar

from radioshadow.data.site import Site
from radioshadow.service.care.rules import Rule, RuleKind
from radioshadow.service.history.local_time import LocalTime, duration
from radioshadow.service.history.presence import Condition, Occupant, metres_from
from radioshadow.service.history.summary import CAUSES, place

STILL_METRES = 1.0
BORDER_METRES = 0.5
BEDSIDE_METRES = 1.0
"""Someone placed this near the bed may well be in it, so has not been seen to get up."""
SETTLE_SECONDS = 300.0


@dataclass
class Sighting:
    time: float
    zone: str | None
    by_exit: bool


@dataclass
class Moment:
    time: float
    elapsed: float
    """Seconds since the moment before, leaving out any downtime."""
    condition: Condition
    occupants: list[Occupant]
    last_seen: Sighting | None
    gaps: Iterable[list[float]]
    """The start and end of recent times that could not be watched."""
    site: Site
    local: LocalTime

    @property
    def watched(self) -> bool:
        return self.condition in ("occupied", "empty")

    @property
    def accounted_for(self) -> bool:
        """A motionless person can fade from the readings, so `empty` counts only by an exit."""
        left = self.last_seen is None or self.last_seen.by_exit
        return self.condition == "occupied" or (self.condition == "empty" and left)

    def unwatched_since(self, time: float) -> float:
        return sum(end - max(start, time) for start, end in self.gaps if end > time)

    @property
    def whereabouts(self) -> str:
        if self.occupants:
            places = dict.fromkeys(place(it.zone.value) for it in self.occupants)
            return f"Now {' and '.join(places)}."
        if seen := self.last_seen:
            return f"Last seen {place(seen.zone)} at {self.local.words(seen.time, self.time)}."
        return "Nobody has been seen yet."


@dataclass(frozen=True)
class Scope:
    """A rule as it applies at present."""

    rule: Rule
    zones: Collection[str]
    """The rule's zones, and those inside them."""
    opened: float = -math.inf
    closes: float = math.inf
    """When its hours last began, and when those end."""

    def is_near(self, occupant: Occupant, site: Site, metres: float) -> bool:
        return occupant.zone.value in self.zones or any(
            metres_from(occupant.person, zone, site) <= metres for zone in self.rule.zones
        )


@dataclass
class Check:
    """Times a condition. Only seeing it end stops the timer: a gap does not, nor does flicker."""

    relief_seconds: ClassVar[float] = 60.0
    """How long the condition must be seen to be over, or a quarter of the rule's limit if less."""
    relapse_rate: ClassVar[float] = 1.0
    names_place: ClassVar[bool] = False
    since: float | None = None
    holding: bool = False
    relief: float = 0.0
    last_clear: float | None = None

    def holds(self, now: Moment, scope: Scope) -> bool | None:
        """None if that cannot be seen."""
        raise NotImplementedError

    def describe(self, now: Moment, scope: Scope, since: str) -> str:
        raise NotImplementedError

    def zone(self, now: Moment) -> str | None:
        return now.last_seen.zone if now.last_seen else None

    def began(self, now: Moment) -> float:
        return now.time if self.last_clear is None else self.last_clear

    def update(self, now: Moment, scope: Scope, alerting: bool) -> None:
        if (holds := self.holds(now, scope)) is not None:
            self.holding = holds
        elif alerting or self.holding:
            return
        if self.holding:
            self.since = min(self.began(now) if self.since is None else self.since, now.time)
            self.relief = max(self.relief - self.relapse_rate * now.elapsed, 0.0)
            return
        self.last_clear = self.last_clear if holds is None else now.time
        self.relief += now.elapsed
        if self.since is None or self.relief >= min(self.relief_seconds, scope.rule.seconds / 4):
            self.since, self.relief = None, 0.0

    def due(self, now: Moment, scope: Scope) -> bool:
        if self.since is None or not self.holding or now.time >= scope.closes:
            return False
        return now.time - max(self.since, scope.opened) >= scope.rule.seconds


@dataclass
class Still(Check):
    names_place = True
    relief_seconds = 45.0
    relapse_rate = 0.25  # So short steps away add up, if they fill a fifth of the time.
    spots: list[list[float]] = field(default_factory=list)
    """Where each person has stayed: mean x, mean y and the number of fixes."""
    found_in: str | None = None

    def holds(self, now: Moment, scope: Scope) -> bool | None:
        if not now.accounted_for:
            return None
        people = [it.person for it in now.occupants]
        if not people:
            return False
        if self.since is None:
            self.spots = [[person.x, person.y, 0] for person in people]
        reach, zones = STILL_METRES / now.site.metres_per_unit, []
        for person in people:
            here = person.x, person.y
            if not (
                spot := next((it for it in self.spots if math.dist(it[:2], here) <= reach), [])
            ):
                return False
            spot[2] += 1
            spot[0] += (person.x - spot[0]) / spot[2]
            spot[1] += (person.y - spot[1]) / spot[2]
            # The mean place tells the bed from the floor beside it better than any one fix.
            zones.append(now.site.zone_at(spot[0], spot[1]))
        if unrestful := [zone for zone in zones if zone not in scope.zones]:
            self.found_in = unrestful[0]
        return bool(unrestful)

    def began(self, now: Moment) -> float:
        return now.time

    def describe(self, now: Moment, scope: Scope, since: str) -> str:
        return f"No movement seen {place(self.found_in)} since {since}."

    def zone(self, now: Moment) -> str | None:
        return self.found_in


@dataclass
class Stay(Check):
    names_place = True

    def holds(self, now: Moment, scope: Scope) -> bool | None:
        if not now.accounted_for:
            return None
        # Once it is being timed, a stay ends only well clear of the zone.
        return any(
            it.zone.value in scope.zones
            or (self.since is not None and scope.is_near(it, now.site, BORDER_METRES))
            for it in now.occupants
        )

    def began(self, now: Moment) -> float:
        return now.time

    def describe(self, now: Moment, scope: Scope, since: str) -> str:
        return f"In {' or '.join(scope.rule.zones)} since {since}."


@dataclass
class Absent(Check):
    relief_seconds = 5.0

    def holds(self, now: Moment, scope: Scope) -> bool:
        return not any(not scope.zones or it.zone.value in scope.zones for it in now.occupants)

    def describe(self, now: Moment, scope: Scope, since: str) -> str:
        where = f" in {' or '.join(scope.rule.zones)}" if scope.zones else ""
        return f"Nobody seen{where} since {since}."


@dataclass
class Lost(Check):
    relief_seconds = 15.0

    def holds(self, now: Moment, scope: Scope) -> bool | None:
        seen = now.last_seen
        if now.occupants or seen is None or seen.by_exit or seen.zone in scope.zones:
            return False
        # While the mesh is blind everyone is out of sight, which is another rule's news.
        return None if now.condition in ("blind", "down") else True

    def describe(self, now: Moment, scope: Scope, since: str) -> str:
        return f"Lost from sight away from any exit since {since}."


@dataclass
class Unwatched(Check):
    def holds(self, now: Moment, scope: Scope) -> bool:
        return not now.watched

    def describe(self, now: Moment, scope: Scope, since: str) -> str:
        cause = "the service was off" if now.condition == "down" else CAUSES[now.condition]
        return f"The care rules could not be checked since {since}: {cause}."


@dataclass
class OutOfBed(Check):
    """The hours are those in which leaving the bed counts; the alert may come after them."""

    in_bed_for: float = 0.0
    night: float | None = None
    """When the hours began in which someone last settled in bed."""

    def holds(self, now: Moment, scope: Scope) -> bool | None:
        if not now.watched:
            return None
        in_bed = bool(now.occupants) and all(it.zone.value in scope.zones for it in now.occupants)
        self.in_bed_for = self.in_bed_for + now.elapsed if in_bed else 0.0
        if self.in_bed_for >= min(SETTLE_SECONDS, scope.rule.seconds / 4):
            self.night = scope.opened
        at_night = self.night == scope.opened and now.time < scope.closes
        return not in_bed and (at_night or self.since is not None)

    def due(self, now: Moment, scope: Scope) -> bool:
        away = 0.0 if self.since is None else now.time - self.since
        return self.holding and away >= scope.rule.seconds

    def describe(self, now: Moment, scope: Scope, since: str) -> str:
        return f"Not seen back in {' or '.join(scope.rule.zones)} since {since}."


@dataclass
class NotUp(Check):
    """Someone has got up once seen away from the bed for the rule's minutes, or seen to go out."""

    morning: float | None = None
    """When the hours began that are being judged."""
    up_for: float = 0.0

    def update(self, now: Moment, scope: Scope, alerting: bool) -> None:
        # By half a day, so that a change of time zone does not begin the same morning again.
        if self.morning is None or abs(scope.opened - self.morning) > 12 * 3600:
            # A rule that is made after today's hour starts tomorrow.
            late = self.morning is None and now.time >= scope.closes
            self.morning, self.up_for = scope.opened, 0.0
            self.since = None if late else scope.opened
        if self.since is None:
            return
        self.holding = all(scope.is_near(it, now.site, BEDSIDE_METRES) for it in now.occupants)
        self.up_for += 0.0 if self.holding else now.elapsed
        self.relief = 0.0 if self.holding else self.relief + now.elapsed
        seen = now.last_seen
        went_out = now.condition == "empty" and seen and seen.by_exit and self.up_for > 0
        up_now = now.time >= scope.closes and self.relief >= min(30.0, scope.rule.seconds / 4)
        if went_out or up_now or self.up_for >= scope.rule.seconds:
            self.since = None

    def due(self, now: Moment, scope: Scope) -> bool:
        return self.since is not None and self.holding and now.time >= scope.closes

    def describe(self, now: Moment, scope: Scope, since: str) -> str:
        brief = f", but for {duration(self.up_for)}" if self.up_for >= 30 else ""
        return f"Not seen up by {scope.rule.end}{brief}."


CHECKS: dict[RuleKind, type[Check]] = {
    "still": Still,
    "not_up": NotUp,
    "out_of_bed": OutOfBed,
    "stay": Stay,
    "absent": Absent,
    "lost": Lost,
    "unwatched": Unwatched,
}
