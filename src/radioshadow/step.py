"""One frame's Fix, with the working that led to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.data.fix import FalsifiedLink, Fix
from radioshadow.model.trained import Model

SMALLEST_FALSEHOOD_DB = 3.0


@dataclass(frozen=True, eq=False)
class Step:
    fix: Fix
    rss: Floats
    change: Floats
    """The background-eliminated readings `[channel, rx, tx]`, in dB."""
    believed: Mask
    trust: Floats
    """From 0 to 1 for each node."""
    _model: Model
    _residual: Floats
    _maps: tuple[Floats, ...]

    @cached_property
    def heat(self) -> Floats:
        """This frame's evidence for a person in each cell `[y, x]` of the grid, from 0 to 1."""
        links = self._model.links
        heat = np.zeros(len(links.grid.centres))
        for evidence in self._maps:
            # Spots fit far better than cells, so the cells are shaded among themselves.
            cells = evidence[links.spot_count :]
            heat = np.maximum(heat, 0.8 * np.exp((cells - cells.max()) / 3) * (np.ptp(cells) > 0))
            np.maximum.at(heat, links.place_cells, np.exp((evidence - evidence.max()) / 3))
        return heat.reshape(links.grid.shape)

    @cached_property
    def falsified_links(self) -> tuple[FalsifiedLink, ...]:
        """The readings that were not believed and are far from what was expected."""
        ids, channels = self._model.site.ids, self._model.channels
        off = np.abs(self._residual) >= SMALLEST_FALSEHOOD_DB
        return tuple(
            FalsifiedLink(channels[c], ids[rx], ids[tx], round(float(self._residual[c, rx, tx]), 1))
            for c, rx, tx in np.argwhere(off & ~self.believed)
        )
