"""A walk over the whole floor, with readings drawn from the link model, through the pipeline."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import depth_first_order
from scipy.spatial import KDTree

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.data.fix import Fix
from radioshadow.data.floor import inside
from radioshadow.data.frames import Recording, without_self_links
from radioshadow.data.labels import Labels, Span
from radioshadow.data.site import Site, Zone
from radioshadow.evaluation.metrics import compare
from radioshadow.model import coverage
from radioshadow.model.links import LinkModel
from radioshadow.pipeline import locate
from radioshadow.training import train

SPEED, PERIOD = 0.5, 0.25
"""Metres a second, and seconds a frame."""
MOST_FRAMES, EMPTY_FRAMES = 3000, 200
NEAR, ON_THE_BORDER = 1.0, 0.05
"""Metres."""


class Rehearsal(NamedTuple):
    """For each cell of the grid; NaN off the floor."""

    right: Floats
    """The share of frames that put the walker in the right room."""
    liars: Floats
    """The mean of `tolerates_broadcast`, taken as 0 for a frame that was not right."""


def rehearse(links: LinkModel, rng: np.random.Generator) -> Rehearsal:
    """The surroundings are not known beforehand, so each figure is for those that suit it least."""
    walks = [_walk(links, space, rng) for space in range(len(links.mean))]
    return Rehearsal(*(min(figures, key=np.nanmean) for figures in zip(*walks, strict=True)))


def _walk(links: LinkModel, space: int, rng: np.random.Generator) -> Rehearsal:
    site, route = links.site, _tour(links, rng)
    step_seconds = links.grid.spacing / SPEED
    repeats = int(np.clip(MOST_FRAMES // len(route), 1, np.ceil(step_seconds / PERIOD)))
    cells, period = np.repeat(route, repeats), step_seconds / repeats
    mean, variance = (table[space, 0].T[cells] for table in (links.mean, links.variance))
    change = links.pairs.both_ways(rng.normal(mean, np.sqrt(variance)).astype(np.float32))

    def recording(change: Floats) -> Recording:
        noise = coverage.TYPICAL_NOISE_DB * rng.standard_normal(change.shape, np.float32)
        rss = without_self_links(change + noise - 60)
        return Recording(period * np.arange(len(rss)), rss[:, None])

    empty = recording(np.zeros((EMPTY_FRAMES, *change.shape[1:]), np.float32))
    model = train(site, empty, Labels((Span(0, EMPTY_FRAMES * period),)))
    fixes = list(locate(model, recording(change)))
    right = in_the_right_room(site, fixes, links.places[cells])
    liars = right * np.array([fix.tolerates_broadcast or 0 for fix in fixes])
    visits = np.where(links.on_floor, np.bincount(cells, minlength=len(links.places)), np.nan)
    return Rehearsal(*(np.bincount(cells, each, len(visits)) / visits for each in (right, liars)))


def rooms(site: Site) -> list[Zone]:
    """The outermost zones: a bed counts as its bedroom."""
    inner = set[Zone]().union(*site.nested.values())
    return [zone for zone in site.zones if not (zone.ignore or zone in inner)]


def in_the_right_room(site: Site, fixes: Sequence[Fix], truth: Floats) -> Mask:
    """Where the truth is in no room, a position within `NEAR` is right."""
    found = compare(fixes, truth, site).found
    polygons = [np.multiply(room.polygon, site.metres_per_unit) for room in rooms(site)]
    really, seemingly = (
        np.array([inside(it, places, ON_THE_BORDER) for it in polygons], bool).reshape(
            -1, len(truth)
        )
        for places in (truth, found)
    )
    near = np.hypot(*(found - truth).T) <= NEAR
    return np.asarray(np.where(really.any(axis=0), (really & seemingly).any(axis=0), near))


def _tour(links: LinkModel, rng: np.random.Generator) -> Ints:
    """Every cell of the floor, each a step from the last, but for a leap into a sealed room."""
    cells = rng.permutation(np.flatnonzero(links.on_floor))
    places = links.places[cells]
    pairs = KDTree(places).query_pairs(1.1 * links.grid.spacing, output_type="ndarray")
    one, other = pairs[links.floor.walls_between(*places[pairs.T]) == 0].T
    steps = coo_array((np.ones(len(one)), (one, other)), shape=(len(cells), len(cells))).tocsr()
    from_exit = np.linalg.norm(places - [*links.floor.exits, links.floor.outline[0]][0], axis=1)
    route: list[int] = []
    while len(unvisited := np.setdiff1d(np.arange(len(cells)), route)):
        order, came_from = depth_first_order(steps, unvisited[from_exit[unvisited].argmin()], False)
        route.append(order[0])
        for cell in order[1:]:
            while route[-1] != came_from[cell]:
                route.append(came_from[route[-1]])
            route.append(cell)
    return np.asarray(cells[route])
