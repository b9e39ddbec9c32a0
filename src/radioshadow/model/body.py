"""The physical prior: what a body does to a link, given how far it is from the line of sight.

With δ the detour by way of the body, L the link's length and F its fade level,

    shadow    s = exp(−δ / reach) · √(5 / L)
    mean      μ = −depth · s · min(1 + F / fade_db, 1.1)
    variance  v = shadow_variance · s + scatter² · exp(−δ / scatter_reach) · (5 / L) · sensitivity

The exponential in the detour follows Nannuru and others (2013), and the dependence on the
fade level Wilson and Patwari (2012).
"""

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.floor import Floor
from radioshadow.model.pairs import Pairs
from radioshadow.model.parameters import Parameters, Surroundings

MOST_WALLS = 20  # nothing measurable passes more


def link_lengths(nodes: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(nodes[:, None] - nodes[None], axis=-1)
    return lengths


def detours(nodes: Floats, point: Floats) -> Floats:
    """How much longer each link `[rx, tx]` is by way of `point`."""
    reach = np.linalg.norm(nodes - point, axis=-1)
    detour: Floats = reach[:, None] + reach[None] - link_lengths(nodes)
    return detour


def fade_levels(nodes: Floats, background: Floats) -> Floats:
    """How many dB stronger each link is than its length predicts; 0 for one never heard."""
    distance = np.broadcast_to(np.log10(np.maximum(link_lengths(nodes), 0.1)), background.shape)
    heard = np.isfinite(background)
    terms = np.stack([np.ones_like(distance), distance], axis=-1)
    path_loss = terms @ np.linalg.lstsq(terms[heard], background[heard])[0]
    levels: Floats = np.clip(np.nan_to_num(background - path_loss), -12, 12)
    return levels


def sensitivity(fade: Floats, parameters: Parameters) -> Floats:
    """Relative variance under any disturbance: paths that nearly cancel are easily upset."""
    relative: Floats = 10 ** (-fade / parameters.sensitivity_db)
    return relative


def falloff(detour: Floats, reach: Floats | float) -> Floats:
    """exp(−detour / reach), kept clear of denormal numbers, on which many processors are slow."""
    power: Floats = detour / -reach
    np.exp(np.maximum(power, -30, out=power), out=power)
    return power


class Geometry:
    """How each of some places lies to each pair of nodes. Its tables are `[pair, place]`."""

    def __init__(self, nodes: Floats, floor: Floor, places: Floats, parameters: Parameters) -> None:
        self._parameters = parameters
        one, other = Pairs(len(nodes)).ends
        legs = np.linalg.norm(nodes[:, None] - places, axis=-1).astype(np.float32)
        length = link_lengths(nodes)[one, other, None].astype(np.float32)
        self.detour: Floats = legs[one] + legs[other] - length
        walls = floor.walls_between(nodes[:, None], places).astype(np.float32)
        in_the_way = floor.walls_between(nodes[one], nodes[other]).astype(np.float32)[:, None]
        self._coupling = np.clip(walls[one] + walls[other] - in_the_way, 0, MOST_WALLS)
        np.power(parameters.wall_transmission, self._coupling, out=self._coupling)
        self._coupling *= 5 / np.maximum(length, 1.5)
        # Near an antenna, a body's width is worth much more detour than in mid-link.
        width = parameters.body_radius**2 / 2 / np.maximum(legs, 0.2)
        self._shadow = falloff(self.detour, parameters.shadow_reach + width[one] + width[other])
        self._shadow *= np.sqrt(self._coupling)

    def effect(self, space: Surroundings, fade: Floats) -> tuple[Floats, Floats]:
        """The mean and variance `[channel, pair, place]`, given `fade[channel, pair]`."""
        fade = fade[..., None]
        direct_path = np.minimum(1 + fade / space.fade_db, 1.1)
        variance = falloff(self.detour, space.scatter_reach) * self._coupling
        variance = variance * (space.scatter_db**2 * sensitivity(fade, self._parameters))
        variance += self._parameters.shadow_variance * self._shadow
        return -space.shadow_db * direct_path * self._shadow, variance
