"""From a stream of fixes to the few events that a person should hear of."""

from dataclasses import dataclass, field

from radioshadow.data.fix import Fix
from radioshadow.data.site import Site
from radioshadow.service.alerts.conditions import TIMINGS, Condition, Conditions, Key, Sign
from radioshadow.service.alerts.events import Event, Kind
from radioshadow.service.alerts.stillness import Stillness
from radioshadow.service.alerts.troubles import RECONNECT_SECONDS, Surroundings

UNCLEAR_SECONDS = 15 * 60
"""For how long readings may make no sense before even a disarmed site says so."""
NODE_KINDS = ("dead", "deaf", "unheard", "tamper")
NEW_BACKGROUND = 'Have everyone leave, then press "Room is empty now".'
DOUBTS = {
    "out_of_sight": "someone may be where no link watches",
    "unclear": "the readings fit neither a person nor the empty area",
    "stale_background": "the background was taken with someone there",
}
NODE_FAULTS: dict[str, tuple[Kind, str]] = {
    "silent": ("dead", "Node {} is dead: {}."),
    "deaf": ("deaf", "Node {} is deaf: {}. Restart it, and check its login to the broker."),
    "unheard": ("unheard", "Node {} is unheard: {}. Restart it, and check its Wi-Fi channel."),
    "shifted": (
        "tamper",
        "Node {} may be tampered with: {}. If you moved or replaced it, accept its new level.",
    ),
    "flood": ("tamper", "Node {} is ignored: {}."),
    "shared_id": ("tamper", "Node {} is ignored: {}."),
}
OTHER_FAULT: tuple[Kind, str] = "tamper", "Node {} may be tampered with: {}."


@dataclass(frozen=True)
class Rules:
    zones: tuple[str, ...] = ()
    """Only a person in one of these zones is an intruder. With none, anyone is."""
    still_after: float | None = None
    """Seconds without movement after which to alert."""

    def guarded(self, site: Site) -> tuple[str, ...]:
        """The guarded zones, or none for everywhere: as when one was renamed or removed."""
        return self.zones if set(self.zones) <= {zone.name for zone in site.zones} else ()


@dataclass
class Saved:
    """What the alarms carry over a restart."""

    time: float | None = None
    conditions: list[Condition] = field(default_factory=list)
    stillness: Stillness = field(default_factory=Stillness)


def is_blind(fix: Fix) -> bool:
    """`unknown` for want of readings, rather than because of what they show."""
    return fix.state == "unknown" and fix.reason not in DOUBTS


class Alarms:
    def __init__(self, rules: Rules, saved: Saved | None = None) -> None:
        saved = saved or Saved()
        self._rules = rules
        self._conditions = Conditions(saved.conditions)
        self._time, self._stillness = saved.time, saved.stillness
        self._resumed = saved.time is not None

    @property
    def saved(self) -> Saved:
        return Saved(self._time, self._conditions.all, self._stillness)

    @property
    def open(self) -> list[Event]:
        """The alerts that have been raised and have not ended."""
        return [it.raised for it in self._conditions.all if it.raised and it.raised.alert]

    def stand_down(self) -> None:
        """Disarming ends an intrusion, so that arming again starts afresh."""
        self._conditions.drop(0.0, lambda it: it.kind == "intrusion", "")

    def background_replaced(self, now: float) -> list[Event]:
        """Only this ends `stale_background`: the spot stays blind when the signs of it fade."""
        ending = TIMINGS["stale_background"].ending
        return self._conditions.drop(now, lambda it: it.kind == "stale_background", ending)

    def observe(self, fix: Fix, site: Site, armed: bool, around: Surroundings) -> list[Event]:
        """The events that this fix brings."""
        gap = 0.0 if self._time is None else fix.time - self._time
        # Capped, so that a jump of the clock is not taken for hours of waiting.
        elapsed = 0.0 if self._resumed else max(min(gap, 3 * around.period + 1), 0.0)
        events = self._drop_outdated(fix.time, site, abs(gap) if self._resumed else 0.0)
        self._time, self._resumed = fix.time, False
        self._stillness.observe(fix, elapsed, site.metres_per_unit)
        if not armed:
            self.stand_down()

        # When most of the mesh goes at once, that is one alert rather than one a node.
        lost = around.source_down or (is_blind(fix) and 2 * len(fix.dead) > site.enabled.sum())
        signs = self._of_the_mesh(fix, around, lost) | self._of_people(fix, site, armed)
        signs |= self._of_doubt(fix, site, armed)

        def undecided(key: Key) -> bool:
            if key[0] in NODE_KINDS:
                return bool(lost)
            if key[0] in ("unsure", "stale_background"):
                return is_blind(fix) or (
                    key[0] == "unsure" and fix.state == "unknown" and not armed
                )
            # Not being able to tell is no sign that anyone left.
            return key[0] in ("occupied", "intrusion", "still") and fix.state == "unknown"

        return events + self._conditions.advance(fix.time, elapsed, around.period, signs, undecided)

    def _drop_outdated(self, now: float, site: Site, downtime: float) -> list[Event]:
        in_use = {node.id for node in site.nodes if node.enabled}
        events = self._conditions.drop(
            now,
            lambda it: it.kind in NODE_KINDS and it.subject not in in_use,
            "Node {} is no longer in use.",
        )
        if downtime > TIMINGS["intrusion"].end_after:  # Whoever is there now may be someone new.
            events += self._conditions.drop(
                now,
                lambda it: it.kind == "intrusion",
                "How the intrusion ended was not seen: the service was down.",
            )
        return events

    def _of_the_mesh(self, fix: Fix, around: Surroundings, lost: bool) -> dict[Key, Sign]:
        signs: dict[Key, Sign] = {}
        delay = RECONNECT_SECONDS if around.reconnecting else 0.0
        for node, trouble in around.troubles.items():
            kind, message = NODE_FAULTS.get(trouble.cause, OTHER_FAULT)
            if not lost or trouble.cause in ("flood", "shared_id"):
                message = message.format(node, trouble.detail)
                signs[kind, node] = Sign(message, 0.0 if kind == "tamper" else delay)
        if is_blind(fix):
            signs["blind", None] = Sign(f"The mesh is blind: {_why_blind(fix, around)}.", delay)
        if around.disk_faults:
            signs["storage", None] = Sign(
                f"The disk is full or failing ({around.disk_faults[0]}). "
                "Watching and alerts go on, but what happens may not be kept."
            )
        return signs

    def _of_doubt(self, fix: Fix, site: Site, armed: bool) -> dict[Key, Sign]:
        signs: dict[Key, Sign] = {}
        if fix.reason == "stale_background":
            signs["stale_background", None] = Sign(
                "Someone seems to have been there when the background was taken, "
                f"so a person at that spot would be missed. {NEW_BACKGROUND}"
            )
        if is_blind(fix):
            return signs
        why = DOUBTS.get(fix.reason or "", "the readings do not rule a person out")
        guarded = self._rules.guarded(site)
        doubted = [zone for zone in guarded if fix.zones.get(zone, fix.state) == "unknown"]
        if armed and (doubted if guarded else fix.state == "unknown"):
            where = f"in {', '.join(doubted)}" if doubted else "there"
            signs["unsure", None] = Sign(f"Armed, but cannot tell if anyone is {where}: {why}.")
        elif fix.reason == "unclear":
            signs["unsure", None] = Sign(
                f"Cannot tell if anyone is there: {why}. Has furniture been moved, or the Wi-Fi "
                f"channel changed? {NEW_BACKGROUND}",
                UNCLEAR_SECONDS - TIMINGS["unsure"].raise_after,
            )
        return signs

    def _of_people(self, fix: Fix, site: Site, armed: bool) -> dict[Key, Sign]:
        signs: dict[Key, Sign] = {}
        still_after = self._rules.still_after
        if still_after and self._stillness.seconds >= still_after:
            scale, places = site.metres_per_unit, self._stillness.places
            zones = dict.fromkeys(site.zone_at(x / scale, y / scale) for x, y in places)
            where = " and ".join(f"in {zone}" for zone in zones if zone)
            if fix.state == "occupied":
                message = f"Someone is {where or 'there'} and has not moved for {still_after:g} s."
                signs["still", None] = Sign(message)
            elif fix.reason == "out_of_sight":
                seen = f"last seen moving {still_after:g} s ago {where}".strip()
                message = f"Someone is out of sight, and was {seen}."
                signs["still", None] = Sign(message)
        if fix.state != "occupied":
            return signs
        signs["occupied", None] = Sign("Someone is in the area.")
        # Presence is debounced as a whole, so that crossing zones quickly is no way past it.
        if armed and self._conditions.is_raised("occupied"):
            for zone, where in _intruded(fix, site, self._rules.guarded(site)).items():
                signs["intrusion", zone] = Sign(f"Intrusion: someone is {where}.")
        return signs


def _intruded(fix: Fix, site: Site, guarded: tuple[str, ...]) -> dict[str | None, str]:
    """Where the intruders are, in words, by zone. Of nested guarded zones, the innermost."""
    places: dict[str | None, str] = {}
    for person in fix.people:
        place = f"at ({person.x:.1f}, {person.y:.1f}) {site.units}"
        around = [
            zone.name
            for zone in site.zones
            if zone.name in guarded and zone.contains(person.x, person.y)
        ]
        for name in around if guarded else [person.zone]:
            places[name] = f"in {name}, {place}" if name else place
    for name in guarded:
        if fix.zones.get(name) == "occupied":
            places.setdefault(name, f"in {name}")
    return {
        name: where
        for name, where in places.items()
        if not (guarded and any(inner.name in places for inner in site.nested[name or ""]))
    }


def _why_blind(fix: Fix, around: Surroundings) -> str:
    if around.source_down:
        return "the broker, or whatever brings the nodes' reports, is down"
    if quiet := dict.fromkeys([*around.quiet, *fix.dead]):
        return f"no reports from node{'s' * (len(quiet) > 1)} {', '.join(quiet)}"
    if around.troubles:
        return f"too few readings can be used; look at nodes {', '.join(around.troubles)}"
    return "its readings are too few or too unsettled"
