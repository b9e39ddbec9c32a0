"""Choosing the places whose links best tell a person from nobody, and one place from another.

The evidence for such a decision is a sum with a term for each pair of nodes. The search lowers the
mean of 1 / (1 + evidence) over decisions, which weighs the weakest most, by exchanging one node at
a time (Fedorov, Theory of Optimal Experiments, 1972), from several starts.
"""

import numpy as np
from scipy.spatial.distance import cdist

from radioshadow.arrays import Floats, Ints
from radioshadow.model import coverage
from radioshadow.model.links import LinkModel
from radioshadow.planning.places import Choices

MOST_CELLS = 1000
RIVALS = 4
"""Other places that each cell must be told from."""
RIVAL_METRES = 0.75, 2.0
THROUGH_A_WALL = 0.75
"""What a link is worth for each wall in its way, which leaves less direct path to shadow."""
OUTER_WALLS = 4
"""So many walls are counted for a link that passes outside the outline."""
STARTS = 12


class Search:
    def __init__(self, choices: Choices, seed: int = 0) -> None:
        self._kept, self._seed = choices.kept, seed
        rng, links = np.random.default_rng(seed), coverage.planned_links(choices.site)
        floor = np.flatnonzero(links.on_floor)
        inward = links.floor.distance_to_edge(links.places[floor])
        cells = rng.permutation(floor[inward >= min(choices.margin, inward.max() / 2)])[:MOST_CELLS]
        apart = cdist(links.places[cells], links.places[floor])
        luck = rng.random(apart.shape) + ((apart < RIVAL_METRES[0]) | (apart > RIVAL_METRES[1]))
        rivals = floor[luck.argsort(axis=1)[:, :RIVALS]]

        mean = links.mean[links.usual_space, 0]
        variance = links.variance[links.usual_space, 0] + links.quiet[0, :, None]
        confusions = [
            _bhattacharyya(mean[:, cells], variance[:, cells], mean[:, rival], variance[:, rival])
            for rival in rivals.T
        ]
        presence = coverage.leads(links)[:, cells] / links.parameters.ruled_out
        terms = np.hstack([presence, *confusions]).clip(min=0)
        terms *= (THROUGH_A_WALL ** _walls_crossed(links))[:, None]
        self._terms = np.vstack([terms, np.zeros_like(terms[:1])])
        """`[pair, decision]`, and a row of zeros for a node with itself."""
        self._pair = np.where(np.eye(len(links.nodes), dtype=bool), -1, links.pairs.index)
        shares = [1] + [1 / RIVALS] * len(confusions)
        self._weights = np.repeat(shares, len(cells)).astype(np.float32)

    def best(self, boards: int) -> Ints:
        """The indices of the places to take, the kept ones among them."""
        rng, kept = np.random.default_rng([self._seed, boards]), np.arange(self._kept)
        others = np.arange(self._kept, len(self._pair))
        starts = (rng.permutation(others)[: boards - self._kept] for _ in range(STARTS))
        found = (self._improved(np.append(kept, start)) for start in starts)
        return np.sort(min(found, key=lambda result: result[0])[1])

    def _improved(self, chosen: Ints) -> tuple[float, Ints]:
        """Exchange nodes until no single exchange helps. Also returns the cost reached."""
        # `[place, decision]`: what a node there has in its links to the chosen.
        added = np.zeros((len(self._pair), len(self._weights)), np.float32)
        for node in chosen:
            added += self._terms[self._pair[node]]
        total = added[chosen].sum(axis=0) / 2
        slots, unchanged, turn = len(chosen) - self._kept, 0, 0
        while unchanged < slots:
            slot = self._kept + turn % slots
            old = chosen[slot]
            total -= added[old]
            added -= self._terms[self._pair[old]]
            costs = self._cost(total + added)
            costs[np.delete(chosen, slot)] = np.inf
            new = chosen[slot] = costs.argmin() if costs.min() < costs[old] * (1 - 1e-4) else old
            total += added[new]
            added += self._terms[self._pair[new]]
            unchanged, turn = unchanged + 1 if new == old else 0, turn + 1
        return float(self._cost(total)), chosen

    def _cost(self, evidence: Floats) -> Floats:
        return np.asarray((1 / (1 + evidence)) @ self._weights)


def _walls_crossed(links: LinkModel) -> Ints:
    one, other = links.nodes[links.pairs.ends]
    along = np.linspace(one, other, 9)
    # Sockets may be a little outside the outline, and their links are no worse for it.
    outside = ~links.floor.contains(along[2:-2], 0.3).all(axis=0)
    return np.asarray(links.floor.walls_between(one, other) + OUTER_WALLS * outside)


def _bhattacharyya(mean: Floats, variance: Floats, other_mean: Floats, other: Floats) -> Floats:
    """The distance between two normal distributions."""
    both = variance + other
    return np.asarray(
        (mean - other_mean) ** 2 / both / 4 + np.log(both**2 / (4 * variance * other)) / 4
    )
