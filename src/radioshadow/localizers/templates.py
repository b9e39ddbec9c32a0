"""`templates`: a learnt picture of each class, matched on the links that were heard.

Nearest-prototype classification with prototypes moved by gradient descent, as in Seo and
Obermayer, "Soft learning vector quantization", Neural Computation 15(7), 2003.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from radioshadow.arrays import Arrays
from radioshadow.data.survey import Survey
from radioshadow.localizers.classifier import LABEL_BLUR, evenly, frames_by_class, kinship
from radioshadow.localizers.layers import Shapes, Weights, condition, each_link_once
from radioshadow.localizers.network import Layout, Network

ROUNDING_POWER = 0.1
FRAMES_A_MEAN = 48


class Templates(Network):
    @classmethod
    def shapes(cls, layout: Layout) -> Shapes:
        classes = layout.classes
        return {"templates": (classes, layout.links), "sharpness": (2,), "dense_bias": (classes,)}

    @classmethod
    def scores(
        cls, layout: Layout, weights: Weights, change: Array, dropout_key: Array | None = None
    ) -> Array:
        return jax.nn.log_softmax(match(weights, *condition(change)) + weights["dense_bias"])

    @classmethod
    def initial(cls, layout: Layout, survey: Survey, rng: np.random.Generator) -> Arrays:
        """Each template starts as its class's mean frame."""
        groups = frames_by_class(survey)
        means = np.stack([_mean(survey.change[evenly(own, FRAMES_A_MEAN)]) for own in groups])
        templates = kinship(survey.spots, LABEL_BLUR) @ means
        return super().initial(layout, survey, rng) | {"templates": templates}


def match(weights: Weights, values: Array, heard: Array) -> Array:
    """How well each class's template fits a conditioned frame, `[frame, class]`."""
    templates, sharpness = weights["templates"], weights["sharpness"]
    values, heard = each_link_once(values), each_link_once(heard)
    count = heard.sum(1, keepdims=True) + 1
    if len(values) == 1:
        # One pass over the templates, where the products below take three.
        misfit = (heard * jnp.square(values - templates)).sum(1)[None]
    else:
        power = jnp.square(values).sum(1, keepdims=True)
        misfit = power - 2 * values @ templates.T + heard @ jnp.square(templates).T
    # The logarithm makes the score independent of the noise level.
    fit = -jnp.log(jnp.maximum(misfit, 0) / count + ROUNDING_POWER)
    return fit * jnp.exp(sharpness[0]) * (2 * count) ** (0.5 + sharpness[1] / 4)


@jax.jit
def _mean(change: Array) -> Array:
    values, heard = map(each_link_once, condition(change))
    return values.sum(0) / heard.sum(0).clip(min=1)
