"""Summing the rays of every link, with bodies in their way."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radioshadow.arrays import Floats
from radioshadow.compiled import compiled

Phasors = NDArray[np.complex128]

NEAR_FIELD = 0.3
WAVELENGTH = 0.123
NEPERS_PER_DB = math.log(10) / 20


class Rays(NamedTuple):
    """The empty room. A phasor of size 1 is a link's direct path with nothing in the way."""

    nodes: Floats
    heights: Floats
    wavenumbers: Floats
    direct: Phasors
    """`[channel, rx, tx]`, as is `floor`."""
    floor: Phasors
    reflectors: Floats
    legs: Phasors
    """`[channel, node, reflector]`: the phase that each leg of a bounce adds."""
    reflectance: Phasors
    """`[rx, tx, reflector]`."""
    bounce_points: Floats
    """`[rx, tx, bounce, 2]`: where the reflections off walls meet them."""
    bounces: Phasors
    """`[channel, rx, tx, bounce]`."""
    walls: Floats
    transmission: Floats
    body_echo: Phasors
    """`[rx, tx]`."""
    body_loss_db: float
    body_focus: float


@compiled
def field(rays: Rays, places: Floats, bodies: Floats) -> Phasors:
    """Each link's field `[channel, rx, tx]`, given `places[rx, body, 2]` as each receiver finds
    them, and a row of `bodies` for each, laid out as a `Body`."""
    nodes, heights, reflectors = rays.nodes, rays.heights, rays.reflectors
    channels, size = rays.direct.shape[:2]
    total = np.zeros((channels, size, size), np.complex128)
    legs = rays.legs.copy()
    reach = np.empty((len(bodies), size))
    to_body = np.empty((len(bodies), channels, size), np.complex128)
    for rx in range(size):
        at, loss_db = places[rx], rays.body_loss_db
        if rx == 0 or (at != places[rx - 1]).any():
            for node in range(size):
                x, y, z = nodes[node, 0], nodes[node, 1], heights[node]
                for r in range(len(reflectors)):
                    p, q = reflectors[r, 0], reflectors[r, 1]
                    left = _past_bodies(x, y, z, p, q, z, at, bodies, loss_db, False)
                    for c in range(channels):
                        legs[c, node, r] = rays.legs[c, node, r] * left
                for b in range(len(bodies)):
                    far = max(math.hypot(at[b, 0] - x, at[b, 1] - y), NEAR_FIELD)
                    left = _past_walls(x, y, at[b, 0], at[b, 1], rays.walls, rays.transmission)
                    reach[b, node] = far
                    for c in range(channels):
                        to_body[b, c, node] = np.exp(-1j * rays.wavenumbers[c] * far) * left / far
        x, y, z = nodes[rx, 0], nodes[rx, 1], heights[rx]
        for tx in range(size):
            u, v, w = nodes[tx, 0], nodes[tx, 1], heights[tx]
            clear = _past_bodies(x, y, z, u, v, w, at, bodies, loss_db, False)
            # The floor's ray meets a person's legs, which are thinner than the trunk.
            low = _past_bodies(x, y, z, u, v, w, at, bodies, loss_db / 2, True)
            for c in range(channels):
                summed = rays.direct[c, rx, tx] * clear + rays.floor[c, rx, tx] * low
                for r in range(len(reflectors)):
                    summed += rays.reflectance[rx, tx, r] * legs[c, rx, r] * legs[c, tx, r]
                total[c, rx, tx] = summed
            for k in range(rays.bounces.shape[3]):
                if rays.bounces[0, rx, tx, k] != 0:
                    p, q = rays.bounce_points[rx, tx, k, 0], rays.bounce_points[rx, tx, k, 1]
                    h = (z + w) / 2
                    left = _past_bodies(x, y, z, p, q, h, at, bodies, loss_db, False)
                    left *= _past_bodies(u, v, w, p, q, h, at, bodies, loss_db, False)
                    for c in range(channels):
                        total[c, rx, tx] += rays.bounces[c, rx, tx, k] * left
            length = max(math.hypot(u - x, v - y), NEAR_FIELD)
            for b in range(len(bodies)):
                # A body scatters mostly forward: strongest when the bounce is barely a detour.
                forward = (length / (reach[b, rx] + reach[b, tx])) ** rays.body_focus
                echo = rays.body_echo[rx, tx] * bodies[b, 3] * forward * length
                for c in range(channels):
                    total[c, rx, tx] += echo * to_body[b, c, rx] * to_body[b, c, tx]
    return total


@compiled
def through_walls(paths: Floats, walls: Floats, transmission: Floats) -> Floats:
    """The share of amplitude that the walls leave on each of `paths[path, end, 2]`."""
    left = np.empty(len(paths))
    for index, path in enumerate(paths):
        (x, y), (u, v) = path[0], path[1]
        left[index] = _past_walls(x, y, u, v, walls, transmission)
    return left


@compiled
def _past_walls(x: float, y: float, u: float, v: float, walls: Floats, shares: Floats) -> float:
    left = 1.0
    for k in range(len(walls)):
        ax, ay, bx, by = walls[k, 0, 0], walls[k, 0, 1], walls[k, 1, 0], walls[k, 1, 1]
        start = (bx - ax) * (y - ay) - (by - ay) * (x - ax)
        end = (bx - ax) * (v - ay) - (by - ay) * (u - ax)
        if (start > 0) != (end > 0):
            one = (u - x) * (ay - y) - (v - y) * (ax - x)
            other = (u - x) * (by - y) - (v - y) * (bx - x)
            if one * other <= 0:
                left *= shares[k]
    return left


@compiled
def _past_bodies(
    x: float, y: float, z: float, u: float, v: float, w: float,
    places: Floats, bodies: Floats, body_loss_db: float, via_floor: bool,
) -> float:  # fmt: skip
    """The share of amplitude that the bodies leave on the ray from (x, y, z) to (u, v, w)."""
    squared_length = max((u - x) ** 2 + (v - y) ** 2, 1e-9)
    loss_db = 0.0
    for b in range(len(bodies)):
        radius, height, opacity = bodies[b, 0], bodies[b, 1], bodies[b, 2]
        dx, dy = places[b, 0] - x, places[b, 1] - y
        along = min(max((dx * (u - x) + dy * (v - y)) / squared_length, 0.0), 1.0)
        squared_miss = (dx - along * (u - x)) ** 2 + (dy - along * (v - y)) ** 2
        # The Fresnel zone is widest mid-path, where a shadow is broader and shallower.
        fresnel = WAVELENGTH * math.sqrt(squared_length) * along * (1 - along)
        squared_width = radius**2 + fresnel / 8
        if squared_miss < 30 * squared_width:
            level = abs(z - along * (z + w)) if via_floor else z + along * (w - z)
            covered = 0.5 + 0.5 * math.tanh((height - level) / (0.05 + math.sqrt(fresnel)))
            depth = body_loss_db * opacity * covered * radius / math.sqrt(squared_width)
            loss_db += depth * math.exp(-squared_miss / (2 * squared_width))
    return math.exp(-NEPERS_PER_DB * loss_db) if loss_db else 1.0
