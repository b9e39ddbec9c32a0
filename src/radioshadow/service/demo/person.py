"""The demo's person, who walks round the walls and comes and goes by the door."""

import numpy as np
import shapely

from radioshadow.arrays import Floats
from radioshadow.data.labels import Point
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.radio import Room

HURRY = 1.4
"""Metres a second at which the person goes where the visitor points."""
PAUSE_SECONDS = 1.5
WALL_GAP = 0.3


class Person:
    """Strolls from one surveyed spot to the next, as favours the CNN, unless sent somewhere."""

    def __init__(self, room: Room) -> None:
        self._room, self._spots = room, layouts.floor_spots(room.site)
        floor = room.site.floor
        self._walkable = shapely.Polygon(floor.outline).buffer(-WALL_GAP)
        self._door = floor.exits[0] if len(floor.exits) else floor.outline[:2].mean(axis=0)
        self._place = self._spots[len(self._spots) // 2 + 2]
        self._route: list[Floats] = []
        self._paused = 0.0
        self._leaving = False
        self.strolling = True

    @property
    def position(self) -> Point | None:
        x, y = self._place.tolist()
        return None if self._leaving and not self._route else (x, y)

    def send(self, goal: Point | None) -> None:
        """Walk to `goal` and stay there. Without one, leave."""
        self._leaving, self.strolling = goal is None, False
        if goal is None:
            return self._walk_to(self._door)
        step_in = shapely.shortest_line(self._walkable, shapely.Point(goal))
        return self._walk_to(shapely.get_coordinates(step_in)[0])

    def stroll(self, strolling: bool) -> None:
        self._leaving, self.strolling, self._route = False, strolling, []
        self._paused = PAUSE_SECONDS

    def advance(self, seconds: float) -> None:
        if self._route:
            way = self._route[0] - self._place
            left, stride = np.hypot(*way), seconds * (walks.SPEED if self.strolling else HURRY)
            arrived = left <= stride
            self._place = self._route.pop(0) if arrived else self._place + way * stride / left
            self._paused = 0.0
        elif self.strolling and self._paused >= PAUSE_SECONDS:
            in_line = (np.abs(self._spots - self._place) <= layouts.CELL / 2).sum(axis=1) == 1
            self._walk_to(self._room.rng.choice(self._spots[in_line if in_line.any() else ...]))
        else:
            self._paused += seconds

    def _walk_to(self, goal: Floats) -> None:
        self._route = list(self._room.routes.between(self._place, goal)[1:])
