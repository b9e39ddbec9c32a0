"""The floor, cut into square cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from radioshadow.arrays import Floats, Ints

CELLS = 729
LARGEST_CELL = 0.4  # metres; a body's shadow could fall between larger cells
MOST_CELLS = 10_000
SHORTEST_SIDE = 1.0


@dataclass(frozen=True)
class Grid:
    """Cell centres along each axis and the side of a cell, in metres. Cells count row by row."""

    xs: Floats
    ys: Floats
    spacing: float

    @classmethod
    def around(cls, points: Floats, most_cells: int = MOST_CELLS) -> "Grid":
        low, high = points.min(axis=0), points.max(axis=0)
        sides = np.maximum(high - low, SHORTEST_SIDE)
        area = float(sides.prod())
        finest = (area / min(most_cells, MOST_CELLS)) ** 0.5
        spacing = max(min((area / CELLS) ** 0.5, LARGEST_CELL), finest)
        counts = np.maximum(np.round(sides / spacing), 2)
        xs, ys = (
            middle + (np.arange(count) - (count - 1) / 2) * spacing
            for middle, count in zip((low + high) / 2, counts, strict=True)
        )
        return cls(xs, ys, spacing)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys), len(self.xs)

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top edge."""
        half = self.spacing / 2
        (left, right), (bottom, top) = self.xs[[0, -1]].tolist(), self.ys[[0, -1]].tolist()
        return left - half, right + half, bottom - half, top + half

    @cached_property
    def centres(self) -> Floats:
        return np.stack(np.meshgrid(self.xs, self.ys), axis=-1).reshape(-1, 2)

    def cells_of(self, points: Floats) -> Ints:
        """The cell nearest to each point."""
        column, row = np.round((points - self.centres[0]) / self.spacing).astype(np.intp).T
        cells: Ints = np.ravel_multi_index((row, column), self.shape, mode="clip")
        return cells
