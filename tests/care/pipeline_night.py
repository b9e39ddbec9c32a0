"""Nights in a simulated flat, from radio readings through the pipeline to the care rules.

PYTHONPATH=tests python -m care.pipeline_night SEED...
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np
from care.month import score
from care.routine import FIRST_DAY, HOUR, TIMEZONE, Routine, furnished_flat

from radioshadow.data.frames import Frame
from radioshadow.pipeline import Pipeline
from radioshadow.service.history.local_time import LocalTime
from radioshadow.service.history.spans import SpanMaker
from radioshadow.service.history.summary import describe_night, summarise
from radioshadow.simulation import walks
from radioshadow.simulation.environments import HOME
from radioshadow.simulation.radio import Room
from radioshadow.training import train

PERIOD = 1.0


def night(seed):
    """Home at midnight and to bed, two trips to the bathroom, a third with no return, and 80
    minutes motionless in the kitchen."""
    routine = Routine(furnished_flat(seed), seed)
    routine.come_home()
    for hours in (1, 1.5):
        routine.rest("bed", hours * HOUR)
        routine.go(routine.anywhere("bathroom"), 240)
    routine.rest("bed", HOUR)
    left = routine.time
    routine.potter("living room", 0.7 * HOUR)
    routine.plant("out_of_bed", left)
    routine.rest("bed", HOUR)
    routine.potter("kitchen", HOUR / 4)
    routine.suffer("still")
    return routine


def fixes_of(routine, seed):
    room = Room(routine.site, replace(HOME, period=PERIOD), seed=seed)
    survey = walks.survey(room, frames=20, empty_frames=120)
    pipeline = Pipeline(train(routine.site, [survey.recording], survey.labels))
    times = np.arange(FIRST_DAY.timestamp(), routine.time, PERIOD)
    for time, place in zip(times.tolist(), routine.places(times), strict=True):
        away = any(start <= time < end for start, end in routine.away)
        yield pipeline.step(Frame(time, room.sample([] if away else [place]))).fix


def report(routine, fixes):
    maker, local = SpanMaker(), LocalTime(TIMEZONE)
    spans = [span for fix in fixes for span in maker.observe(fix, routine.site, PERIOD)]
    spans += maker.open_spans()
    print(Counter(fix.reason or len(fix.people) for fix in fixes), f"{len(spans)} spans")
    print(*describe_night(spans, {"bed"}, local), *summarise(spans, local), sep="\n")
    print(score(routine, fixes, PERIOD), flush=True)


if __name__ == "__main__":
    for seed in map(int, sys.argv[1:]):
        routine = night(seed)
        report(routine, list(fixes_of(routine, seed)))
