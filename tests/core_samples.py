"""Simulated homes for the tests of the core."""

import math
from dataclasses import replace

import numpy as np

import radioshadow as rs
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.environments import HOME
from radioshadow.simulation.radio import Room

MIDDLE, DOOR = (2.3, 2.6), (0.0, 1.9)
FAR_CORNER = (10.5, 2.5)
"""In the alcove, which no link crosses."""
WITH_DOOR = {"exits": [dict(zip("xy", DOOR, strict=True))]}
WITH_ALCOVE = {"outline": [(0, 0), (11, 0), (11, 5), (0, 5)]}


def box(name, left, bottom, right, top, ignore=False):
    corners = (left, bottom), (right, bottom), (right, top), (left, top)
    return {"name": name, "polygon": corners, "ignore": ignore}


def square(count=16, /, **fields):
    """Nodes round 5 × 5 m, with some of the site's fields changed."""
    return layouts.ring(count, 5).model_copy(update=fields)


class Home:
    """A simulated room on one channel, its model, and a pipeline that has seen it empty."""

    def __init__(self, site=None, surveyed=False, seed=0):
        self.site = site or square()
        self.room = Room(self.site, replace(HOME, period=0.5), seed=seed)
        capture = walks.survey(self.room, 10, 80) if surveyed else walks.empty(self.room, 80)
        self.model = rs.train(*capture)
        self.pipeline, self.time = rs.Pipeline(self.model), 0.0
        self.offset = np.zeros((len(self.site.nodes),) * 2, np.float32)
        """The dB that are added to each link `[rx, tx]`; NaN for one that is lost."""
        self.stay(None, 5)

    def record(self, *movers):
        recording = walks.record(self.room, *movers).recording
        return replace(recording, rss=recording.rss + self.offset)

    def staying(self, place, seconds):
        return self.record(walks.visits(self.room, [(place, round(seconds / self.room.period))]))

    def feed(self, frames):
        """The fixes for the readings of some frames, which follow on from the last."""
        fixes = []
        for rss in frames:
            self.time += self.room.period
            fixes.append(self.pipeline.step(rs.Frame(self.time, rss)).fix)
        return fixes

    def watch(self, *movers):
        return self.feed(self.record(*movers).rss)

    def stay(self, place, seconds):
        return self.feed(self.staying(place, seconds).rss)

    def walk(self, *places):
        return self.watch(walks.follow(np.array(places, float)))


def states(fixes):
    return {fix.state for fix in fixes}


def share(fixes, state):
    return np.mean([fix.state == state for fix in fixes])


def findings(fix):
    return {finding.node: finding.reason for finding in fix.findings}


def miss(fix, place):
    """Metres from a place to the nearest person who is reported."""
    return min((math.dist((it.x, it.y), place) for it in fix.people), default=math.inf)
