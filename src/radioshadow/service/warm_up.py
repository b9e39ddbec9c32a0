"""Compiling the pipeline's kernels before the first live frame, which could not wait for it."""

import os

import numpy as np

from radioshadow.data.frames import Frame
from radioshadow.model.trained import Model
from radioshadow.pipeline import Pipeline


def warm_up(model: Model) -> None:
    """Some kernels run only once a person is tracked, or a node's level has moved."""
    pipeline = Pipeline(model)
    empty, occupied = model.expected(None), model.expected(model.site.positions.mean(axis=0))
    shifted = occupied.copy()
    shifted[:, :, 0] -= 8
    for time, rss in enumerate([occupied] * 5 + [shifted] + [empty] * 3):
        pipeline.step(Frame(time, rss.astype(np.float32)))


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
