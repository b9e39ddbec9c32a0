"""Whether each node hangs where the site says, and how far the recording can tell.

Two things speak of a node's place: its links' strengths, which fall with length, and which of its
links a person at a known spot disturbs. Each gives a likelihood ratio for every exchange of two
nodes. An exchange is reported, ruled out, or left open; only with none left open is it a pass.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.averages import mean_of_present, median_of_present
from radioshadow.data.frames import Recording
from radioshadow.data.labels import Labels
from radioshadow.data.site import Site
from radioshadow.evaluation.diagnostics.checkup import link_strength, misplacements
from radioshadow.evaluation.diagnostics.placement import swap_evidence

DECISIVE = 4.0
"""Twice the log likelihood ratio at which an exchange is reported, or ruled out."""
WALL_DB = 4.0
"""What a usual inner wall takes from a link."""
WALLED_WEIGHT = 0.5
"""Real walls differ, and all links through one err together, so strengths say less there."""
CELL, MOST_CELLS = 0.5, 200
"""Frames are averaged over squares of floor this many metres wide."""
DEEPEST_DB = 8.0
SHADOW_DETOUR = 0.3
"""Metres of detour through the person over which a link's disturbance falls by 1/e."""
SHADOW_WEIGHT = 0.5
"""Neighbouring spots and links err together, so each counts for less than a whole observation."""
PAIRS_NAMED = 3
HOW_TO_TELL = "To tell which board is which, unplug one and see which is marked as not heard."


@dataclass(frozen=True)
class Places:
    state: Literal["fit", "wrong", "doubtful", "unchecked"]
    text: str


def check_places(recording: Recording, labels: Labels, site: Site) -> Places:
    nodes = site.positions
    strength = link_strength(recording) + WALL_DB * site.floor.walls_between(nodes[:, None], nodes)
    strengths = swap_evidence(strength, nodes) * (WALLED_WEIGHT if site.walls else 1)
    shadows = _shadow_evidence(recording, labels, nodes)
    first, second = np.nonzero(np.triu(np.outer(site.enabled, site.enabled), 1))
    evidence = (strengths + shadows)[first, second]
    pairs = [f"{site.ids[first[n]]} and {site.ids[second[n]]}" for n in np.argsort(-evidence)]
    mend = f"{HOW_TO_TELL} Correct any mistake under Nodes, or in the site file."
    if evidence.max() > DECISIVE and site.walls and not shadows.any():
        text = f"Nodes {pairs[0]} may be swapped, though walls can mislead; a survey tells better."
        return Places("doubtful", f"{text} {mend}")
    if evidence.max() > DECISIVE:
        text = f"Nodes {pairs[0]} seem swapped: each fits the other's place better."
        return Places("wrong", f"{text} {mend}")
    if astray := [it.text for it in misplacements(recording, site) if len(it.nodes) == 1]:
        return Places("wrong", f"{astray[0][0].upper()}{astray[0][1:]}. {mend}")
    if not (undecided := int((evidence > -DECISIVE).sum())):
        return Places("fit", "No two nodes are swapped, to judge by their readings.")
    named = "; ".join(pairs[: min(undecided, PAIRS_NAMED)])
    more = f", nor {undecided - PAIRS_NAMED} more pairs" if undecided > PAIRS_NAMED else ""
    survey = "" if shadows.any() else " A survey checks them better."
    return Places(
        "unchecked",
        f"The nodes' places could not be checked in full: the readings do not rule out a swap of "
        f"{named}{more}. {HOW_TO_TELL}{survey}",
    )


def _shadow_evidence(recording: Recording, labels: Labels, nodes: Floats) -> Floats:
    """From regressing the links' disturbance on how close the person was to each."""
    spots, disturbance = _disturbance(recording, labels)
    evidence = np.zeros((len(nodes), len(nodes)))
    heard = np.asarray(np.isfinite(disturbance).any(axis=0))
    # Links differ in how much they move at all, so only differences between spots count.
    seen = np.nan_to_num(disturbance - mean_of_present(disturbance, axis=0))
    if not (total := float((seen**2).sum())):
        return evidence
    reach = np.linalg.norm(spots[:, None] - nodes, axis=2)
    lengths = np.linalg.norm(nodes[:, None] - nodes, axis=2)
    shadow = np.exp((lengths - reach[:, :, None] - reach[:, None]) / SHADOW_DETOUR)
    shadow -= shadow.mean(axis=0)

    def after_swaps(link: Floats, place: Floats) -> tuple[float, Floats]:
        """The sum of `link * place` as stated, and with each two nodes' places exchanged."""
        fit = np.einsum("sak,sbk->ab", link, place, optimize=True)
        mutual = (link * place).sum(axis=0)  # the link between the two stays as it is
        own = np.diag(fit)
        return own.sum(), own.sum() + 2 * (fit + fit.T - own - own[:, None] + 2 * mutual)

    cross, crosses = after_swaps(seen, shadow)
    square, squares = after_swaps(heard[None] * 1.0, (shadow**2).sum(axis=0, keepdims=True))
    stated = total - max(cross, 0) ** 2 / max(square, 1e-9)
    swapped = total - np.maximum(crosses, 0) ** 2 / np.maximum(squares, 1e-9)
    observations = SHADOW_WEIGHT * (len(spots) - 1) * heard.sum() / 2
    return np.asarray(observations * np.log(stated / swapped))


def _disturbance(recording: Recording, labels: Labels) -> tuple[Floats, Floats]:
    """The places visited, and each link's mean distance `[place, rx, tx]` from its empty level."""
    labelled, positions = labels.at(recording.times)
    there = np.isfinite(positions[:, 0])
    empty = median_of_present(recording.rss[labelled & ~there], axis=0)
    cells, cell_of = np.unique(np.round(positions[there] / CELL), axis=0, return_inverse=True)
    chosen = range(0, len(cells), 1 + len(cells) // MOST_CELLS)
    spots, disturbance = np.zeros((len(chosen), 2)), np.zeros((len(chosen), *empty.shape[1:]))
    for index, cell in enumerate(chosen):
        frames = np.flatnonzero(there)[cell_of == cell]
        change = np.abs(recording.rss[frames] - empty).clip(max=DEEPEST_DB)
        change = change.reshape(-1, *empty.shape[1:])
        spots[index] = positions[frames].mean(axis=0)
        disturbance[index] = mean_of_present(np.vstack([change, change.swapaxes(1, 2)]), axis=0)
    return spots, disturbance
