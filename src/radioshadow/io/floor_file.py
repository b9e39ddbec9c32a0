"""A floor to plan for: a site file that needs no nodes, and may list `[[sockets]]`."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from radioshadow import limits
from radioshadow.arrays import Floats
from radioshadow.data.site import Number, Polygon, Site
from radioshadow.errors import InputError
from radioshadow.io.site_file import parse_as, parse_site, site_table


class FloorPlan(NamedTuple):
    site: Site
    has_nodes: bool
    """If not, the site's nodes only stand in, at the outline's corners or the sockets."""
    sockets: Floats | None
    """`[socket, 2]` in the site's units."""


class Socket(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    x: Number
    y: Number


class _Sketch(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    outline: Polygon | None = None
    sockets: tuple[Socket, ...] = Field(default=(), max_length=limits.MAX_NODES)


class _Keys(Site):
    sockets: Any = None


def read_floor(path: Path | str) -> FloorPlan:
    with site_table(path, _Keys) as table:
        sketch, has_nodes = parse_as(_Sketch, table), bool(table.get("nodes"))
        sockets = [(socket.x, socket.y) for socket in sketch.sockets]
        table.pop("sockets", None)
        if not has_nodes:
            if not (places := list(dict.fromkeys(sketch.outline or sockets))):
                raise InputError("give the floor's corners, as outline = [[0, 0], [5, 0], ...]")
            stand_ins = enumerate(places[: limits.MAX_NODES], 1)
            table["nodes"] = [{"id": f"socket {n}", "x": x, "y": y} for n, (x, y) in stand_ins]
        site = parse_site({"name": "home"} | table)
        metres = np.reshape(sockets, (-1, 2)) * site.metres_per_unit
        if not (near := site.floor.contains(metres, 1.0)).all():
            raise InputError(f"socket #{near.argmin() + 1} is over 1 m outside the floor")
    return FloorPlan(site, has_nodes, np.array(sockets) if sockets else None)
