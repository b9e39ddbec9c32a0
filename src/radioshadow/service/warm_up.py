"""Compiling the pipeline's kernels before the first live frame, which could not wait for it."""

import os
from functools import cache

from radioshadow.data.frames import Frame
from radioshadow.model.trained import Model
from radioshadow.pipeline import Pipeline
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.radio import Room
from radioshadow.training import train


def warm_up(model: Model) -> None:
    """The kernels, and then whatever the model's own method has to prepare."""
    _run_every_kernel()
    pipeline, occupied = Pipeline(model), model.expected(model.site.positions.mean(axis=0))
    for time in range(3):
        pipeline.step(Frame(time, occupied))


@cache
def _run_every_kernel() -> None:
    """Some run only once a person is tracked on a surveyed spot, or a node's level has moved.
    A user's model may show neither, so this takes a simulated yard."""
    room = Room(layouts.ring(16, 4.0), seed=0)
    site, recording, labels = walks.survey(room, frames=4, empty_frames=12, spacing=1.0)
    recording.rss[12:] += 1  # A survey off the calibration gives the model a second baseline.
    pipeline = Pipeline(train(site, [recording], labels))
    recording.rss[-3:, :, :, 0] -= 8
    for frame in recording:
        pipeline.step(frame)


def fill_kernel_cache(model: Model) -> None:
    """Compile in a child, since the compiler never gives its memory back. Call before any thread.

    Not for classifiers: their libraries may have threads running already.
    """
    if model.classifier is None:
        if child := os.fork():
            os.waitpid(child, 0)
            return
        try:
            warm_up(model)
        finally:
            os._exit(0)
