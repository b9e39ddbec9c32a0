"""Whether signal strengths fit the positions that the site gives its nodes.

A link's strength is modelled as a gain for each of its two nodes, less a multiple of the log of
its length. A node is misplaced if the mesh fits far better with it somewhere else.
"""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.data.site import Site

LEAST_NODES = 6
LEAST_MOVE = 0.3
"""As a share of the site's side. Multipath hides smaller errors."""
NEAREST = 0.1
"""As a share of the side. Closer links count as this long, or any one strong link would be
explained by moving a node next to another."""
SWAP_EVIDENCE = 4.5
MOVE_EVIDENCE = 7.0
"""Twice the log likelihood ratio needed, per unit of log(nodes): more nodes, more flukes."""
GAIN_PRIOR = 5.0
"""Links' worth of belief that gains are alike. Without it, a gain would explain any distance."""
AMONG_WALLS = 0.7
"""The weight of evidence in a site with walls, which weaken whole groups of links together."""
LEAST_EXPLAINED = 0.1
MOST_FINDINGS = 6


@dataclass(frozen=True)
class Misplaced:
    node: int
    fits: tuple[float, float]
    """Where it fits better, in metres."""
    swapped_with: int | None = None


def misplaced_nodes(strength: Floats, site: Site) -> list[Misplaced] | None:
    """The likeliest mistakes, given symmetric `[node, node]` dBm; None if there is no telling."""
    strength = np.where(site.enabled & site.enabled[:, None], strength, np.nan)
    if np.isfinite(strength).any(1).sum() < LEAST_NODES:
        return None
    fit = _Fit(strength, site.positions, AMONG_WALLS if site.walls else 1.0)
    if fit.freedom < LEAST_NODES:
        return None
    found: list[Misplaced] = []
    while len(found) < MOST_FINDINGS and (mistake := fit.likeliest_mistake()):
        found.append(mistake)
        fit.correct(mistake)
    return found if found or fit.explained() >= LEAST_EXPLAINED else None


def swap_evidence(strength: Floats, positions: Floats) -> Floats:
    """Twice the log likelihood ratio `[node, node]` in favour of exchanging two nodes' places."""
    fit, evidence = _Fit(strength, positions), np.zeros(strength.shape)
    if fit.freedom >= LEAST_NODES:
        for node in fit.alive.tolist():
            evidence[node, fit.alive] = fit.evidence(fit.misfit_of_swaps(node))
    return evidence


class _Fit:
    """Least squares with the nodes' gains projected out, so that each trial costs one row."""

    def __init__(self, strength: Floats, positions: Floats, weight: float = 1.0) -> None:
        self._weight = weight
        self._heard = np.isfinite(strength).astype(float)
        self.alive = np.flatnonzero(self._heard.any(1))
        alike = GAIN_PRIOR * (np.eye(len(strength)) - 1 / len(strength))
        self._to_gains = np.linalg.pinv(np.diag(self._heard.sum(1)) + self._heard + alike)
        strength = np.nan_to_num(strength).astype(float)
        gains = self._to_gains @ strength.sum(1)
        self._excess = (strength - gains - gains[:, None]) * self._heard
        self._total = float((self._excess * strength).sum() / 2)
        self.freedom = self._heard.sum() / 2 - len(self.alive) - 1
        self._positions = positions.astype(float)
        # The side is taken between quantiles, since one mistyped coordinate may be far away.
        low, high = np.quantile(positions, [0.12, 0.88], axis=0)
        self._side = float((high - low).max()) or 1.0
        xs, ys = np.linspace(low - 0.1 * self._side, high + 0.1 * self._side, 13).T
        self._places = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2)

    def explained(self) -> float:
        """The share of the links' variance that their lengths account for."""
        return 1 - float(self._misfit([])) / (self._total or 1.0)

    def correct(self, mistake: Misplaced) -> None:
        if mistake.swapped_with is not None:
            self._positions[mistake.swapped_with] = self._positions[mistake.node]
        self._positions[mistake.node] = mistake.fits

    def evidence(self, misfit: Floats) -> Floats:
        return np.asarray(self._weight * self.freedom * np.log(self._misfit([]) / misfit))

    def misfit_of_swaps(self, node: int) -> Floats:
        """With the node exchanged for each live one in turn."""
        alive = self.alive
        nodes, heres = np.full(len(alive), node), np.tile(self._positions[node], (len(alive), 1))
        return self._misfit([(nodes, self._positions[alive], alive), (alive, heres, nodes)])

    def likeliest_mistake(self) -> Misplaced | None:
        alive, best, most = self.alive, None, 0.0
        for node in alive.tolist():
            here = self._positions[node]
            moved = self._misfit([(np.full(len(self._places), node), self._places, None)])
            for misfit, places, partners, needed in (
                (moved, self._places, None, MOVE_EVIDENCE),
                (self.misfit_of_swaps(node), self._positions[alive], alive, SWAP_EVIDENCE),
            ):
                evidence = self.evidence(misfit) - needed * np.log(len(alive))
                evidence[np.hypot(*(places - here).T) < LEAST_MOVE * self._side] = 0
                if evidence[index := int(evidence.argmax())] > most:
                    x, y = places[index].tolist()
                    partner = None if partners is None else int(partners[index])
                    best, most = Misplaced(node, (x, y), partner), float(evidence[index])
        return best

    def _misfit(self, moves: list[tuple[Ints, Floats, Ints | None]]) -> Floats:
        """The squared error left in each trial. A move gives, for each trial, a node, its new
        place, and the node to which its link stays as long as it was."""
        closeness = self._closeness(self._positions) * self._heard
        square, cross = (closeness**2).sum() / 2, (closeness * self._excess).sum() / 2
        sums = closeness.sum(1)
        for nodes, places, partners in moves:
            trials = np.arange(len(nodes))
            change = self._closeness(places) * self._heard[nodes] - closeness[nodes]
            if partners is not None:
                change[trials, partners] = 0
            square = square + (change * (change + 2 * closeness[nodes])).sum(1)
            cross = cross + (change * self._excess[nodes]).sum(1)
            sums = sums + change
            sums[trials, nodes] += change.sum(1)
        square = square - ((sums @ self._to_gains) * sums).sum(-1)
        left = self._total - np.maximum(cross, 0) ** 2 / np.maximum(square, 1e-9)
        misfit: Floats = np.maximum(left, self.freedom)  # no model is better than 1 dB a link
        return misfit

    def _closeness(self, places: Floats) -> Floats:
        offsets = places[:, None] - self._positions
        lengths = np.hypot(offsets[..., 0], offsets[..., 1])
        closeness: Floats = -np.log(np.maximum(lengths, NEAREST * self._side))
        return closeness
