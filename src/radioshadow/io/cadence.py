"""How a mesh keeps time, judged from the first readings of a recording."""

import math
from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.io.readings import NO_LINK, Readings, run_starts

REPEATS = 4
"""Times that the typical link must be read before its interval is believed."""
PATIENCE = 30.0
"""Seconds to wait for half of the nodes to speak."""
BURST = 0.3
"""The share of the links that is read between two readings of one, unless they are a burst."""
LARGEST_SAMPLE = 1_000_000


@dataclass(frozen=True)
class Cadence:
    period: float | None
    """Seconds at which links repeat; None if none does."""
    shared: bool = False
    """Each sweep's readings share one time."""
    declared: bool = False
    """The first time has a row with no link, by which a writer says that each time is a frame."""


class CadenceFinder:
    """Looks at ever longer openings, so the verdict does not depend on how the rows arrive."""

    def __init__(self, nodes: int) -> None:
        self._nodes = nodes
        self._instants = REPEATS

    def find(self, readings: Readings, complete: bool) -> Cadence | None:
        """The cadence of sorted readings, or None while more are needed."""
        ends = [*run_starts(readings.times)[1:].tolist(), len(readings)]
        while self._instants <= len(ends):
            opening = readings[: ends[self._instants - 1]]
            if self._is_enough(opening):
                return _measure(opening, self._nodes)
            self._instants = math.ceil(self._instants * 1.25)
        return _measure(readings, self._nodes) if complete else None

    def _is_enough(self, opening: Readings) -> bool:
        if len(opening) > LARGEST_SAMPLE or _is_declared(opening):
            return True
        if not len(opening := opening[opening.links != NO_LINK]):
            return False
        duration = opening.times[-1] - opening.times[0]
        speakers = len(np.unique(opening.receivers(self._nodes)))
        if speakers <= self._nodes / 2 and duration < PATIENCE:
            return False
        links, times = _once_a_round(opening)
        first = run_starts(links)
        last = np.append(first[1:], len(links)) - 1
        return bool(
            np.median(last - first + 1) >= REPEATS
            and np.median(times[last] - times[first]) > 0.6 * duration
        )


def _is_declared(opening: Readings) -> bool:
    return bool((opening.links[opening.times == opening.times[0]] == NO_LINK).any())


def _measure(opening: Readings, nodes: int) -> Cadence:
    if not (declared := _is_declared(opening)):
        opening = opening[opening.links != NO_LINK]
    if declared or (_instants_hold_sweeps(opening, nodes) and _recur_at_once(opening)):
        steps = np.diff(np.unique(opening.times))
        period = float(np.median(steps)) if len(steps) > 1 else None
        return Cadence(period, shared=True, declared=declared)
    links, times = _once_a_round(opening)
    if not (repeat := links[1:] == links[:-1]).any():
        return Cadence(None)
    intervals, receivers = np.diff(times)[repeat], links[1:][repeat] // nodes % nodes
    # By receiver first, so that a node which is quicker than the rest counts as one.
    periods = [_interval(intervals[receivers == rx]) for rx in np.unique(receivers)]
    return Cadence(round(float(np.quantile(periods, 0.5, method="lower")), 5))


def _by_link(readings: Readings) -> tuple[Ints, Floats]:
    """The distinct (link, time) pairs of sorted readings, by link and then by time."""
    ordered = readings[np.argsort(readings.links, kind="stable")]
    distinct = np.union1d(run_starts(ordered.links), run_starts(ordered.times))
    return ordered.links[distinct], ordered.times[distinct]


def _once_a_round(readings: Readings) -> tuple[Ints, Floats]:
    """As `_by_link`, less the repeats in a burst: those that came before the mesh had moved on."""
    links, times = _by_link(readings)
    rows_between = np.diff(readings.times.searchsorted(times), prepend=0)
    counted = rows_between > BURST * len(firsts := run_starts(links))
    counted[firsts] = True
    return links[counted], times[counted]


def _instants_hold_sweeps(readings: Readings, nodes: int) -> bool:
    """Whether most times have several receivers and senders, unlike one report or broadcast."""
    starts = run_starts(readings.times)
    several = [
        np.minimum.reduceat(ends, starts) < np.maximum.reduceat(ends, starts)
        for ends in (readings.receivers(nodes), readings.links % nodes)
    ]
    return bool(np.mean(several[0] & several[1]) >= 0.7)


def _recur_at_once(readings: Readings) -> bool:
    """Whether links tend to be read again at the very next time.

    They do in sweeps, however lossy, and don't when slow nodes only share a coarse clock.
    """
    links, times = _by_link(readings)
    if not (repeat := links[1:] == links[:-1]).any():
        return True
    links, steps = links[1:][repeat], np.diff(np.unique(times).searchsorted(times))[repeat]
    votes = np.bincount(steps, weights=1 / np.bincount(links)[links])
    return bool(votes[1] >= 0.5 * votes.max())


def _interval(intervals: Floats) -> float:
    """The interval behind these, some of which span lost reports."""
    return float(np.median(intervals[intervals < 1.6 * np.quantile(intervals, 0.25)]))
