"""The places that a board could take."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import shapely
from scipy.spatial.distance import cdist

from radioshadow import limits
from radioshadow.arrays import Floats, Ints
from radioshadow.data.site import Node, Site
from radioshadow.errors import InputError
from radioshadow.io.site_file import parse_site

MOST_PLACES = 96
OFF_THE_WALL, HALF_A_DOOR = 0.1, 0.6
"""Metres."""
CLOSEST = 0.3
"""Metres between two places along a wall."""
RING_MARGIN = 0.6
"""With no outline, nodes are taken to stand so many metres back from where people go."""


@dataclass(frozen=True)
class Choices:
    site: Site
    """The floor, with an outline, and a node at every place on offer."""
    kept: int = 0
    """So many of the nodes, from the first, are mounted already and stay."""
    named: int = 0
    """So many keep their ids. The others are numbered once chosen."""
    margin: float = 0.0
    """Metres along the outline that are not planned for."""

    @classmethod
    def among_nodes(cls, site: Site) -> "Choices":
        """Some of the site's own nodes."""
        nodes = [node for node in site.nodes if node.enabled]
        return cls(
            _with_nodes(site, nodes), named=len(nodes), margin=0.0 if site.outline else RING_MARGIN
        )

    @classmethod
    def on_floor(cls, site: Site, sockets: Floats | None = None, keep: bool = False) -> "Choices":
        """Sockets `[socket, 2]` in the site's units, or with none, anywhere along the walls.

        With `keep` the site's nodes stay, and the new ones join them.
        """
        kept = [node for node in site.nodes if keep and node.enabled]
        if sockets is None:
            sockets = along_the_walls(site, min(MOST_PLACES, limits.MAX_NODES - len(kept)))
        taken = {(node.x, node.y) for node in kept}
        free = [
            place for place in dict.fromkeys(map(tuple, sockets.tolist())) if place not in taken
        ]
        if not limits.MIN_NODES <= len(kept) + len(free) <= limits.MAX_NODES:
            raise InputError(
                f"a plan needs {limits.MIN_NODES} to {limits.MAX_NODES} places, and has "
                f"{len(free)} for new boards and {len(kept)} kept"
            )
        added = [Node(id=f"socket {n}", x=x, y=y) for n, (x, y) in enumerate(free, 1)]
        return cls(_with_nodes(site, kept + added), len(kept), len(kept))

    def site_of(self, chosen: Ints) -> Site:
        """The site with only these nodes. New ones are numbered clockwise round the floor."""
        places = self.site.positions - self.site.positions.mean(axis=0)
        bearings = np.arctan2(-places[:, 0], -places[:, 1]) % (2 * np.pi)
        own = [self.site.nodes[n] for n in sorted(chosen) if n < self.named]
        new = sorted((n for n in chosen if n >= self.named), key=bearings.__getitem__)
        ids = (str(n) for n in count(1) if str(n) not in {node.id for node in own})
        numbered = [self.site.nodes[n].model_copy(update={"id": next(ids)}) for n in new]
        return _with_nodes(self.site, own + numbered)


def along_the_walls(site: Site, most: int) -> Floats:
    """Places in the site's units just clear of every wall: the corners, then evenly between."""
    floor = site.floor
    walls = shapely.MultiLineString(list(floor.walls))
    clear = shapely.Polygon(floor.outline).buffer(-OFF_THE_WALL, join_style="mitre") - walls.buffer(
        OFF_THE_WALL, cap_style="square", join_style="mitre"
    )
    edge = (clear or shapely.Polygon(floor.outline)).boundary
    corners = shapely.get_coordinates(edge)
    points = np.vstack([corners, shapely.get_coordinates(edge.segmentize(edge.length / 2000))])
    preference = np.where(np.arange(len(points)) < len(corners), 2.0, 1.0)
    chosen, gaps = list[Floats](), np.full(len(points), np.inf)
    gaps[(cdist(points, floor.exits) < HALF_A_DOOR).any(axis=1)] = 0
    while len(chosen) < most and gaps.max() >= CLOSEST:
        chosen.append(points[(preference * gaps * (gaps >= CLOSEST)).argmax()])
        gaps = np.minimum(gaps, cdist(points, chosen[-1:])[:, 0])
    return (np.reshape(chosen, (-1, 2)) / site.metres_per_unit).round(2)


def _with_nodes(site: Site, nodes: Sequence[Node]) -> Site:
    """The outline is spelt out, or the floor would shrink to the new nodes' rectangle."""
    outline = site.outline or (site.floor.outline / site.metres_per_unit).round(6).tolist()
    return parse_site(site.model_dump() | {"nodes": nodes, "outline": outline})
