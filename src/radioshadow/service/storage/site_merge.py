"""What the owner drew belongs to the site, whichever model comes or goes."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np
from pydantic import ValidationError

from radioshadow.data.site import Site

SAME_PLACE_METRES = 0.01
"""A change of units rounds coordinates."""
SETTINGS = ("outline", "pets", "frame_period")
NODE_SETTINGS = ("mac", "address", "enabled")

Drawing = dict[tuple[str, Hashable], Any]
"""Each separate thing that an owner draws or sets, by its kind and what tells it from others."""


def same_mesh(one: Site, other: Site) -> bool:
    """Whether a model of one site serves the other: the same nodes, in the same places."""
    return one.ids == other.ids and np.allclose(
        one.positions, other.positions, rtol=0, atol=SAME_PLACE_METRES
    )


def with_drawing(nodes: Site, drawn: Site) -> tuple[Site, bool]:
    """The nodes of one site with all that was drawn on another, and whether all of it fitted."""
    frame = _frame(nodes, drawn)
    own = {key: it for key, it in _drawing(nodes, frame).items() if key[1] not in drawn.ids}
    of_other_nodes = {key: it for key, it in own.items() if key[0] in NODE_SETTINGS}
    return _assemble(frame, of_other_nodes | _drawing(drawn, frame))


def merged(given: Site, ours: Site, base: Site | None, given_wins: bool) -> tuple[Site, bool]:
    """The given site's nodes, with what either site has changed since `base`, and whether all of
    that fitted. `given_wins` settles a thing that both have changed."""
    frame = given if given_wins and base and base.units != given.units else _frame(given, ours)
    new, old, before = (_drawing(it, frame) if it else {} for it in (given, ours, base))
    drawing = {}
    for key in old | new:
        ours_changed, given_changed = (it.get(key) != before.get(key) for it in (old, new))
        chosen = new if given_changed and (given_wins or not ours_changed) else old
        if key[0] in NODE_SETTINGS and key[1] not in ours.ids:
            chosen = new
        if key in chosen:
            drawing[key] = chosen[key]
    return _assemble(frame, drawing)


def _frame(nodes: Site, ours: Site) -> Site:
    """The site whose nodes and units the result takes. The owner's units stay if they can."""
    return ours if same_mesh(nodes, ours) and nodes.name == ours.name else nodes


def _drawing(site: Site, frame: Site) -> Drawing:
    """In the units of `frame`."""

    def scaled(*points: tuple[float, float]) -> tuple[tuple[float, float], ...]:
        if site.units == frame.units:
            return points
        scale = site.metres_per_unit / frame.metres_per_unit
        return tuple((round(x * scale, 3), round(y * scale, 3)) for x, y in points)

    drawing: Drawing = {}
    for name in SETTINGS:
        if value := getattr(site, name):
            drawing[name, None] = scaled(*value) if name == "outline" else value
    for zone in site.zones:
        drawing["zones", zone.name] = zone.model_dump() | {"polygon": scaled(*zone.polygon)}
    for wall in site.walls:
        ends = scaled(wall.start, wall.end)
        drawing["walls", ends] = {"from": ends[0], "to": ends[1]}
    for door in site.exits:
        (place,) = scaled((door.x, door.y))
        drawing["exits", place] = {"x": place[0], "y": place[1]}
    for node in site.nodes:
        for name, value in node.model_dump(include={*NODE_SETTINGS}, exclude_defaults=True).items():
            drawing[name, node.id] = value
    return drawing


def _assemble(frame: Site, drawing: Drawing) -> tuple[Site, bool]:
    with suppress(ValidationError):
        return _site(frame, drawing), True
    fitting: Drawing = {}
    for key, value in drawing.items():
        with suppress(ValidationError):
            _site(frame, fitting | {key: value})
            fitting[key] = value
    return _site(frame, fitting), False


def _site(frame: Site, drawing: Drawing) -> Site:
    nodes = {node.id: node.model_dump(exclude={*NODE_SETTINGS}) for node in frame.nodes}
    fields: dict[str, Any] = {"name": frame.name, "units": frame.units, "nodes": [*nodes.values()]}
    for (kind, name), value in drawing.items():
        if kind in SETTINGS:
            fields[kind] = value
        elif kind not in NODE_SETTINGS:
            fields.setdefault(kind, []).append(value)
        elif name in nodes:
            nodes[str(name)][kind] = value
    return Site.model_validate(fields)
