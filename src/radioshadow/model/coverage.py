"""Which floor is watched: where the empty area's readings are enough to rule a person out."""

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.data.frames import without_self_links
from radioshadow.data.grid import Grid
from radioshadow.data.site import Site
from radioshadow.model.background import Background
from radioshadow.model.fingerprints import no_fingerprints
from radioshadow.model.links import COMMON_NOISE, LinkModel
from radioshadow.model.parameters import Parameters

TYPICAL_NOISE_DB = 0.7
BATCH = 64  # pairs


def leads(links: LinkModel) -> Floats:
    """What each pair is expected to say against a person in each cell, `[pair, cell]` in nats.

    That is the log-likelihood ratio of nobody over a person, averaged over the empty area's noise.
    """
    mean, variance = (table[links.usual_space, ..., :-1] for table in (links.mean, links.variance))
    quiet = COMMON_NOISE * links.quiet[..., None]
    heard = links.pairs.average(links.usable.astype(np.float32))[..., None] > 0
    weights = heard * np.float32(len(quiet) ** -0.5 / links.temperature())
    table = np.empty(mean.shape[1:], np.float32)
    for start in range(0, len(table), BATCH):
        some = np.s_[:, start : start + BATCH]
        total = quiet[some] + variance[some]
        misfit = (quiet[some] + mean[some] ** 2) / total
        each = 0.5 * np.log(total / quiet[some]) + 2.5 * np.log((4 + misfit) / 5)
        table[start : start + BATCH] = (each * weights[some]).sum(axis=0)
    return table


def watched(links: LinkModel, table: Floats | None = None) -> Mask:
    """The cells in which a healthy mesh would rule a person out. `table` is its `leads`."""
    table = leads(links) if table is None else table
    return np.asarray((table.sum(axis=0) > links.parameters.ruled_out) & links.on_floor)


def planned_links(site: Site) -> LinkModel:
    """The link model of a mesh that has not been measured: one channel, with typical noise."""
    nodes = len(site.nodes)
    level = without_self_links(np.full((1, nodes, nodes), -60, np.float32))
    background = Background(level, np.full_like(level, TYPICAL_NOISE_DB))
    return LinkModel(site, background, no_fingerprints(level.shape), Parameters())


def watched_floor(site: Site) -> tuple[Grid, Mask, Mask]:
    """A grid, and which of its cells `[y, x]` are floor and would be watched, uncalibrated."""
    links = planned_links(site)
    shape = links.grid.shape
    return links.grid, links.on_floor.reshape(shape), watched(links).reshape(shape)
