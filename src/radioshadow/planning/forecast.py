"""What a mesh is likely to achieve, by the link model that locating itself will use."""

from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter

from radioshadow.arrays import Floats
from radioshadow.data.site import Site
from radioshadow.model import coverage
from radioshadow.planning.rehearsal import Rehearsal, rehearse, rooms


class Forecast:
    """For one channel and no survey. The maps are `[y, x]` on the grid, and NaN off the floor."""

    def __init__(self, site: Site, seed: int = 0) -> None:
        self.site, self._seed = site, seed
        self._links = links = coverage.planned_links(site)
        self.grid = links.grid
        self._watched = coverage.watched(links)
        self.watched_map = np.where(links.on_floor, self._watched, np.nan).reshape(self.grid.shape)
        self.watched = float(np.nanmean(self.watched_map))
        self.right_means = "right room" if rooms(site) else "within 1 m"

    @property
    def right_room(self) -> float:
        """The share of a tracked walker's frames that are in the right room."""
        return float(np.nanmean(self._rehearsal.right))

    @property
    def right_room_map(self) -> Floats:
        return self._smoothed(self._rehearsal.right)

    @property
    def liars(self) -> int:
        """As many are tolerated on half of the floor."""
        return int(np.nanmedian(self.liars_map))

    @property
    def liars_map(self) -> Floats:
        return np.round(self._smoothed(self._rehearsal.liars))

    @cached_property
    def lost_without(self) -> dict[str, float]:
        """The share of the floor that is no longer watched if that one board fails."""
        links, leads = self._links, coverage.leads(self._links)[:, self._watched]
        lost = {}
        for node, name in enumerate(self.site.ids):
            left = leads[(links.pairs.ends != node).all(axis=0)].sum(axis=0)
            lost[name] = float((left <= links.parameters.ruled_out).sum() / links.on_floor.sum())
        return lost

    @property
    def bearable_loss(self) -> float:
        """With more of the floor lost, the mesh reports itself blind."""
        return (1 - self._links.parameters.watched_share) * self.watched

    @property
    def essential(self) -> list[str]:
        worst_first = sorted(self.lost_without, key=lambda node: -self.lost_without[node])
        return [node for node in worst_first if self.lost_without[node] > self.bearable_loss]

    @cached_property
    def _rehearsal(self) -> Rehearsal:
        return rehearse(self._links, np.random.default_rng(self._seed))

    def _smoothed(self, values: Floats) -> Floats:
        """A cell has only a few frames, so each is averaged with its neighbours."""
        values = values.reshape(self.grid.shape)
        known = np.isfinite(values)
        total, weight = (gaussian_filter(it, 1.0) for it in (np.nan_to_num(values), known * 1.0))
        return np.asarray(total / np.where(known, weight, np.nan))
