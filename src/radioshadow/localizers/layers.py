"""The parts that the networks are built from. Maps are `[frame, row, column, filter]`."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

Weights = dict[str, Array]
Shapes = dict[str, tuple[int, ...]]

FILTERS = 32
DROPOUT = 0.4
CLIP_DB = 20.0
LINEAR_DB = 4.0
QUIET_POWER = 0.5
TYPICAL_DB = 3.0
STAND_OUT = 4.0


def plain_image(change: Array) -> Array:
    """The paper's image: the change itself, blank where a reading is missing."""
    return jnp.where(jnp.isnan(change), 0.0, change).transpose(0, 2, 3, 1) / TYPICAL_DB


def condition(change: Array, belief: Array | float = 1.0) -> tuple[Array, Array]:
    """Each link's two directions averaged and large changes compressed; and 1 where heard.

    A reading counts as heard only as far as it is believed, from 0 to 1.
    """
    missing = jnp.isnan(change)
    heard = jnp.where(missing, 0.0, belief)
    clipped = heard * jnp.clip(jnp.where(missing, 0.0, change), -CLIP_DB, CLIP_DB)
    directions = heard + heard.mT
    mean = (clipped + clipped.mT) / jnp.maximum(directions, 1.0)
    return LINEAR_DB * jnp.arcsinh(mean / LINEAR_DB), jnp.minimum(directions, 1.0)


def scaled_image(values: Array, heard: Array) -> Array:
    """An image of unit power whatever the noise and loss, or less if the area is quiet."""
    quiet = QUIET_POWER * (heard.mean((1, 2, 3), keepdims=True) + 1e-3)
    power = jnp.square(values).mean((1, 2, 3), keepdims=True)
    return (values * jax.lax.rsqrt(power + quiet)).transpose(0, 2, 3, 1)


def image_with_mask(values: Array, heard: Array) -> Array:
    """With a plane for what was heard: a link with no shadow is evidence, and a blank one none."""
    mask = 2 * (heard.mean(1) - heard.mean((1, 2, 3))[:, None, None])
    return jnp.concatenate([scaled_image(values, heard), mask[..., None]], axis=-1)


def each_link_once(symmetric: Array) -> Array:
    """`[frame, channel, rx, tx]` as `[frame, link]`."""
    rx, tx = np.triu_indices(symmetric.shape[-1], 1)
    return symmetric[:, :, rx, tx].reshape(len(symmetric), -1)


def convolve(maps: Array, kernel: Array, stride: int = 1) -> Array:
    return jax.lax.conv_general_dilated(
        maps, kernel, (stride, stride), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
    )


def max_pool(maps: Array) -> Array:
    """The largest of each 2 × 2 block."""
    # On a CPU this differentiates thirty times faster than `reduce_window`.
    frames, side, _, filters = maps.shape
    half, margin = math.ceil(side / 2), (0, side % 2)
    maps = jnp.pad(maps, ((0, 0), margin, margin, (0, 0)), constant_values=-jnp.inf)
    rows = maps.reshape(frames, half, 2, half, 2, filters)
    columns = jnp.maximum(rows[:, :, 0], rows[:, :, 1])
    return jnp.maximum(columns[:, :, :, 0], columns[:, :, :, 1])


def empty_by_default(scores: Array) -> Array:
    """Make the last class, `empty`, win only where no spot stands out from the others.

    On a score of its own, `empty` learns to win on any unfamiliar frame, such as a noisy one.
    """
    spots = scores[:, :-1]
    if spots.shape[1] == 1:
        return scores
    return jnp.pad(
        spots - spots.mean(1, keepdims=True), ((0, 0), (0, 1)), constant_values=STAND_OUT
    )


def dropout(features: Array, key: Array | None) -> Array:
    """Only training has a key."""
    if key is None:
        return features
    return features * jax.random.bernoulli(key, 1 - DROPOUT, features.shape) / (1 - DROPOUT)
