"""The parts that the networks are built from. Maps are `[frame, row, column, filter]`."""

import math

import jax
import jax.numpy as jnp
from jax import Array

Weights = dict[str, Array]
Shapes = dict[str, tuple[int, ...]]

FILTERS = 32
DROPOUT = 0.4
CLIP_DB = 20.0
LINEAR_DB = 2.0
QUIET_POWER = 0.5
TYPICAL_DB = 3.0


def plain_image(change: Array) -> Array:
    """The paper's image: the change itself, blank where a reading is missing."""
    return jnp.where(jnp.isnan(change), 0.0, change).transpose(0, 2, 3, 1) / TYPICAL_DB


def conditioned_image(change: Array) -> Array:
    """An image that looks alike whatever the noise, the loss and a few wild readings.

    A link's two directions are averaged, large changes are compressed, and the frame is scaled
    to unit power unless it is as quiet as an empty area.
    """
    heard = (~jnp.isnan(change)).astype(change.dtype)
    clipped = jnp.clip(jnp.where(heard > 0, change, 0.0), -CLIP_DB, CLIP_DB)
    directions = heard + heard.mT
    mean = (clipped + clipped.mT) / jnp.maximum(directions, 1.0)
    image = LINEAR_DB * jnp.arcsinh(mean / LINEAR_DB)
    quiet = QUIET_POWER * (jnp.minimum(directions, 1.0).mean((1, 2, 3), keepdims=True) + 1e-3)
    power = jnp.square(image).mean((1, 2, 3), keepdims=True)
    return (image * jax.lax.rsqrt(power + quiet)).transpose(0, 2, 3, 1)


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


def dropout(features: Array, key: Array) -> Array:
    return features * jax.random.bernoulli(key, 1 - DROPOUT, features.shape) / (1 - DROPOUT)
