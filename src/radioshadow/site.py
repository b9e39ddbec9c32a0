"""Where the nodes and zones are."""

from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from radioshadow.arrays import Floats

METRES_PER_UNIT = {"m": 1.0, "ft": 0.3048}


class Node(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    x: float
    y: float
    mac: str | None = None
    address: str | None = None


class Zone(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    polygon: tuple[tuple[float, float], ...]

    def contains(self, x: float, y: float) -> bool:
        inside = False
        for (ax, ay), (bx, by) in zip(
            self.polygon, self.polygon[1:] + self.polygon[:1], strict=True
        ):
            if (ay > y) != (by > y) and x < ax + (y - ay) * (bx - ax) / (by - ay):
                inside = not inside
        return inside


class Site(BaseModel):
    """A mesh as its owner describes it. Fields are in `units`; `positions` is in metres."""

    model_config = ConfigDict(frozen=True)

    name: str
    units: Literal["m", "ft"] = "m"
    nodes: tuple[Node, ...]
    zones: tuple[Zone, ...] = ()
    frame_period: float | None = None

    @property
    def metres_per_unit(self) -> float:
        return METRES_PER_UNIT[self.units]

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(node.id for node in self.nodes)

    @property
    def positions(self) -> Floats:
        """Node coordinates `[node, 2]` in metres."""
        return np.array([(node.x, node.y) for node in self.nodes]) * self.metres_per_unit

    def index_of(self, name: str) -> int | None:
        """The node that an id or a MAC names, if any."""
        return self.ids.index(name) if name in self.ids else None

    def zone_at(self, x: float, y: float) -> str | None:
        """The first zone that holds a point given in the site's units."""
        return next((zone.name for zone in self.zones if zone.contains(x, y)), None)
