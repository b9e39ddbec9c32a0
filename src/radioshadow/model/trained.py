"""A trained model: everything that locating needs to know about one site."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.data.grid import Grid
from radioshadow.data.site import Site
from radioshadow.localizers.classifier import Classifier
from radioshadow.model import coverage
from radioshadow.model.background import Background
from radioshadow.model.fingerprints import Fingerprints
from radioshadow.model.links import LinkModel
from radioshadow.model.parameters import Parameters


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
    classifier_layout: Ints | None = None
    """For a classifier that learnt from misread files, where in a frame each of its inputs is."""
    parameters: Parameters = field(default_factory=Parameters)
    """Not stored: a model that is loaded gets the defaults."""

    @property
    def surveyed(self) -> bool:
        return len(self.fingerprints.spots) > 0

    @cached_property
    def links(self) -> LinkModel:
        return LinkModel(self.site, self.background, self.fingerprints, self.parameters)

    @property
    def grid(self) -> Grid:
        return self.links.grid

    @property
    def on_floor(self) -> Mask:
        """Which cells `[y, x]` of the grid lie within the site's outline."""
        return self.links.on_floor.reshape(self.grid.shape)

    @cached_property
    def watched(self) -> Mask:
        """The cells `[y, x]` in which a healthy mesh would rule a person out."""
        return coverage.watched(self.links).reshape(self.grid.shape)

    @property
    def watched_share(self) -> float:
        return float(self.watched.sum() / max(self.on_floor.sum(), 1))

    def rebased(self, background: Background) -> "Model":
        return replace(self, background=background)

    def expected(self, position: Floats | tuple[float, float] | None) -> Floats:
        """The readings `[channel, rx, tx]` expected with a person at `position` (metres)."""
        if position is None:
            return self.background.mean.copy()
        links = self.links
        change = links.mean[links.usual_space, ..., links.nearest_cell(position)]
        survey = self.background.mean + self.fingerprints.baselines[-1]
        return np.asarray(survey + links.pairs.both_ways(change))
