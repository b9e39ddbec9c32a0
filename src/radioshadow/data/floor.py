"""The geometry of a site in metres: where a person can be, and what stands in their way."""

from dataclasses import dataclass

import numpy as np
import shapely

from radioshadow.arrays import Floats, Ints, Mask

ON_THE_EDGE = 1e-6  # metres


@dataclass(frozen=True, eq=False)
class Floor:
    outline: Floats
    """The corners `[corner, 2]`."""
    walls: Floats
    """`[wall, end, 2]`. A doorway is a gap between walls."""
    exits: Floats
    """`[exit, 2]`."""

    @property
    def area(self) -> float:
        return float(shapely.Polygon(self.outline).area)

    def contains(self, points: Floats, margin: float = ON_THE_EDGE) -> Mask:
        """Which of `points[..., 2]` are on the floor, or within `margin` metres of it."""
        return inside(self.outline, points, margin)

    def distance_to_edge(self, points: Floats) -> Floats:
        edge = shapely.LinearRing(self.outline)
        return np.asarray(shapely.distance(edge, shapely.points(points)))

    def walls_between(self, starts: Floats, ends: Floats) -> Ints:
        """How many walls each straight line crosses; `starts` and `ends` broadcast."""
        crossed = np.zeros(np.broadcast_shapes(starts.shape, ends.shape)[:-1], np.intp)
        for one, other in self.walls:
            # A point exactly on a wall counts as being to one side, so nothing slips through.
            apart = (_turn(one, other, starts) > 0) != (_turn(one, other, ends) > 0)
            crossed += apart & (_turn(starts, ends, one) * _turn(starts, ends, other) <= 0)
        return crossed


def inside(polygon: Floats, points: Floats, margin: float = ON_THE_EDGE) -> Mask:
    """Which of `points[..., 2]` lie in the polygon, or within `margin` of it."""
    shape = shapely.make_valid(shapely.Polygon(polygon)).buffer(margin)
    return np.asarray(shapely.contains_xy(shape, points[..., 0], points[..., 1]))


def _turn(a: Floats, b: Floats, c: Floats) -> Floats:
    """Positive if `c` is to the left of the line from `a` to `b`."""
    ab, ac = b - a, c - a
    turn: Floats = ab[..., 0] * ac[..., 1] - ab[..., 1] * ac[..., 0]
    return turn
