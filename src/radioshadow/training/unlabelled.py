"""The self-survey: fingerprints from walking that nobody labelled.

The filter follows the walker, a backward pass smooths the path (Rauch, Tung and Striebel, 1965, on
a grid), and the result is learnt as a survey of little weight. A second round would drift.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.data.frames import Recording
from radioshadow.errors import InputError
from radioshadow.inference.motion import Motion
from radioshadow.model.fingerprints import choose_spots, learn_fingerprints
from radioshadow.model.trained import Model
from radioshadow.pipeline import Pipeline
from radioshadow.progress import Progress, silent

FEWEST_FRAMES, MOST_FRAMES = 50, 20_000
LONGEST_RUN = 500  # frames that are smoothed together
MOST_FRAMES_IN_A_CELL = 40  # so that a night in bed does not crowd out the rest
TASK = "Following the walking"


class Sighting(NamedTuple):
    time: float
    belief: Floats
    change: Floats


def self_survey(
    model: Model, recordings: Recording | Sequence[Recording], progress: Progress = silent
) -> Model:
    """The model, having also learnt from the times in which one person was moving about.

    Nothing is learnt from a node that was in doubt at any time in the recordings.
    """
    parts = [recordings] if isinstance(recordings, Recording) else recordings
    parts = [part.cleaned().on_channels(model.channels) for part in parts]
    plain = replace(model, method="consensus", classifier=None)
    doubted = np.zeros(len(model.site.nodes), bool)
    for number, part in enumerate(parts):
        pipeline = Pipeline(plain)
        for frame in part:
            fix = pipeline.step(frame).fix
            doubted[[model.site.ids.index(node) for node in fix.suspect]] = True
        progress(TASK, number + 1, 2 * len(parts))

    motion = Motion(model.links, model.watched.ravel())
    changes: list[Floats] = []
    positions: list[Floats] = []
    counts = np.zeros(len(model.links.places), int)
    for number, part in enumerate(parts):
        for run in _runs(plain, part, doubted):
            for sighting, belief in zip(run, _smoothed(run, motion), strict=True):
                counts[cell := belief.argmax()] += 1
                if counts[cell] <= MOST_FRAMES_IN_A_CELL and len(changes) < MOST_FRAMES:
                    changes.append(sighting.change)
                    positions.append(belief @ model.links.places)
        progress(TASK, len(parts) + number + 1, 2 * len(parts))
    if len(changes) < FEWEST_FRAMES:
        raise InputError(
            f"a self-survey needs {FEWEST_FRAMES} frames of one person walking about, and there "
            f"are {len(changes)}"
        )

    change, places = np.array(changes), np.array(positions)
    change[:, :, doubted] = change[:, :, :, doubted] = np.nan
    change -= model.fingerprints.baselines[-1]
    learnt = learn_fingerprints(change, places, choose_spots(places))
    learnt = replace(learnt, frames=learnt.frames * model.parameters.self_survey_weight)
    notes = [f"learnt from {len(change)} frames of unlabelled walking"]
    if names := [model.site.ids[node] for node in np.flatnonzero(doubted)]:
        notes.append(f"nothing was learnt from the nodes that were in doubt: {', '.join(names)}")
    return replace(
        model, fingerprints=model.fingerprints.merged(learnt), notes=(*model.notes, *notes)
    )


def _runs(model: Model, recording: Recording, doubted: Mask) -> Iterator[list[Sighting]]:
    """The stretches in which just one person was seen, without the doubted nodes' reports."""
    pipeline = Pipeline(model)
    steps = (
        pipeline.step(replace(frame, rss=np.where(doubted[:, None], np.nan, frame.rss)))
        for frame in recording
    )
    for alone, stretch in groupby(steps, lambda it: len(it.fix.people) == len(it.beliefs) == 1):
        run: list[Sighting] = []
        for step in stretch if alone else ():
            run.append(Sighting(step.fix.time, step.beliefs[0], step.change))
            if len(run) == LONGEST_RUN:
                yield run
                run = []
        if run:
            yield run


def _smoothed(run: list[Sighting], motion: Motion) -> list[Floats]:
    """Each frame's belief, given the later frames too."""
    beliefs = [run[-1].belief]
    for now, later in zip(run[-2::-1], run[:0:-1], strict=True):
        seconds = float(np.clip(later.time - now.time, 0.05, 10))
        predicted = motion.spread(now.belief, seconds)
        belief = now.belief * motion.spread(beliefs[-1] / (predicted + 1e-12), seconds, jumps=False)
        beliefs.append(belief / belief.sum())
    return beliefs[::-1]
