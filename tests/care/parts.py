"""What the tests of the history and the care rules share."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

from care.routine import TIMEZONE, box
from pydantic import TypeAdapter

from radioshadow.data.fix import Fix, Person
from radioshadow.data.site import Exit
from radioshadow.service.care.care import Care
from radioshadow.service.care.rules import Rule, Settings
from radioshadow.simulation import layouts

ZONES = (
    box("bedroom", 0, 0, 4, 6),
    box("bed", 0, 4, 2, 6),
    box("hall", 4, 0, 7, 6),
    box("bath", 7, 3, 10, 6),
    box("kitchen", 7, 0, 10, 3),
)
HOME = layouts.ring(12, 10, 6).model_copy(update={"zones": ZONES, "exits": (Exit(x=5.5, y=0),)})
BED, BEDSIDE, BEDROOM, HALL, DOOR = (1, 5), (2.7, 5), (3, 1), (5.5, 4), (5.5, 0.4)
BATH, KITCHEN = (8.5, 4.5), (8.5, 1.5)


def fix_of(time, what, site=HOME):
    """`what` is a place, a list of places, `empty`, or a reason for `unknown`."""
    if isinstance(what, str):
        return Fix(time, "empty") if what == "empty" else Fix(time, "unknown", reason=what)
    places = what if isinstance(what, list) else [what]
    return Fix(time, "occupied", tuple(Person(x, y, site.zone_at(x, y), 0.5) for x, y in places))


def local(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(TIMEZONE)).timestamp()


class Memory:
    """The store's part, without its thread. What is loaded has been through JSON."""

    def __init__(self):
        self.values, self.events = {}, []
        self.set, self.add = self.values.__setitem__, self.events.extend

    def load(self, name, shape, default):
        if name not in self.values:
            return default
        return TypeAdapter(shape).validate_json(json.dumps(self.values[name], default=vars))


class Cared:
    """Care rules on a clock that the test winds."""

    def __init__(self, start="2026-06-01 12:00", site=HOME, period=2.0, **rules):
        self.time, self.site, self.period, self.memory = local(start), site, period, Memory()
        self.care = Care(self.memory, lambda: self.time)
        self.care.configure(Settings(timezone=TIMEZONE))
        for name, rule in rules.items():
            self.care.put(name, rule if isinstance(rule, Rule) else Rule(kind=name, **rule))

    def see(self, what, minutes):
        for _ in range(round(60 * minutes / self.period)):
            self.time += self.period
            self.care.observe(fix_of(self.time, what, self.site), self.site, self.period)
        return self

    def restart(self, minutes=0.0):
        self.care.save()
        self.time += 60 * minutes
        self.care = Care(self.memory, lambda: self.time)
        return self

    def told(self, kind="care"):
        return [event.message for event in self.memory.events if event.kind == kind]

    def state(self, name):
        return next(it.state for it in self.care.statuses() if it.id == name)
