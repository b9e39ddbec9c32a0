"""A neural classifier of RSS images; subclasses supply the convolutional body."""

import math
from abc import ABC, abstractmethod
from dataclasses import astuple, dataclass
from functools import partial
from typing import ClassVar, Self

import jax
import numpy as np
from jax import Array

from radioshadow.arrays import Arrays, Floats
from radioshadow.data.survey import Survey
from radioshadow.localizers import layers
from radioshadow.localizers.classifier import Settings
from radioshadow.localizers.layers import Shapes, Weights
from radioshadow.localizers.stored import stored
from radioshadow.progress import Progress

FRAMES_AT_ONCE = 32


@dataclass(frozen=True)
class Layout:
    channels: int
    nodes: int
    classes: int
    strided: bool
    """The first convolution skips every other reading, in place of the last pooling."""
    conditioned: bool
    """The image is conditioned, and a shortcut matches it with a template of each class."""

    @property
    def stride(self) -> int:
        """Large meshes take longer steps, which keeps their maps small."""
        return math.ceil(self.nodes / (16 if self.strided else 32))

    @property
    def pools_twice(self) -> bool:
        """A small mesh's maps would shrink to almost nothing."""
        return not self.strided and self.nodes > 16


@dataclass(frozen=True)
class Network(ABC):
    layout: Layout
    weights: Weights

    defended: ClassVar[bool] = True

    @staticmethod
    @abstractmethod
    def body_shapes(layout: Layout) -> Shapes: ...

    @staticmethod
    @abstractmethod
    def body(layout: Layout, weights: Weights, image: Array) -> Array:
        """Feature maps of a batch of images."""

    @classmethod
    def shapes(cls, layout: Layout) -> Shapes:
        shapes = cls.body_shapes(layout)
        maps = jax.eval_shape(
            partial(cls.body, layout),
            {name: _blank(shape) for name, shape in shapes.items()},
            _blank((1, layout.nodes, layout.nodes, layout.channels)),
        )
        shapes |= {"dense": (maps.size, layout.classes), "dense_bias": (layout.classes,)}
        if layout.conditioned:
            links = layout.channels * math.comb(layout.nodes, 2)
            shapes |= {"templates": (layout.classes, links), "sharpness": (2,)}
        return shapes

    @classmethod
    def scores(
        cls, layout: Layout, weights: Weights, change: Array, dropout_key: Array | None = None
    ) -> Array:
        """Log-probabilities `[frame, class]`, differentiable in the weights and the readings."""

        def logits(image: Array) -> Array:
            features = cls.body(layout, weights, image).reshape(len(image), -1)
            if dropout_key is not None:
                features = layers.dropout(features, dropout_key)
            return features @ weights["dense"]

        if layout.conditioned:
            values, heard = layers.condition(change)
            # Pooling forgets which link changed, and that is all there is when few links are left.
            shortcut = layers.match(values, heard, weights["templates"], weights["sharpness"])
            scores = logits(layers.scaled_image(values, heard)) + shortcut
        else:
            scores = layers.empty_by_default(logits(layers.plain_image(change)))
        return jax.nn.log_softmax(scores + weights["dense_bias"])

    @classmethod
    def fit(cls, survey: Survey, settings: Settings, progress: Progress) -> Self:
        from radioshadow.localizers.network_training import train

        channels, nodes, _ = survey.background.shape
        strided = settings.preset != "paper"
        layout = Layout(channels, nodes, len(survey.spots) + 1, strided, strided and cls.defended)
        scores, shapes = partial(cls.scores, layout), cls.shapes(layout)
        return cls(layout, train(scores, shapes, survey, settings, cls.defended, progress))

    def log_probabilities(self, change: Floats) -> Floats:
        # Only two batch sizes, so that only two programs are ever compiled.
        size = 1 if len(change) == 1 else FRAMES_AT_ONCE
        batch = np.zeros((size, *change.shape[1:]), np.float32)
        result = np.empty((len(change), self.layout.classes), np.float32)
        for start in range(0, len(change), size):
            count = min(size, len(change) - start)
            batch[:count] = change[start : start + count]
            scores = _compiled_scores(type(self), self.layout, self.weights, batch)
            result[start : start + count] = np.asarray(scores)[:count]
        return result

    def to_arrays(self) -> Arrays:
        weights = {name: np.asarray(weight) for name, weight in self.weights.items()}
        return {"layout": np.array(astuple(self.layout)), **weights}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        channels, nodes, classes, strided, conditioned = map(int, stored(arrays, "layout", (5,)))
        if min(channels, nodes, classes) < 1 or max(channels, nodes) > 1024:
            raise ValueError("the classifier's layout is impossible")
        layout = Layout(channels, nodes, classes, bool(strided), bool(conditioned))
        weights = {
            name: jax.device_put(stored(arrays, name, shape).astype(np.float32))
            for name, shape in cls.shapes(layout).items()
        }
        return cls(layout, weights)


@partial(jax.jit, static_argnums=(0, 1))
def _compiled_scores(kind: type[Network], layout: Layout, weights: Weights, change: Array) -> Array:
    return kind.scores(layout, weights, change)


def _blank(shape: tuple[int, ...]) -> Floats:
    return np.broadcast_to(np.float32(0), shape)
