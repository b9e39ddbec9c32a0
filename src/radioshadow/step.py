"""One frame's Fix, with the working that led to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.data.fix import FalsifiedLink, Fix
from radioshadow.inference import peeling
from radioshadow.inference.likelihood import Explanation
from radioshadow.model.links import LinkModel
from radioshadow.model.trained import Model

SMALLEST_FALSEHOOD_DB = 3.0
WILD_DB = 6.0


@dataclass(frozen=True, eq=False)
class Step:
    fix: Fix
    rss: Floats
    change: Floats
    """The background-eliminated readings `[channel, rx, tx]`, in dB."""
    trust: Floats
    """From 0 to 1 for each node."""
    beliefs: tuple[Floats, ...]
    """For everyone whom the frame shows, the probability of each cell of the grid."""
    _model: Model
    _live: Floats
    _best: Explanation | None
    _guarded: bool

    @cached_property
    def believed(self) -> Mask:
        """The readings `[channel, rx, tx]` that a localizer may use."""
        if self._best is None or not self._guarded:
            return np.isfinite(self._live)
        return believed_readings(self._model.links, self._live, self._best)

    @cached_property
    def heat(self) -> Floats:
        """The belief in a person in each cell `[y, x]` of the grid, from 0 to 1."""
        heat = np.zeros(self._model.grid.shape)
        for belief in self.beliefs:
            # The cube root lets the runners-up show.
            heat = np.maximum(heat, np.cbrt(belief / belief.max()).reshape(heat.shape))
        return heat

    @cached_property
    def falsified_links(self) -> tuple[FalsifiedLink, ...]:
        """The readings that were not believed and are far from what was expected."""
        if self._best is None:
            return ()
        ids, channels = self._model.site.ids, self._model.channels
        residual = self.change - self._model.links.pairs.both_ways(self._best.effect[0])
        return tuple(
            FalsifiedLink(channels[c], ids[rx], ids[tx], round(float(residual[c, rx, tx]), 1))
            for c, rx, tx in np.argwhere(
                (np.abs(residual) >= SMALLEST_FALSEHOOD_DB) & ~self.believed
            )
        )


def believed_readings(links: LinkModel, change: Floats, best: Explanation) -> Mask:
    """All but those of nodes that are set aside or off their level, and those that are far from
    the scene while their other direction fits it."""
    states, gains = best.states, best.gains - np.median(best.gains, axis=1, keepdims=True)
    level = np.abs(gains) < SMALLEST_FALSEHOOD_DB
    kept = np.outer((states == peeling.HONEST) & level[0], (states < peeling.JUNK) & level[1])
    off = np.abs(change - links.pairs.both_ways(best.effect[0]))
    wild = (off > WILD_DB * (1 + best.white)) & (off > 3 * off.swapaxes(1, 2))
    believed: Mask = np.isfinite(change) & kept & ~wild
    return believed
