"""How people move between frames: a random walk that stops at walls, and the ways in and out."""

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.compiled import compiled
from radioshadow.model.links import LinkModel

EDGE = 0.4  # metres from the outline that count as its edge


class Motion:
    def __init__(self, links: LinkModel, watched: Mask) -> None:
        self._grid, self._parameters = links.grid, links.parameters
        parameters, floor, inside = links.parameters, links.floor, links.on_floor
        self.marked = bool(len(floor.exits))
        if self.marked:
            to_exit = np.min([links.distances_from(door) for door in floor.exits], axis=0)
            doors = to_exit < max(parameters.exit_reach, to_exit.min() + links.grid.spacing)
        else:
            edge = floor.distance_to_edge(links.places) < max(EDGE, links.grid.spacing)
            doors = edge & watched
        self.ways_out: Mask = doors | ~inside
        """The cells from which someone may leave the grid, and in which they appear."""
        self.lingering: Floats = links.preference**0.3
        """People tend to be where they stood for the survey."""
        self.staying: Floats = 1 - parameters.exit_chance * self.ways_out
        self.anywhere: Floats = np.where(watched, 1.0, parameters.unwatched_weight)
        """Where somebody would be, with nothing else to go by."""
        self.anywhere *= links.preference
        self.anywhere /= self.anywhere.sum()
        entries = self.ways_out / max(self.ways_out.sum(), 1)
        self.entries: Floats = (
            parameters.entry_chance * entries + parameters.jump_chance * self.anywhere
        )

        centres = links.grid.centres.reshape(*links.grid.shape, 2)
        side, gate = (
            inside.reshape(centres.shape[:2]),
            (doors | (not self.marked)).reshape(centres.shape[:2]),
        )
        self._passable: list[Floats] = []
        for here, there in (np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:]):
            clear = floor.walls_between(centres[here], centres[there]) == 0
            self._passable.append(np.where(side[here] == side[there], clear, gate[here]) * 1.0)
        self._passable[0] = self._passable[0].T.copy()

    def spread(self, belief: Floats, seconds: float, jumps: bool = True) -> Floats:
        """Where someone may be after so long."""
        parameters = self._parameters
        variance = parameters.pace**2 * seconds * max(1, seconds / 2)
        rate = variance / (2 * self._grid.spacing**2)
        floor = belief.reshape(self._grid.shape)
        for passable in self._passable:
            floor = _diffuse(floor, passable, rate)
        return floor.ravel() + jumps * parameters.jump_chance * (self.anywhere - belief)


@compiled
def _diffuse(rows: Floats, passable: Floats, rate: float) -> Floats:
    """One implicit step of diffusion along each row, by Thomas's algorithm. The result is
    transposed, as is `passable`.

    Its kernel is two-sided exponential, which suits people who mostly linger and sometimes stride.
    """
    count, length = rows.shape
    carry, spread = np.zeros((length, count)), np.zeros((length, count))
    for n in range(length):
        for row in range(count):
            left = rate * passable[n - 1, row] if n else 0.0
            right = rate * passable[n, row] if n < length - 1 else 0.0
            inverse = 1 / (1 + right + left * (1 - carry[n - 1, row]))
            carry[n, row] = right * inverse
            spread[n, row] = (rows[row, n] + left * spread[n - 1, row]) * inverse
    for n in range(length - 2, -1, -1):
        for row in range(count):
            spread[n, row] += carry[n, row] * spread[n + 1, row]
    return spread
