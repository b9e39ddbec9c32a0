"""Compiling the pipeline's kernels before the first live frame, which could not wait for it."""

import os

import numpy as np

from radioshadow.data.frames import Frame
from radioshadow.model.trained import Model
from radioshadow.pipeline import Pipeline


def warm_up(model: Model) -> None:
    pipeline = Pipeline(model)
    for time, place in enumerate([None, model.site.positions.mean(axis=0)]):
        pipeline.step(Frame(time, model.expected(place).astype(np.float32)))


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
