"""The paper's convolutional network, with and without defence training."""

import jax
import jax.numpy as jnp
from jax import Array

from radioshadow.localizers.layers import FILTERS, Shapes, Weights, convolve, max_pool
from radioshadow.localizers.network import Layout, Network


class DefendedCnn(Network):
    """9 × 9 beside 3 × 3 filters, concatenated and pooled, then a second convolution."""

    @staticmethod
    def body_shapes(layout: Layout) -> Shapes:
        return {
            "wide": (9, 9, layout.channels, FILTERS // 2),
            "narrow": (3, 3, layout.channels, FILTERS // 2),
            "first_bias": (FILTERS,),
            "second": (3, 3, FILTERS, FILTERS),
            "second_bias": (FILTERS,),
        }

    @staticmethod
    def body(layout: Layout, weights: Weights, image: Array) -> Array:
        # Padding the narrow filters with zeros makes both kinds one convolution, twice as fast.
        narrow = jnp.pad(weights["narrow"], ((3, 3), (3, 3), (0, 0), (0, 0)))
        maps = convolve(image, jnp.concatenate([weights["wide"], narrow], axis=-1), layout.stride)
        maps = jax.nn.relu(max_pool(maps) + weights["first_bias"])
        maps = jax.nn.relu(convolve(maps, weights["second"]) + weights["second_bias"])
        return max_pool(maps) if layout.pools_twice else maps


class PretrainedCnn(DefendedCnn):
    """The same network after pretraining alone: the paper's BE-CNN."""

    defended = False
