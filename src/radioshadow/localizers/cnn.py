"""The paper's convolutional network, with and without defence training.

"CNN-based attack defense for device-free localization", Mobile Information Systems, 2022. BE-CNN
is that paper's baseline: background elimination and the network, trained on clean frames alone.
"""

import jax
import jax.numpy as jnp
from jax import Array

from radioshadow.localizers.convolutional import Convolutional
from radioshadow.localizers.layers import FILTERS, Shapes, Weights, convolve, max_pool
from radioshadow.localizers.network import Design, Layout


class DefendedCnn(Convolutional):
    """9 × 9 beside 3 × 3 filters, concatenated, then a second convolution."""

    @staticmethod
    def body_shapes(layout: Layout) -> Shapes:
        return {
            "wide": (9, 9, layout.planes, FILTERS // 2),
            "narrow": (3, 3, layout.planes, FILTERS // 2),
            "first_bias": (FILTERS,),
            "second": (3, 3, FILTERS, FILTERS),
            "second_bias": (FILTERS,),
        }

    @staticmethod
    def body(layout: Layout, weights: Weights, image: Array) -> Array:
        # Padding the narrow filters with zeros makes both kinds one convolution, twice as fast.
        narrow = jnp.pad(weights["narrow"], ((3, 3), (3, 3), (0, 0), (0, 0)))
        maps = convolve(image, jnp.concatenate([weights["wide"], narrow], axis=-1), layout.stride)
        if layout.design is Design.SCREENED:
            # A stride subsamples as pooling does, but keeps which link it was that changed.
            maps = convolve(jax.nn.relu(maps + weights["first_bias"]), weights["second"], 2)
            return jax.nn.relu(maps + weights["second_bias"])
        maps = jax.nn.relu(max_pool(maps) + weights["first_bias"])
        maps = jax.nn.relu(convolve(maps, weights["second"]) + weights["second_bias"])
        return max_pool(maps) if layout.pools_twice else maps


class PretrainedCnn(DefendedCnn):
    """The same network after pretraining alone: the paper's BE-CNN."""

    defended = False
