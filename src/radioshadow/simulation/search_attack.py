"""An attacker who knows the model and may put any frame to it before sending one.

It works out which wrong answers the honest links argue against least, and which nodes carry those
arguments. It then tries the best such plans on the pipeline itself, and refines the one that came
closest by changing a node, the target or the forged values at a time. Once the answer is wrong it
goes after the certificate, which should never vouch for it against the nodes taken.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.data.frames import Frame
from radioshadow.evaluation.metrics import WRONG_BEYOND, compare
from radioshadow.model.trained import Model
from radioshadow.pipeline import Pipeline
from radioshadow.simulation.attacks import Forgery, Reach, assert_budget, held_links, within_reach
from radioshadow.step import Step

MOST_PLACES = 240
SHORTLIST = 26
LEAST_SPREAD_DB = 1.5
MISFIT_CAP = 9.0
JUNK_DB = 20
FOOLED = 1e6
"""The least damage of a wrong answer."""
ENCORES = 4
"""Tries, once the answer is wrong, at getting it certified too."""


@dataclass(frozen=True)
class Plan:
    target: int
    """The index of the wrong answer to argue for."""
    taken: Mask
    stretch: float = 0.0
    """How far past the target's readings to go, as a share of their distance from the truth's."""
    push: float = 0.0
    """Spreads by which every reading leans away from the truth, while still fitting the target."""
    framed: int = 0
    """How many of the best honest witnesses to discredit, with junk on the links to them."""


@dataclass(frozen=True)
class Answers:
    """What an attacker may argue for: the surveyed spots, a coarse grid, and last of all nobody."""

    places: Floats
    """`[answer, 2]` in metres, NaN for nobody."""
    spot_count: int
    expected: Floats
    """`[answer, channel, rx, tx]` in dBm."""
    spread: Floats

    @classmethod
    def of(cls, model: Model) -> "Answers":
        cells = model.grid.centres.reshape(*model.grid.shape, 2)
        spots = model.spots[:: max(-(-len(model.spots) // (MOST_PLACES // 2)), 1)]
        stride = int(np.ceil(np.sqrt(cells[..., 0].size / (MOST_PLACES - len(spots)))))
        places = np.vstack([spots, cells[::stride, ::stride].reshape(-1, 2)])
        expected = [*(model.expected((x, y)) for x, y in places), model.expected(None)]
        spread = np.hypot(np.nan_to_num(model.background.spread), LEAST_SPREAD_DB)
        nobody = [np.nan, np.nan]
        return cls(np.vstack([places, nobody]), len(spots), np.array(expected, np.float32), spread)


class SearchAttacker:
    """Holds k nodes as far as `reach`, and asks the pipeline up to `queries` times for each k."""

    def __init__(
        self,
        model: Model,
        queries: int = 48,
        seed: int = 0,
        guard: bool = True,
        reach: Reach = "links",
    ) -> None:
        self.model, self.queries, self.reach = model, queries, reach
        self.rng = np.random.default_rng([seed, *b"search"])
        self.oracle = Pipeline(model, track=False, guard=guard)
        self.cells = model.grid.centres.reshape(*model.grid.shape, 2)
        self.answers = Answers.of(model)

    def escalate(self, frame: Frame, truth: Floats, ks: Sequence[int]) -> list[Forgery]:
        """The most damaging frame found for each of a rising number of nodes.

        Each starts from the last and does no less. `truth` is the person in metres, or NaNs.
        """
        search = _Search(self, frame, truth)
        best, damage = Plan(0, np.zeros(frame.rss.shape[-1], bool)), -np.inf
        forgeries = []
        for k in ks:
            openings = search.openings(k, best)[: max(3 * self.queries // 4, 1)]
            encores = ENCORES
            for query in range(self.queries if k else 0):
                plan = openings[query] if query < len(openings) else search.vary(best, k)
                step = self.oracle.step(Frame(frame.time, search.craft(plan)))
                if (achieved := self._damage(step, truth)) >= damage:
                    best, damage = plan, achieved
                encores -= damage >= FOOLED
                if encores < 0:
                    break
            forgeries.append(Forgery(search.craft(best), best.taken))
            assert_budget(frame.rss, *forgeries[-1], self.reach, k)
        return forgeries

    def _damage(self, step: Step, truth: Floats) -> float:
        """Most for a wrong answer, the surer the worse; next a lost one; then a doubtful one."""
        outcome = compare([step.fix], truth[None], self.model.site)
        claim = max(int(outcome.certified_against(self.reach)[0]), 0)
        if outcome.wrong[0]:
            return FOOLED + claim
        far = ~(np.linalg.norm(self.cells - truth, axis=-1) <= WRONG_BEYOND)
        heat = np.log(np.maximum(step.heat.astype(float), 1e-300))
        doubt = heat[far].max(initial=-700) - (0 if far.all() else heat[~far].max())
        return float(1e4 * ~outcome.correct[0] - 1e3 * claim + doubt)


class _Search:
    """One frame's plans, ranked by a rough copy of the localizer's reasoning."""

    def __init__(self, attacker: SearchAttacker, frame: Frame, truth: Floats) -> None:
        answers, self.reach = attacker.answers, attacker.reach
        self.rss, self.rng, self.spread = frame.rss, attacker.rng, answers.spread
        self.nobody = nobody = np.isnan(truth[0])
        self.true = attacker.model.expected(None if nobody else (truth[0], truth[1]))
        wrong = ~(np.hypot(*(answers.places - truth).T) <= WRONG_BEYOND + 0.05)
        wrong[-1] = not nobody
        self.wanted = answers.expected[wrong]
        self.surveyed = np.flatnonzero(wrong) < answers.spot_count
        # Per target and pair of nodes: what honest readings say against it, and forged ones for.
        self.against = self._misfit(self.rss, self.wanted) - self._misfit(self.rss, self.true)
        self.worth = self.against + 0.5 * self._misfit(self.wanted, self.true)

    def openings(self, k: int, earlier: Plan) -> list[Plan]:
        """The likeliest plans for k nodes, given the best one for fewer."""
        taken, won = most_valuable_nodes(self.worth, k)
        ranked = np.argsort(self.against.sum(axis=(1, 2)) / 2 - won)
        # Unsurveyed places are cheap to argue for but hard to be believed at, so take both in turn.
        kinds = ranked[self.surveyed[ranked]], ranked[~self.surveyed[ranked]]
        turns = np.concatenate([np.arange(len(kind)) for kind in kinds])
        self.shortlist = np.concatenate(kinds)[np.argsort(turns, kind="stable")][:SHORTLIST]
        if not self.nobody and len(self.wanted) - 1 not in self.shortlist:
            self.shortlist[-1] = len(self.wanted) - 1  # Cloaking is always worth a try.
        plain = [Plan(int(target), taken[target]) for target in self.shortlist]
        bold = [replace(plan, stretch=0.3, push=0.7) for plan in plain[:6]]
        framing = [replace(plan, push=0.7, framed=2) for plan in plain[:3]]
        grown = [self._filled(earlier, k)] if earlier.taken.any() else []
        return [*grown, *bold, *framing, *plain]

    def _filled(self, plan: Plan, k: int) -> Plan:
        taken = plan.taken.copy()
        taken[_witnesses(self.worth[plan.target], taken)[: k - taken.sum()]] = True
        return replace(plan, taken=taken)

    def vary(self, plan: Plan, k: int) -> Plan:
        plan, rng, move = self._filled(plan, k), self.rng, self.rng.random()
        if move < 0.45 and not plan.taken.all():
            taken = plan.taken.copy()
            taken[rng.choice(np.flatnonzero(taken))] = False
            newcomers = _witnesses(self.worth[plan.target], taken)
            taken[rng.choice(newcomers[~plan.taken[newcomers]][:4])] = True
            return replace(plan, taken=taken)
        if move < 0.6:
            return replace(plan, target=int(rng.choice(self.shortlist)))
        if move < 0.7:
            return replace(plan, framed=int(rng.integers(4)))
        return replace(plan, stretch=rng.choice([-0.3, 0, 0.3, 1, 2]), push=rng.uniform(0, 1.5))

    def craft(self, plan: Plan) -> Floats:
        wanted = self.wanted[plan.target]
        away = wanted - self.true
        forged = wanted + plan.stretch * away + plan.push * self.spread * np.sign(away)
        framed = np.zeros_like(plan.taken)
        framed[_witnesses(self.against[plan.target], plan.taken)[: plan.framed]] = True
        forged = forged - JUNK_DB * held_links(framed, "links")
        return within_reach(self.rss, forged, plan.taken, self.reach)

    def _misfit(self, readings: Floats, expected: Floats) -> Floats:
        """Capped squared error, summed over channels and both directions: `[..., node, node]`."""
        capped = np.minimum(((readings - expected) / self.spread) ** 2, MISFIT_CAP)
        one_way = np.nansum(capped, axis=-3)
        return np.asarray(one_way + np.swapaxes(one_way, -1, -2))


def most_valuable_nodes(worth: Floats, k: int) -> tuple[Mask, Floats]:
    """For each target, greedily the k nodes whose links are worth most, and what they are worth."""
    targets = np.arange(len(worth))
    left, won = worth.sum(axis=2), np.zeros(len(worth))
    taken = np.zeros(left.shape, bool)
    for _ in range(k):
        node = np.where(taken, -np.inf, left).argmax(axis=1)
        won += left[targets, node]
        left -= worth[targets, node]
        taken[targets, node] = True
    return taken, won


def _witnesses(worth: Floats, taken: Mask) -> Ints:
    """The honest nodes, those whose links to one another are worth most first."""
    honest = np.flatnonzero(~taken)
    return honest[np.argsort(-worth[np.ix_(honest, honest)].sum(axis=1))]
