"""A month of routine as noisy fixes, put through the care rules.

PYTHONPATH=tests python -m care.month SEED...
"""

import sys
from dataclasses import dataclass

import numpy as np
import shapely
from care.parts import Cared
from care.routine import FIRST_DAY, HOUR, MINUTE, RULES, Routine, furnished_flat
from scipy.signal import lfilter

from radioshadow.data.fix import Fix, Person

DAY = 24 * HOUR
LATE = 10 * MINUTE
"""An alert that comes this long after a perfect observer's counts as missed."""


@dataclass
class Score:
    delays: list
    """Each incident's rule, and the seconds by which its alert was late; None if it was missed."""
    false_alerts: list


def noisy_fixes(routine, days, period):
    """Fixes, with None wherever the service restarts."""
    rng, site = routine.rng, routine.site
    times = FIRST_DAY.timestamp() + np.arange(0, days * DAY, period)

    def during(spells):
        mask = np.zeros(len(times), bool)
        for start, end in spells:
            mask[slice(*np.searchsorted(times, (start, end)))] = True
        return mask

    def spells(a_day, shortest, longest):
        starts = rng.uniform(times[0], times[-1], rng.poisson(a_day * days))
        lengths = np.exp(rng.uniform(np.log(shortest), np.log(longest), len(starts)))
        return during(zip(starts, starts + lengths, strict=True))

    def wander(metres, seconds):
        keep = np.exp(-period / seconds)
        steps = rng.normal(0, metres * np.sqrt(1 - keep**2), (len(times), 2))
        return lfilter([1], [1, -keep], steps, axis=0)

    truth = routine.places(times)
    waves = rng.normal(0, 1.5, (2, 8))  # The error that belongs to a place, and so never averages.
    ripples = np.sin(truth @ waves + rng.uniform(0, 7, 8)).reshape(-1, 2, 4)
    bias = 0.25 * np.sqrt(2 / 4) * ripples.sum(axis=2)
    places = truth + bias + wander(0.25, 8) + wander(0.1, 600)
    others = routine.centre("living room") + wander(1.5, 60)
    places = np.where(spells(240, 1, 10)[:, None], others, places)
    company = spells(100, 1, 15) | during(routine.visited)
    states = np.full(len(times), "occupied", object)
    states[during(routine.away) & ~spells(10, 0.5, 2) | spells(50, 1, 8)] = "empty"
    states[during(routine.hidden)] = "out_of_sight"
    states[spells(50, 2, 90)] = "unclear"
    states[spells(0.3, MINUTE, 20 * MINUTE)] = "blind"
    states[spells(0.3, 30, 10 * MINUTE) | during(routine.down)] = "down"

    here, there = (_people(site, it) for it in (places, others))
    columns = times.tolist(), states, company.tolist(), here, there
    for time, state, two, one, other in zip(*columns, strict=True):
        if state == "occupied":
            yield Fix(time, state, (Person(*one), Person(*other)) if two else (Person(*one),))
        elif state == "empty":
            yield Fix(time, state)
        else:
            yield None if state == "down" else Fix(time, "unknown", reason=state)


def _people(site, places):
    """Kept on the floor, as the pipeline's are."""
    floor = site.floor.outline
    x, y = places.clip(floor.min(axis=0) + 0.05, floor.max(axis=0) - 0.05).T
    zones = np.full(len(x), None, object)
    for zone in site.zones:  # Inner ones are listed last.
        zones[shapely.contains_xy(shapely.Polygon(zone.polygon), x, y)] = zone.name
    return zip(map(float, x), map(float, y), zones, np.broadcast_to(0.5, len(x)), strict=True)


def score(routine, fixes, period):
    cared = Cared(site=routine.site, **RULES)
    alerts, running = [], True
    for fix in fixes:
        if fix and not running:
            cared.restart()
        if running := fix is not None:
            cared.time, told = fix.time, len(cared.memory.events)
            cared.care.observe(fix, routine.site, period)
            if len(cared.memory.events) > told:
                raised = (it for it in cared.care.statuses() if it.alert)
                alerts += [(it.id, it.alert) for it in raised if it.alert.time == fix.time]
    delays = []
    for incident in routine.incidents:
        late = (alert.time - incident.due for rule, alert in alerts if rule == incident.rule)
        timely = (it for it in late if incident.start - incident.due - LATE <= it <= LATE)
        delays.append((incident.rule, next(map(round, timely), None)))
    false_alerts = [
        alert.message
        for _, alert in alerts
        if not any(it.start <= alert.time <= it.end + MINUTE for it in routine.incidents)
    ]
    return Score(delays, false_alerts)


def month(seed, days=30, period=1.0):
    routine = Routine(furnished_flat(seed), seed).live(days)
    return score(routine, noisy_fixes(routine, days, period), period)


if __name__ == "__main__":
    for seed in sys.argv[1:]:
        print(seed, month(int(seed)), flush=True)
