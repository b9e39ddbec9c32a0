"""A frame as an image `[rx, tx, channel]`, classified by convolutions that a subclass supplies.

    change -> screen -> conditioned image -> convolutions -> dropout -> dense -> place
                '-> faulty nodes

The dense layer sees nothing but the last convolution's maps.
"""

from abc import abstractmethod
from dataclasses import replace
from functools import partial

import jax
import numpy as np
from jax import Array

from radioshadow.arrays import Arrays, Floats
from radioshadow.data.survey import Survey
from radioshadow.localizers import layers, screen
from radioshadow.localizers.classifier import Settings
from radioshadow.localizers.layers import Shapes, Weights
from radioshadow.localizers.network import Batch, Design, Layout, Network, cross_entropy
from radioshadow.localizers.templates import Templates, match

EMPTY_AT_FIRST = 1.0


class Convolutional(Network):
    defence_steps = 4500

    @staticmethod
    @abstractmethod
    def body_shapes(layout: Layout) -> Shapes: ...

    @staticmethod
    @abstractmethod
    def body(layout: Layout, weights: Weights, image: Array) -> Array:
        """Feature maps of a batch of images."""

    @classmethod
    def layout_for(cls, survey: Survey, settings: Settings) -> Layout:
        ours = settings.preset != "paper"
        design = Design.SCREENED if ours and cls.defended else Design.PLAIN
        return replace(super().layout_for(survey, settings), strided=ours, design=design)

    @classmethod
    def shapes(cls, layout: Layout) -> Shapes:
        shapes = cls.body_shapes(layout)
        maps = jax.eval_shape(
            partial(cls.body, layout),
            {name: _blank(shape) for name, shape in shapes.items()},
            _blank((1, layout.nodes, layout.nodes, layout.planes)),
        )
        shapes |= {"dense": (maps.size, layout.classes), "dense_bias": (layout.classes,)}
        extra = {Design.SCREENED: screen.SHAPES, Design.SHORTCUT: Templates.shapes(layout)}
        return shapes | extra.get(layout.design, {})

    @classmethod
    def initial(cls, layout: Layout, survey: Survey, rng: np.random.Generator) -> Arrays:
        weights = super().initial(layout, survey, rng)
        if layout.design is Design.SCREENED:
            # A quiet frame gives hardly any features, so the bias alone must make it empty.
            weights["dense_bias"][-1] = EMPTY_AT_FIRST
        return weights

    @classmethod
    def scores(
        cls, layout: Layout, weights: Weights, change: Array, dropout_key: Array | None = None
    ) -> Array:
        if layout.design is Design.SCREENED:
            faults = screen.fault_logits(weights, change)
            return cls._screened_scores(layout, weights, change, faults, dropout_key)
        if layout.design is Design.PLAIN:
            scores = cls._logits(layout, weights, layers.plain_image(change), dropout_key)
            scores = layers.empty_by_default(scores)
        else:
            values, heard = layers.condition(change)
            scores = cls._logits(layout, weights, layers.scaled_image(values, heard), dropout_key)
            scores += match(weights, values, heard)
        return jax.nn.log_softmax(scores + weights["dense_bias"])

    @classmethod
    def loss(cls, layout: Layout, weights: Weights, batch: Batch, dropout_key: Array) -> Array:
        if layout.design is not Design.SCREENED:
            return super().loss(layout, weights, batch, dropout_key)
        faults = screen.fault_logits(weights, batch.change)
        # The screen answers to its own labels alone, so that its outputs stay probabilities.
        fixed = jax.lax.stop_gradient(faults)
        scores = cls._screened_scores(layout, weights, batch.change, fixed, dropout_key)
        return cross_entropy(scores, batch.targets) + screen.loss(faults, batch.forged)

    def fault_probabilities(self, change: Floats) -> Floats | None:
        """How probable it is that each node's readings are false, `[frame, node]`.

        None for a network that has no screen.
        """
        if self.layout.design is not Design.SCREENED:
            return None
        return self.run(_fault_probabilities, change, self.layout.nodes)

    @classmethod
    def _screened_scores(
        cls, layout: Layout, weights: Weights, change: Array, faults: Array, key: Array | None
    ) -> Array:
        image = layers.image_with_mask(*layers.condition(change, screen.belief(faults)))
        return jax.nn.log_softmax(cls._logits(layout, weights, image, key) + weights["dense_bias"])

    @classmethod
    def _logits(cls, layout: Layout, weights: Weights, image: Array, key: Array | None) -> Array:
        features = cls.body(layout, weights, image).reshape(len(image), -1)
        return layers.dropout(features, key) @ weights["dense"]


def _fault_probabilities(layout: Layout, weights: Weights, change: Array) -> Array:
    return jax.nn.sigmoid(screen.fault_logits(weights, change).max(-1))


def _blank(shape: tuple[int, ...]) -> Floats:
    return np.broadcast_to(np.float32(0), shape)
