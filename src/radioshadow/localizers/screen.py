"""A network's first layers, which find the nodes whose readings are false.

A 1 × 1 convolution describes each reading beside the one in the opposite direction. Its maps are
averaged along each node's row, along its column and over the frame, and two small layers turn
those averages into two log-odds: that the node's reports are false, and that others' readings of
it are. A second round averages again over the readings that the first believed, so that a node is
not blamed for its links with liars. Every node and channel shares the same weights.
"""

import jax
import jax.numpy as jnp
from jax import Array

from radioshadow.localizers.layers import LINEAR_DB, Shapes, Weights

FILTERS, HIDDEN = 8, 32
ROUNDS = ("screen_first", "screen_second")
LOSS_WEIGHT = 3.0
HONEST_AT_FIRST = 3.0  # log-odds, so that an untrained screen lets the image through

SHAPES: Shapes = {"screen": (4, FILTERS), "screen_bias": (FILTERS,)} | {
    f"{name}{part}": shape
    for name in ROUNDS
    for part, shape in {
        "": (3 * (FILTERS + 1), HIDDEN),
        "_bias": (HIDDEN,),
        "_out": (HIDDEN, 2),
        "_out_bias": (2,),
    }.items()
}


def fault_logits(weights: Weights, change: Array) -> Array:
    """`[frame, node, 2]`: the log-odds that a node's row is false, and that its column is."""
    heard = (~jnp.isnan(change)).astype(change.dtype)
    values = jnp.arcsinh(jnp.where(heard > 0, change, 0.0) / LINEAR_DB)
    planes = (values, values.mT, heard.mT, jnp.abs(values - values.mT) * heard.mT)
    maps = sum(plane[..., None] * row for plane, row in zip(planes, weights["screen"], strict=True))
    maps = jax.nn.relu(maps + weights["screen_bias"])
    # The extra map of ones sums to the weight of the readings.
    maps = (jnp.pad(maps, [(0, 0)] * 4 + [(0, 1)], constant_values=1) * heard[..., None]).mean(1)

    honest = jnp.ones((*maps.shape[:2], 2))
    for name in ROUNDS:
        rows = (maps * honest[:, None, :, 1:]).mean(2)
        columns = (maps * honest[:, :, None, :1]).mean(1)
        whole = jnp.broadcast_to((rows * honest[..., :1]).mean(1, keepdims=True), rows.shape)
        averages = jnp.concatenate([_average(part) for part in (rows, columns, whole)], axis=-1)
        hidden = jax.nn.relu(averages @ weights[name] + weights[f"{name}_bias"])
        logits = hidden @ weights[f"{name}_out"] + weights[f"{name}_out_bias"] - HONEST_AT_FIRST
        honest = jax.nn.sigmoid(-logits)
    return logits


def belief(logits: Array) -> Array:
    """The probability that each reading is true, `[frame, 1, rx, tx]`."""
    honest = jax.nn.sigmoid(-logits)
    return honest[:, None, :, None, 0] * honest[:, None, None, :, 1]


def loss(logits: Array, forged: Array) -> Array:
    return LOSS_WEIGHT * jax.nn.softplus(jnp.where(forged, -logits, logits)).mean()


def _average(sums: Array) -> Array:
    """Each map's mean over the readings that count, and the share that do."""
    share = sums[..., -1:]
    return jnp.concatenate([sums[..., :-1] / (share + 0.02), share], axis=-1)
