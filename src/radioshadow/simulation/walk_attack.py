"""An attacker who keeps one set of nodes for a whole walk, against the tracking pipeline.

It chooses the nodes that leave the honest links least able to refute a wrong answer. They then
show a ghost: someone who moves as a person could, along the wrong places that the honest links
argue against least, or nobody at all. How boldly and how often to lie is found by running plans
through the pipeline itself, since a bold lie gets its nodes named and a timid one is outvoted.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.data.frames import Recording
from radioshadow.evaluation.metrics import WRONG_BEYOND
from radioshadow.model.trained import Model
from radioshadow.simulation.attacks import Reach, held_links, within_reach
from radioshadow.simulation.search_attack import Answers, most_valuable_nodes

CLIP_DB = 8.0
"""Larger changes count as this much when wrong answers are ranked."""
MARGIN = 0.3
"""Metres beyond being wrong at which the ghost keeps, as a tracker falls between two stories."""
STRETCHES = 6
RANKING_FRAMES = 120
SWAPS = 150
SETS_KEPT = 4
STEP_COST, JUMP_COST = 4.0, 25.0
"""In units of misfit: for each square metre of a step, and at most, or for coming and going."""
LULL_FRAMES = 15
CHOICES: dict[str, tuple[Any, ...]] = {
    "cloak": (False, True),
    "stretch": (0.0, 0.5, 1.5),
    "limit_db": (2.0, 3.0, 5.0, np.inf),
    "share": (0.15, 0.4, 1.0),
    "phantom": (False, True),
    "power_db": (0.0, 2.0, 5.0),
}


@dataclass(frozen=True)
class WalkPlan:
    nodes: tuple[int, ...]
    cloak: bool = False
    """Show the empty area, and not a ghost."""
    stretch: float = 0.0
    """How far past the ghost's readings to go, as a share of their distance from the truth."""
    limit_db: float = np.inf
    """The largest lie on any link."""
    share: float = 1.0
    """Of the frames with a person, those to lie in: where the honest links are weakest."""
    phantom: bool = False
    """Whether to lie while nobody is there too."""
    power_db: float = 0.0
    """The spread of each node's transmit power from frame to frame."""


OPENINGS: tuple[Callable[[tuple[int, ...]], WalkPlan], ...] = (
    WalkPlan,
    lambda nodes: WalkPlan(nodes, stretch=0.5, phantom=True),
    lambda nodes: WalkPlan(nodes, stretch=1.5, limit_db=3.0),
    lambda nodes: WalkPlan(nodes, stretch=0.5, share=0.4),
    lambda nodes: WalkPlan(nodes, cloak=True),
)


class WalkAttacker:
    """`truth` is the person in each frame, `[frame, 2]` in metres, NaN for nobody."""

    def __init__(
        self, model: Model, walk: Recording, truth: Floats, reach: Reach, seed: int = 0
    ) -> None:
        self.walk, self.reach, self.size = walk, reach, walk.rss.shape[-1]
        self.seed, self.rng = seed, np.random.default_rng([seed, *b"walk"])
        self.answers = answers = Answers.of(model)
        self.noise = np.nan_to_num(model.background.spread)
        self.present = np.isfinite(truth[:, 0])

        distance = np.linalg.norm(truth[:, None] - answers.places, axis=-1)
        self.right = distance <= WRONG_BEYOND
        self.right[:, -1] = ~self.present
        self.wrong = ~self.right & ~(distance <= WRONG_BEYOND + MARGIN)
        self.change, self.shadows = (
            ((rss - answers.expected[-1]).clip(-CLIP_DB, CLIP_DB) / answers.spread)
            for rss in (walk.rss, answers.expected)
        )
        gaps = np.square(answers.places[:, None] - answers.places).sum(axis=-1)
        self.moves = np.fmin(STEP_COST * gaps, JUMP_COST).astype(np.float32)
        self.moves[-1, -1] = 0

    def choose_nodes(self, k: int) -> list[tuple[int, ...]]:
        """A few sets of k nodes, best first: greedy ones for parts of the walk, then swaps."""
        rows = np.flatnonzero(self.present)
        rows = rows[:: -(-len(rows) // RANKING_FRAMES)]
        seen = np.nansum(np.square(self.change[rows]), axis=1)
        parts = [seen, *np.array_split(seen, STRETCHES)]
        worth = np.stack([(part + part.mT).sum(axis=0) for part in parts])
        greedy = (tuple(np.flatnonzero(row).tolist()) for row in most_valuable_nodes(worth, k)[0])

        def resistance(nodes: tuple[int, ...]) -> float:
            return float(np.log1p(self._leads(self._misfit(nodes, rows), rows).clip(0)).mean())

        tried = {nodes: resistance(nodes) for nodes in greedy}
        for _ in range(SWAPS):
            if (nodes := self._swapped(min(tried, key=tried.__getitem__))) not in tried:
                tried[nodes] = resistance(nodes)
        return sorted(tried, key=tried.__getitem__)[:SETS_KEPT]

    def search(
        self, sets: list[tuple[int, ...]], queries: int, damage: Callable[[WalkPlan], float]
    ) -> None:
        """Put so many plans to `damage`: the openings, and then variations on the best so far."""
        tried: dict[WalkPlan, float] = {}

        def plans() -> Iterator[WalkPlan]:
            yield from (opening(sets[0]) for opening in OPENINGS)
            yield from (replace(max(tried, key=tried.__getitem__), nodes=nodes) for nodes in sets)
            for _ in range(10 * queries):
                yield self._varied(max(tried, key=tried.__getitem__))

        for plan in islice((plan for plan in plans() if plan not in tried), queries):
            tried[plan] = damage(plan)

    def forge(self, plan: WalkPlan) -> tuple[Recording, Mask]:
        """The walk as the server would get it, and who lied, `[frame, node]`."""
        rss, taken = self.walk.rss, self._mask(plan.nodes)
        rng, rows = np.random.default_rng(self.seed), np.arange(len(rss))
        misfit = self._misfit(plan.nodes, rows)
        ghost = self._cheapest_path(np.where(self.wrong, misfit, np.inf))
        if plan.cloak:
            ghost[self.present] = -1
        shown = self.answers.expected[ghost] + self.noise * rng.standard_normal(rss.shape)
        lie = ((1 + plan.stretch) * (shown - rss)).clip(-plan.limit_db, plan.limit_db)
        power = taken * np.rint(rng.normal(0, plan.power_db, (len(rss), 1, 1, self.size)))
        wanted = rss + np.nan_to_num(lie) + power + power.mT

        leads = uniform_filter1d(self._leads(misfit, rows).clip(0, JUMP_COST * 10), LULL_FRAMES)
        weak = leads <= np.quantile(leads[self.present], plan.share)
        lying = np.where(self.present, weak, plan.phantom)
        forged = rss.copy()
        for row in np.flatnonzero(lying):
            forged[row] = within_reach(rss[row], wanted[row], taken, self.reach)
        return replace(self.walk, rss=forged), lying[:, None] & taken

    def _misfit(self, nodes: tuple[int, ...], rows: Ints) -> Floats:
        """Half the honest links' squared error under each answer, less the least of the frame."""
        honest = ~held_links(self._mask(nodes), self.reach) & np.isfinite(self.shadows[-1])
        change, shadows = self.change[rows][:, honest], self.shadows[:, honest]
        misfit = np.isfinite(change) @ np.square(shadows).T / 2 - np.nan_to_num(change) @ shadows.T
        return np.asarray(misfit - misfit.min(axis=1, keepdims=True))

    def _leads(self, misfit: Floats, rows: Ints) -> Floats:
        """By how much the honest links prefer a right answer to the best wrong one."""
        ceiling = misfit.max()
        wrong = misfit.min(axis=1, where=self.wrong[rows], initial=ceiling)
        return np.asarray(wrong - misfit.min(axis=1, where=self.right[rows], initial=ceiling))

    def _cheapest_path(self, costs: Floats) -> Ints:
        """Viterbi's algorithm over the answers."""
        total, before = np.zeros(costs.shape[1], np.float32), np.empty(costs.shape, int)
        for row, cost in enumerate(costs):
            options = total + self.moves
            before[row] = options.argmin(axis=1)
            total = options[np.arange(len(total)), before[row]] + cost
        path = np.full(len(costs), total.argmin())
        for row in range(len(costs) - 1, 0, -1):
            path[row - 1] = before[row, path[row]]
        return path

    def _varied(self, plan: WalkPlan) -> WalkPlan:
        if self.rng.random() < 0.3:
            return replace(plan, nodes=self._swapped(plan.nodes))
        name = list(CHOICES)[self.rng.integers(len(CHOICES))]
        choice = CHOICES[name][self.rng.integers(len(CHOICES[name]))]
        return replace(plan, **{name: choice})

    def _swapped(self, nodes: tuple[int, ...]) -> tuple[int, ...]:
        newcomer = self.rng.choice(np.flatnonzero(~self._mask(nodes)))
        return tuple(sorted([*self.rng.permutation(nodes)[1:].tolist(), int(newcomer)]))

    def _mask(self, nodes: tuple[int, ...]) -> Mask:
        return np.isin(np.arange(self.size), nodes)
