"""How much of the floor the mesh can see with the nodes that it has left."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.model import coverage
from radioshadow.model.links import LinkModel

ZONE_SHARE = 0.5  # of a zone must be watched


class View(NamedTuple):
    leads: Floats
    """What the empty area would say against a person in each cell."""
    blind: bool
    """Whether much of the floor that a healthy mesh watches has been lost."""
    zones: Mask
    """The zones that are watched well enough to be called empty."""


class Sight:
    def __init__(self, links: LinkModel) -> None:
        self._links, self._leads = links, coverage.leads(links)
        self.watched = coverage.watched(links, self._leads)
        self._views = lru_cache(maxsize=256)(self._view)

    def without(self, lost: Mask) -> View:
        """`lost[2, node]` are the nodes that are of no use as receivers, and as senders."""
        return self._views(lost.tobytes())

    def _view(self, packed: bytes) -> View:
        links, (one, other) = self._links, self._links.pairs.ends
        reports, heard = ~np.frombuffer(packed, bool).reshape(2, -1)
        working = (reports[one] & heard[other]) | (reports[other] & heard[one])
        leads = working.astype(np.float32) @ self._leads
        watched, share = leads > links.parameters.ruled_out, links.parameters.watched_share
        blind = (watched & self.watched).sum() < share * self.watched.sum()
        zones = (links.zone_cells & watched).sum(axis=1) >= ZONE_SHARE * links.zone_cells.sum(
            axis=1
        )
        return View(leads, bool(blind), zones)
