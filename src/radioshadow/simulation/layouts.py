"""Sites to simulate, and the places in them where a person can be."""

import numpy as np
import shapely
from scipy.spatial.distance import cdist

from radioshadow.arrays import Floats
from radioshadow.data.site import Exit, Node, Site, Wall, Zone
from radioshadow.errors import InputError
from radioshadow.simulation.routes import round_about

CELL = 0.9144
"""The paper's grid: 3 ft, in metres."""
FLAT_AREA = 70.0
DOORWAY = 0.9
OFF_THE_WALL = 0.1
"""Metres between a flat's nodes and the wall that they are plugged into."""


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


def flat(nodes: int = 16, seed: int = 0) -> Site:
    """An L-shaped flat of 70 m²: a living room with the exit, and doorways from it to a kitchen
    and a bedroom. The seed varies the rooms' sizes, the doors and the nodes' places."""
    rng = np.random.default_rng([seed, *b"flat"])
    width, depth, wing, split = rng.uniform((9.5, 4.5, 4.4, 5.6), (10.5, 5.2, 5.2, 6.4)).round(1)
    top = round(depth + (FLAT_AREA - width * depth) / wing, 2)
    outline = [(0, 0), (width, 0), (width, depth), (wing, depth), (wing, top), (0, top)]
    to_kitchen, to_bedroom, way_out = rng.uniform(0.8, np.array([depth, wing, split]) - 1.7).round(
        1
    )
    walls = [
        ((split, 0), (split, to_kitchen)),
        ((split, round(to_kitchen + DOORWAY, 1)), (split, depth)),
        ((0, depth), (to_bedroom, depth)),
        ((round(to_bedroom + DOORWAY, 1), depth), (wing, depth)),
    ]
    rooms = {
        "living room": (0, 0, split, depth),
        "kitchen": (split, 0, width, depth),
        "bedroom": (0, depth, wing, top),
    }

    round_the_flat = nodes - nodes // 8
    turns = np.arange(round_the_flat) + rng.random() + rng.uniform(-0.2, 0.2, round_the_flat)
    inset = shapely.LineString(round_about(np.array(outline), -OFF_THE_WALL))
    places = shapely.get_coordinates(inset.interpolate(turns / round_the_flat % 1, normalized=True))
    sockets = shapely.get_coordinates(shapely.MultiLineString(walls).segmentize(0.3))
    sockets -= OFF_THE_WALL * np.where(sockets[:, :1] == split, (1, 0), (0, 1))
    while len(places) < nodes:  # The rest go on the inner walls, as far from the others as can be.
        places = np.vstack([places, sockets[cdist(sockets, places).min(axis=1).argmax()]])
    places = places.round(2)
    return Site(
        name="flat",
        nodes=tuple(Node(id=str(i), x=x, y=y) for i, (x, y) in enumerate(places.tolist())),
        zones=tuple(
            Zone(name=name, polygon=((x0, y0), (x1, y0), (x1, y1), (x0, y1)))
            for name, (x0, y0, x1, y1) in rooms.items()
        ),
        outline=tuple(outline),
        walls=tuple(Wall(start=start, end=end) for start, end in walls),
        exits=(Exit(x=round(way_out + DOORWAY / 2, 2), y=0),),
    )


def floor_spots(site: Site, spacing: float = CELL) -> Floats:
    """A centred grid of places `[spot, 2]` in metres, clear of the walls: within the site's outline
    if it has one, and otherwise among the nodes."""
    floor = site.floor
    low, high = floor.outline.min(axis=0), floor.outline.max(axis=0)
    counts = np.maximum(np.rint((high - low) / spacing).astype(int) - 1, 1)
    xs, ys = (
        middle + spacing * (np.arange(count) - (count - 1) / 2)
        for middle, count in zip((low + high) / 2, counts, strict=True)
    )
    spots = np.stack(np.meshgrid(xs, ys), axis=-1)
    spots[1::2] = spots[1::2, ::-1]  # In the order in which one would walk them.
    spots = spots.reshape(-1, 2)
    hull = shapely.MultiPoint(site.positions).convex_hull
    area = shapely.Polygon(floor.outline) if site.outline else hull
    if area.area < 1e-9:
        raise InputError(f"the nodes of {site.name} lie on a line and enclose no floor")
    barriers = area.boundary | shapely.MultiLineString(list(floor.walls))
    points = shapely.points(spots)
    clear = shapely.contains(area, points) & (shapely.distance(barriers, points) >= spacing / 4)
    return np.asarray(spots[clear] if clear.any() else area.point_on_surface().coords).round(4)
