"""A pipeline's trust and background, tied to the calibration that they grew from."""

import hashlib

import numpy as np

from radioshadow.arrays import Arrays
from radioshadow.model.trained import Model
from radioshadow.pipeline import Pipeline


def remember(pipeline: Pipeline, model: Model) -> Arrays:
    context = {"calibration": _calibration(model), "vacuum": pipeline.vacuum_running}
    return {name: np.array(value) for name, value in context.items()} | pipeline.memory()


def resume(model: Model, memory: Arrays) -> Pipeline:
    """A new pipeline that knows what `memory` holds, unless that is of another calibration."""
    pipeline = Pipeline(model)
    if belongs_to(model, memory):
        # Name by name, so that what another release saved still serves as far as it can.
        known = pipeline.memory()
        for name in known.keys() & memory.keys():
            if memory[name].shape == known[name].shape:
                known[name] = memory[name]
        pipeline.restore(known)
    pipeline.vacuum_running = bool(memory.get("vacuum", False))
    return pipeline


def belongs_to(model: Model, memory: Arrays) -> bool:
    return str(memory.get("calibration")) == _calibration(model)


def _calibration(model: Model) -> str:
    axes = repr((model.site.ids, model.channels)).encode()
    return hashlib.sha256(axes + model.background.mean.astype(np.float32).tobytes()).hexdigest()
