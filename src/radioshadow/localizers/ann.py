"""`ann`: a plain neural network, fully connected, with a link for each input.

The paper's example of this kind is Wang, Gao, Mao and Pandey, "CSI-based fingerprinting for
indoor localization: a deep learning approach", IEEE Trans. Vehicular Technology 66(1), 2017. This
one reads signal strength, and is trained as `cnn` is.
"""

import jax
from jax import Array

from radioshadow.localizers import layers
from radioshadow.localizers.layers import Shapes, Weights
from radioshadow.localizers.network import Layout, Network

HIDDEN = 256


class Ann(Network):
    @classmethod
    def shapes(cls, layout: Layout) -> Shapes:
        return {
            "first": (layout.links, HIDDEN),
            "first_bias": (HIDDEN,),
            "second": (HIDDEN, HIDDEN),
            "second_bias": (HIDDEN,),
            "dense": (HIDDEN, layout.classes),
            "dense_bias": (layout.classes,),
        }

    @classmethod
    def scores(
        cls, layout: Layout, weights: Weights, change: Array, dropout_key: Array | None = None
    ) -> Array:
        values, _ = layers.condition(change)
        features = layers.each_link_once(values) / layers.TYPICAL_DB
        for name in ("first", "second"):
            features = jax.nn.relu(features @ weights[name] + weights[f"{name}_bias"])
        logits = layers.dropout(features, dropout_key) @ weights["dense"]
        return jax.nn.log_softmax(layers.empty_by_default(logits) + weights["dense_bias"])
