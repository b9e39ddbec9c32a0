"""A small residual network, the paper's proposed next step, trained like the defended CNN.

He, Zhang, Ren and Sun, "Deep residual learning for image recognition", CVPR 2016.
"""

import jax
from jax import Array

from radioshadow.localizers.convolutional import Convolutional
from radioshadow.localizers.layers import FILTERS, Shapes, Weights, convolve, max_pool
from radioshadow.localizers.network import Design, Layout

BLOCKS = (("first_in", "first_out"), ("second_in", "second_out"))


class ResNet(Convolutional):
    @staticmethod
    def body_shapes(layout: Layout) -> Shapes:
        kernels: Shapes = {"stem": (9, 9, layout.planes, FILTERS)}
        kernels |= {name: (3, 3, FILTERS, FILTERS) for block in BLOCKS for name in block}
        if layout.design is Design.SCREENED:
            kernels["halving"] = (3, 3, FILTERS, FILTERS)
        return kernels | {f"{name}_bias": (FILTERS,) for name in kernels}

    @staticmethod
    def body(layout: Layout, weights: Weights, image: Array) -> Array:
        def layer(name: str, maps: Array, stride: int = 1) -> Array:
            return convolve(maps, weights[name], stride) + weights[f"{name}_bias"]

        maps = jax.nn.relu(layer("stem", image, layout.stride))
        if layout.design is Design.SCREENED:
            maps = jax.nn.relu(layer("halving", maps, 2))
        else:
            maps = max_pool(maps)
        if layout.pools_twice:
            maps = max_pool(maps)
        for inner, outer in BLOCKS:
            maps = jax.nn.relu(maps + layer(outer, jax.nn.relu(layer(inner, maps))))
        return maps
