"""Sites to simulate, and the places in them where a person can be."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from radioshadow.arrays import Floats
from radioshadow.data.site import Node, Site, Zone
from radioshadow.errors import InputError

CELL = 0.9144
"""The paper's grid: 3 ft, in metres."""


def ring(nodes: int = 28, width: float = 6.4, depth: float | None = None) -> Site:
    """Nodes spaced evenly round a rectangle, with a zone in each of two corners."""
    depth = depth or width
    corners = np.array([(0, 0), (0, depth), (width, depth), (width, 0), (0, 0)])
    at_corner = np.cumsum([0, depth, width, depth, width])
    along = np.linspace(0, at_corner[-1], nodes, endpoint=False)
    xs, ys = (np.interp(along, at_corner, axis).round(3).tolist() for axis in corners.T)

    def zone(name: str, x0: float, y0: float, x1: float, y1: float) -> Zone:
        shares = (x0, y0), (x1, y0), (x1, y1), (x0, y1)
        polygon = tuple((round(x * width, 2), round(y * depth, 2)) for x, y in shares)
        return Zone(name=name, polygon=polygon)

    return Site(
        name="simulated",
        nodes=tuple(Node(id=str(i), x=xs[i], y=ys[i]) for i in range(nodes)),
        zones=(zone("door", 0, 0, 0.36, 0.36), zone("desk", 0.64, 0.5, 1, 1)),
    )


def floor_spots(site: Site, spacing: float = CELL) -> Floats:
    """A centred grid of places `[spot, 2]` in metres, among the nodes and clear of the walls."""
    low, high = site.positions.min(axis=0), site.positions.max(axis=0)
    counts = np.maximum(np.rint((high - low) / spacing).astype(int) - 1, 1)
    xs, ys = (
        middle + spacing * (np.arange(count) - (count - 1) / 2)
        for middle, count in zip((low + high) / 2, counts, strict=True)
    )
    spots = np.stack(np.meshgrid(xs, ys), axis=-1)
    spots[1::2] = spots[1::2, ::-1]  # In the order in which one would walk them.
    spots = spots.reshape(-1, 2)
    try:
        walls = ConvexHull(site.positions).equations
    except QhullError:
        raise InputError(f"the nodes of {site.name} lie on a line and enclose no floor") from None
    inside = (spots @ walls[:, :2].T + walls[:, 2]).max(axis=1) <= -spacing / 4
    return np.asarray(spots[inside] if inside.any() else site.positions.mean(0)[None]).round(4)
