"""The physical model: what a body does to a link, given how far it is from the line of sight."""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Ints

# The detour by way of the body, in metres, is sorted into these bands; the last is "far away".
BAND_EDGES = np.array([0.012, 0.03, 0.06, 0.12, 0.25, 0.5, 1.0, 1.8, 3.2])
BAND_DETOURS = np.array([0.005, 0.02, 0.043, 0.085, 0.18, 0.36, 0.72, 1.35, 2.4, 5.0])
ECHOING_DB = 3.0
CROSSING_BAND = 2  # a link in this band or a nearer one passes through the body
NEGLIGIBLE_VARIANCE = 0.5  # dB²; a band with less counts as far away


@dataclass(frozen=True)
class Surroundings:
    """How a body acts in one kind of space. Effects fall by 1/e over their reach of detour."""

    shadow_db: float
    shadow_spread_db: float
    shadow_reach: float
    scatter_db: float
    scatter_reach: float
    price: float = 0.0
    """The score that it must gain to be preferred, where no survey says which kind a site is."""


OPEN = Surroundings(8.0, 5.0, 0.02, scatter_db=0.0, scatter_reach=1.0)
CLUTTERED = Surroundings(4.5, 3.0, 0.025, scatter_db=2.7, scatter_reach=0.9)
# On short links a body is broad; how deep its shadow is depends on what bounces round it.
BROAD = Surroundings(17.0, 7.0, 0.07, scatter_db=0.0, scatter_reach=1.0, price=20.0)
FAINT = Surroundings(4.0, 2.5, 0.06, scatter_db=0.0, scatter_reach=1.0, price=3.0)
SURROUNDINGS = (OPEN, CLUTTERED, BROAD, FAINT)  # model files hold indices into this


def possible_spaces(background: Floats) -> tuple[Surroundings, ...]:
    """Only echoes make a link differ between channels, so a wide difference means clutter."""
    heard = background[:, np.isfinite(background).all(axis=0)]
    if len(heard) > 1 and heard.size and heard.std(axis=0, ddof=1).mean() > ECHOING_DB:
        return (CLUTTERED,)
    return SURROUNDINGS


def link_lengths(nodes: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(nodes[:, None] - nodes[None], axis=-1)
    return lengths


def detours(nodes: Floats, point: Floats) -> Floats:
    """How much longer each link `[rx, tx]` is by way of `point`."""
    reach = np.linalg.norm(nodes - point, axis=-1)
    detour: Floats = reach[:, None] + reach[None] - link_lengths(nodes)
    return detour


def bands(nodes: Floats, point: Floats) -> Ints:
    return np.searchsorted(BAND_EDGES, detours(nodes, point)).astype(np.uint8)


def fade_levels(nodes: Floats, background: Floats) -> Floats:
    """How many dB stronger each link is than its length predicts; 0 for one never heard."""
    distance = np.broadcast_to(np.log10(np.maximum(link_lengths(nodes), 0.1)), background.shape)
    heard = np.isfinite(background)
    terms = np.stack([np.ones_like(distance), distance], axis=-1)
    path_loss = terms @ np.linalg.lstsq(terms[heard], background[heard])[0]
    levels: Floats = np.clip(np.nan_to_num(background - path_loss), -12, 12)
    return levels


def sensitivity(fade: Floats) -> Floats:
    """Relative variance under any disturbance: paths that nearly cancel are easily upset."""
    relative: Floats = 10 ** (-fade / 15)
    return relative


def body_effect(space: Surroundings, nodes: Floats, fade: Floats) -> tuple[Floats, Floats]:
    """Mean and variance `[band, channel, rx, tx]` of the change that a body causes."""
    detour = BAND_DETOURS[:, None, None, None]
    shadow = np.exp(-detour / space.shadow_reach)
    scatter = np.exp(-detour / space.scatter_reach) * 5 / np.maximum(link_lengths(nodes), 1.5)
    # A link in a deep fade has little direct path to block.
    mean = -space.shadow_db * shadow * np.minimum(1 + fade / 16, 1.1)
    variance = space.shadow_spread_db**2 * shadow + space.scatter_db**2 * scatter * sensitivity(
        fade
    )
    felt = variance.mean(axis=(1, 2, 3), keepdims=True) > NEGLIGIBLE_VARIANCE
    felt[-1] = False
    return mean * felt, variance * felt
