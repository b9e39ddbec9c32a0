"""A trained model: everything that locating needs to know about one site."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.grid import Grid
from radioshadow.data.site import Site
from radioshadow.localizers.classifier import Classifier
from radioshadow.model.background import Background
from radioshadow.model.fingerprints import Fingerprints
from radioshadow.model.links import LinkModel


@dataclass(frozen=True, eq=False)
class Model:
    site: Site
    channels: tuple[str, ...]
    period: float
    """Seconds between frames in the training recordings."""
    method: str
    background: Background
    fingerprints: Fingerprints
    spots: Floats
    """The places `[spot, 2]` that a classifier tells apart, in metres."""
    classifier: Classifier | None = None
    notes: tuple[str, ...] = ()
    """What training noticed that its user should know."""

    @property
    def surveyed(self) -> bool:
        return len(self.fingerprints.spots) > 0

    @cached_property
    def links(self) -> LinkModel:
        return LinkModel(self.site.positions, self.background, self.fingerprints)

    @property
    def grid(self) -> Grid:
        return self.links.grid

    def expected(self, position: Floats | tuple[float, float] | None) -> Floats:
        """The readings `[channel, rx, tx]` expected with a person at `position` (metres)."""
        if position is None:
            return self.background.mean.copy()
        links = self.links
        mean, _ = links.effect(links.nearest_place(np.asarray(position)), links.spaces[0])
        change = (mean + links.baselines[-1]).reshape(self.background.mean.shape)
        return np.asarray(self.background.mean + change)
