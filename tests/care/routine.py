"""The days of someone who lives alone in a flat, with incidents planted in some of them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from radioshadow.data.site import Zone
from radioshadow.service.care.rules import Rule
from radioshadow.simulation import layouts
from radioshadow.simulation.routes import Routes

TIMEZONE = "Europe/Berlin"
FIRST_DAY = datetime(2026, 10, 10, tzinfo=ZoneInfo(TIMEZONE))
"""The clocks go back on the sixteenth day."""
MINUTE, HOUR = 60, 3600
SPEED = 0.6
RULES = {
    "still": Rule(kind="still", minutes=45, zones=("bed", "sofa")),
    "not_up": Rule(kind="not_up", minutes=15, zones=("bed",), start="05:00", end="10:00"),
    "out_of_bed": Rule(kind="out_of_bed", minutes=30, zones=("bed",), start="22:00", end="05:00"),
    "stay": Rule(kind="stay", minutes=60, zones=("bathroom",)),
    "absent": Rule(kind="absent", minutes=600),
    "lost": Rule(kind="lost", minutes=15),
}
"""With the limits that the dashboard suggests."""
INCIDENTS = (*RULES, "unwatched")


def box(name, left, bottom, right, top):
    return Zone(name=name, polygon=((left, bottom), (right, bottom), (right, top), (left, top)))


def furnished_flat(seed):
    """The bathroom is the far end of the kitchen's wing, with no wall of its own."""
    site = layouts.flat(16, seed)
    (width, depth), (wing, top) = site.outline[2], site.outline[4]
    living, kitchen, bedroom = site.zones
    split = kitchen.polygon[0][0]
    zones = (
        living,
        box("kitchen", split, 0, width, depth - 2),
        box("bathroom", split, depth - 2, width, depth),
        bedroom,
        box("bed", wing / 2 - 1, top - 2.4, wing / 2 + 1, top - 0.2),
        box("sofa", 0.2, depth / 2 - 0.6, 2.0, depth / 2 + 1.6),
    )
    return site.model_copy(update={"zones": zones})


@dataclass
class Incident:
    rule: str
    start: float
    due: float
    """When a perfect observer would alert."""
    end: float


class Routine:
    """Waypoints `(time, x, y)`, and the spells out of doors, hidden, visited and unwatched."""

    def __init__(self, site, seed):
        self.site, self.rng, self._routes = site, np.random.default_rng(seed), Routes(site)
        self.door = np.array([site.exits[0].x, site.exits[0].y + 0.3])
        self.time, self.place = FIRST_DAY.timestamp(), self.centre("bed")
        self.waypoints = [(self.time, *self.place)]
        self.away, self.hidden, self.visited, self.down, self.incidents = [], [], [], [], []

    def live(self, days):
        """Every other day has an incident, each kind in turn."""
        order = self.rng.permutation(INCIDENTS).tolist()
        for day in range(days):
            self._day = FIRST_DAY + timedelta(day)
            incident = order[day // 2 % len(order)] if day % 2 else None
            self.night(incident)
            self.daytime(incident)
        return self

    def places(self, times):
        time, x, y = np.transpose(self.waypoints)
        return np.c_[np.interp(times, time, x), np.interp(times, time, y)]

    def centre(self, zone):
        return self._corners(zone).mean(axis=0)

    def anywhere(self, zone):
        corners = self._corners(zone)
        while True:
            point = self.rng.uniform(corners.min(axis=0) + 0.4, corners.max(axis=0) - 0.4)
            if self.site.zone_at(*point) == zone:
                return point

    def go(self, goal, seconds=0.0):
        for corner in self._routes.between(self.place, goal)[1:]:
            self.time += np.hypot(*(corner - self.place)) / SPEED
            self.place = corner
            self.waypoints.append((self.time, *corner))
        self.wait(seconds)

    def wait(self, seconds):
        self.time += max(seconds, 0.0)
        self.waypoints.append((self.time, *self.place))

    def rest(self, zone, seconds):
        self.go(self.centre(zone) + self.rng.uniform(-0.3, 0.3, 2), seconds)

    def potter(self, zone, seconds):
        until = self.time + seconds
        while self.time < until:
            self.go(self.anywhere(zone), self._about(70, 0.8))

    def come_home(self):
        """Start out of doors, and not in bed."""
        self.place, self.waypoints = self.door, [(self.time, *self.door)]
        self.away.append((self.time, self.time + MINUTE))
        self.wait(MINUTE)

    def night(self, incident):
        trips = sorted(self.rng.uniform(0.3, 4.7, self.rng.integers(0, 4)))
        if incident == "out_of_bed":
            trips = [self.rng.uniform(1, 4)]
        for hour in trips:
            self.wait(max(self._at(hour) - self.time, 20 * MINUTE))
            left = self.time
            self.go(self.anywhere("bathroom"), self._about(4 * MINUTE, 0.5))
            if incident == "out_of_bed":
                self.potter("living room", 70 * MINUTE)
                self.plant(incident, left)
            elif self.rng.random() < 0.2:
                self.potter("kitchen", self._about(4 * MINUTE, 0.4))
            self.rest("bed", 0)
        self.wait(self._at(11.5 if incident == "not_up" else self.rng.normal(7.5, 0.6)) - self.time)
        if incident == "not_up":
            self.incidents.append(Incident(incident, self._at(10), self._at(10), self.time))

    def daytime(self, incident):
        rng = self.rng
        self.potter("bathroom", self._about(15 * MINUTE, 0.35))
        bedtime, strikes = self._at(rng.normal(22.7, 0.4)), self._at(rng.uniform(9, 17))
        meals = [self.time, self._at(rng.normal(12.5, 0.5)), self._at(rng.normal(18.5, 0.5))]
        if rng.random() < 0.3 and not incident:
            self.visited.append((start := self._at(rng.uniform(10, 17)), start + 1.5 * HOUR))
        while self.time < bedtime:
            if incident and self.time >= (meals[0] if incident == "absent" else strikes):
                self.suffer(incident)
                incident = None
            elif meals and self.time >= meals[0]:
                meals.pop(0)
                self.potter("kitchen", self._about(15 * MINUTE, 0.4))
                self.go(self.anywhere("kitchen"), self._about(18 * MINUTE, 0.3))
            else:
                self._pastime(bedtime - self.time)
        self.potter("bathroom", self._about(8 * MINUTE, 0.3))
        self.rest("bed", 0)

    def _pastime(self, left):
        shares = {"sofa": 0.4, "chores": 0.25, "toilet": 0.2, "out": 0.1, "nap": 0.05}
        choice = self.rng.choice(list(shares), p=list(shares.values()))
        if choice == "chores":
            room = self.rng.choice(["living room", "bedroom", "kitchen"])
            self.potter(room, self._about(15 * MINUTE, 0.5))
        elif choice == "toilet":
            self.potter("living room", MINUTE)
            self.go(self.anywhere("bathroom"), self._about(5 * MINUTE, 0.5))
        elif choice == "out" and left > 5 * HOUR and not self._expects_visitor():
            self._go_out(self._about(80 * MINUTE, 0.5))
        elif choice == "nap" and 5 * HOUR < left < 10 * HOUR:
            self.rest("bed", self._about(50 * MINUTE, 0.4))
        else:
            self.rest("sofa", min(self._about(50 * MINUTE, 0.6), left))

    def suffer(self, incident):
        if incident in ("still", "lost"):
            self.go(self.anywhere(self.rng.choice(["kitchen", "bedroom"])))
        elif incident == "stay":
            self.potter("living room", 3 * MINUTE)
            self.go(self.anywhere("bathroom"))
        elif incident == "absent":
            self.go(self.door)
        start = self.time
        if incident == "absent":
            self._go_out(11 * HOUR)
        elif incident == "stay":
            self.potter("bathroom", 90 * MINUTE)
        elif incident in ("still", "lost"):
            self.wait(80 * MINUTE)
            self.hidden += [(start, self.time)] * (incident == "lost")
        elif incident == "unwatched":
            self.rest("sofa", 2 * HOUR)
            self.down.append((start, self.time))
            self.incidents.append(Incident(incident, start, self.time, self.time))
        if incident in ("still", "lost", "stay", "absent"):
            self.plant(incident, start)
        self.potter("living room", 3 * MINUTE)

    def _expects_visitor(self):
        return any(self.time < end < self.time + 3 * HOUR for _, end in self.visited)

    def _go_out(self, seconds):
        self.go(self.door, 20)
        self.away.append((self.time, self.time + seconds))
        self.wait(seconds + 20)

    def plant(self, rule, start):
        self.incidents.append(Incident(rule, start, start + RULES[rule].seconds, self.time))

    def _at(self, hour):
        return (self._day + timedelta(hours=hour)).timestamp()

    def _about(self, median, spread):
        return median * self.rng.lognormal(0, spread)

    def _corners(self, zone):
        return np.array(next(it.polygon for it in self.site.zones if it.name == zone))
