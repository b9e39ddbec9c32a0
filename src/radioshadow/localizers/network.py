"""What the methods that are trained by gradient descent share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import astuple, dataclass
from enum import IntEnum
from functools import partial
from typing import ClassVar, NamedTuple, Self

import jax
import numpy as np
from jax import Array

from radioshadow.arrays import Arrays, Floats
from radioshadow.data.survey import Survey
from radioshadow.localizers.classifier import Settings
from radioshadow.localizers.layers import Shapes, Weights
from radioshadow.localizers.stored import stored
from radioshadow.progress import Progress

FRAMES_AT_ONCE = 32


class Design(IntEnum):
    """What surrounds a network's convolutions. Model files hold these numbers."""

    PLAIN = 0
    """Nothing, as in the paper."""
    SHORTCUT = 1
    """Templates beside them, which decide the answer. Only models of release 0.1.0 are so."""
    SCREENED = 2
    """Layers before them blank faulty nodes' readings, and strides replace the pooling."""


@dataclass(frozen=True)
class Layout:
    channels: int
    nodes: int
    classes: int
    strided: bool = False
    """The first convolution skips every other reading, in place of the last pooling."""
    design: Design = Design.PLAIN

    @property
    def links(self) -> int:
        return self.channels * math.comb(self.nodes, 2)

    @property
    def planes(self) -> int:
        """A screened image has one more than its channels, for which links were believed."""
        return self.channels + (self.design is Design.SCREENED)

    @property
    def stride(self) -> int:
        """Large meshes take longer steps, which keeps their maps small."""
        return math.ceil(self.nodes / (16 if self.strided else 32))

    @property
    def pools_twice(self) -> bool:
        """A small mesh's maps would shrink to almost nothing."""
        return not self.strided and self.nodes > 16


class Batch(NamedTuple):
    change: Array
    targets: Array
    """Each class's share in the right answer, `[frame, class]`."""
    forged: Array
    """`[frame, node, 2]`: whether the node's reports, and others' readings of it, are false."""


@dataclass(frozen=True)
class Network(ABC):
    layout: Layout
    weights: Weights

    defended: ClassVar[bool] = True
    """Pretraining on clean frames is followed by defence training on perturbed ones."""
    defence_steps: ClassVar[int] = 3000
    """Under the default preset, on a mesh of up to 1,000 readings."""

    @classmethod
    @abstractmethod
    def shapes(cls, layout: Layout) -> Shapes: ...

    @classmethod
    @abstractmethod
    def scores(
        cls, layout: Layout, weights: Weights, change: Array, dropout_key: Array | None = None
    ) -> Array:
        """Log-probabilities `[frame, class]`, differentiable in the weights and the readings."""

    @classmethod
    def loss(cls, layout: Layout, weights: Weights, batch: Batch, dropout_key: Array) -> Array:
        return cross_entropy(cls.scores(layout, weights, batch.change, dropout_key), batch.targets)

    @classmethod
    def layout_for(cls, survey: Survey, settings: Settings) -> Layout:
        channels, nodes, _ = survey.background.shape
        return Layout(channels, nodes, len(survey.spots) + 1)

    @classmethod
    def initial(cls, layout: Layout, survey: Survey, rng: np.random.Generator) -> Arrays:
        """Hidden layers start at random; biases and the layer that gives the scores, at zero."""
        return {
            name: np.zeros(shape, np.float32)
            if name == "dense" or len(shape) == 1
            else rng.normal(0, math.prod(shape[:-1]) ** -0.5, shape).astype(np.float32)
            for name, shape in cls.shapes(layout).items()
        }

    @classmethod
    def fit(cls, survey: Survey, settings: Settings, progress: Progress) -> Self:
        from radioshadow.localizers.network_training import training_steps

        for step in training_steps(cls, survey, settings):
            progress(step.stage, step.done, step.steps)
        return cls(step.network.layout, step.network.weights)

    def log_probabilities(self, change: Floats) -> Floats:
        return self.run(type(self).scores, change, self.layout.classes)

    def run(
        self, output: Callable[[Layout, Weights, Array], Array], change: Floats, width: int
    ) -> Floats:
        """One of the network's outputs, `[frame, width]`."""
        # Only two batch sizes, so that only two programs are ever compiled.
        size = 1 if len(change) == 1 else FRAMES_AT_ONCE
        batch = np.zeros((size, *change.shape[1:]), np.float32)
        result = np.empty((len(change), width), np.float32)
        for start in range(0, len(change), size):
            count = min(size, len(change) - start)
            batch[:count] = change[start : start + count]
            answers = _compiled(output, self.layout, self.weights, batch)
            result[start : start + count] = np.asarray(answers)[:count]
        return result

    def to_arrays(self) -> Arrays:
        weights = {name: np.asarray(weight) for name, weight in self.weights.items()}
        return {"layout": np.array(astuple(self.layout)), **weights}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        channels, nodes, classes, strided, design = map(int, stored(arrays, "layout", (5,)))
        if min(channels, nodes, classes) < 1 or max(channels, nodes) > 1024:
            raise ValueError("the classifier's layout is impossible")
        layout = Layout(channels, nodes, classes, bool(strided), Design(design))
        weights = {
            name: jax.device_put(stored(arrays, name, shape).astype(np.float32))
            for name, shape in cls.shapes(layout).items()
        }
        return cls(layout, weights)


def cross_entropy(log_probabilities: Array, targets: Array) -> Array:
    return -(targets * log_probabilities).sum(1).mean()


@partial(jax.jit, static_argnums=(0, 1))
def _compiled(
    output: Callable[[Layout, Weights, Array], Array],
    layout: Layout,
    weights: Weights,
    change: Array,
) -> Array:
    return output(layout, weights, change)
