"""What one frame says, judged alone: who is there, whom to believe, and how surely."""

from functools import cached_property

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.inference import certificate
from radioshadow.inference.peeling import JUNK
from radioshadow.inference.scoring import (
    NOISE_LADDER,
    Explanation,
    FrameScorer,
    Scan,
    Scene,
    noise_variances,
)
from radioshadow.inference.search import FAINTEST_SHADOW, Search
from radioshadow.inference.shifts import on_links
from radioshadow.model.links import LinkModel, flatten

NEAR = 0.75  # metres; a place further than this from the answer is a rival
WATCHED_LEAD = 6.0  # a healthy mesh watches a place if it would rule it out by this much
RULED_OUT_LEAD = 1.0
HIDING_LEAD, HIDING_SHARE = 5.0, 0.4
EMPTY_MARGIN = 3.0  # `empty` needs stronger evidence than `occupied`
RESTLESS_MARGIN = 8.0  # and stronger still while every link is unsettled
BLIND_SHARE = 0.05  # of the watched places may be in doubt while the area is called empty
MOST_STORYTELLERS = 0.25  # of the nodes may tell of a person while the area is called empty
OUTLIER_SIGMAS, SMALLEST_OUTLIER_DB = 4.5, 6.0
SMALLEST_SHADOW_DB = 4.0


class Judge:
    """Turns a background-eliminated frame into a `Verdict`."""

    def __init__(self, links: LinkModel) -> None:
        self.links = links
        self.noises = noise_variances(links)
        nodes = len(links.nodes)
        # A node of a small mesh has few links on which to show that it lies; more channels make
        # every link's term larger.
        price = min(6 + nodes / 4, 13) * len(links.calibrated) ** 0.5
        self.prices = np.outer([0.75, 1.0], np.full(nodes, price)).astype(np.float32)
        quiet = np.where(links.calibrated, np.float32(0), np.float32(np.nan))
        scorer = FrameScorer(links, self.noises, quiet, links.quiet_variance, self.prices)
        healthy = scorer.scan(Scene((), links.spaces[0], 0), noise=0)
        self.healthy_leads: Floats = -healthy.gains(np.ones(nodes * nodes, bool))
        self.watched: Mask = self.healthy_leads > WATCHED_LEAD
        self.crossed = links.crossed(links.calibrated) & ~links.beside_node

    def examine(
        self, change: Floats, unrest: Floats, price_factors: Floats | float = 1.0
    ) -> "Verdict":
        """`unrest` adds to each link's variance; `price_factors` scale each node's price."""
        prices = (self.prices * price_factors).astype(np.float32)
        quiet = self.links.quiet_variance + np.reshape(unrest, (-1, self.links.calibrated.shape[1]))
        return Verdict(self, FrameScorer(self.links, self.noises, flatten(change), quiet, prices))


class Verdict:
    def __init__(self, judge: Judge, scorer: FrameScorer) -> None:
        self._judge, self.scorer, self.links = judge, scorer, judge.links
        self._search = Search(scorer)
        self.outcome = outcome = self._search.run()
        self.presence = float(outcome.occupied.score - outcome.empty.score)
        """Above zero, the frame is better explained with somebody there."""
        self.best = outcome.occupied if self.presence > 0 else outcome.empty
        shape = (len(scorer.change), len(self.links.nodes), len(self.links.nodes))
        residual, variance = scorer.expect(self.best.scene)
        residual = np.where(scorer.present, residual, np.float32(np.nan))
        self.residual: Floats = residual.reshape(shape)
        """What the best scene leaves unexplained `[channel, rx, tx]`, in dB."""
        self._variance = (variance + scorer.noises[self.best.noise]).reshape(shape)

    @property
    def noise_db(self) -> float:
        return NOISE_LADDER[self.best.noise][0]

    @property
    def copied(self) -> list[Explanation]:
        return self._search.copied

    @cached_property
    def shadow(self) -> float:
        """How plainly the best scene's people weaken the links that they stand in."""
        return max(self.scorer.shadow(self.best, place) for place in self.best.scene.places)

    @property
    def flimsy(self) -> bool:
        """Whether the best scene's people cast no shadow, or may be one more liar's work."""
        unsurveyed = min(self.best.scene.places) >= self.links.spot_count > 0
        contested = unsurveyed and self.outcome.empty.liars > 0
        narrow = self.presence < self.scorer.prices.max()
        return bool(contested and narrow) or self.shadow < FAINTEST_SHADOW

    @property
    def restless(self) -> bool:
        """Whether the whole mesh is disturbed and a body nearly fits, as in a mesh's gaps."""
        return self.outcome.empty.noise > 0 and self.presence > -RESTLESS_MARGIN

    @property
    def shaded(self) -> bool:
        """Whether a body nearly fits, or a link has dropped both ways as under a hidden one."""
        place = self.outcome.occupied.scene.places[0]
        if self._judge.watched[place] and self.presence > -EMPTY_MARGIN:
            return True
        empty, scorer = self.outcome.empty, self.scorer
        nodes = len(empty.thrown)
        residual, variance = scorer.expect(empty.scene)
        residual = residual - on_links(scorer.shifts.own)
        deep = residual < -np.maximum(SMALLEST_SHADOW_DB, OUTLIER_SIGMAS * np.sqrt(variance))
        deep &= scorer.present & empty.not_junk
        dropped = (2 * deep.sum(axis=0) > len(deep)).reshape(nodes, nodes)
        return bool((dropped & dropped.T).any())

    @cached_property
    def unwatched(self) -> float:
        """The share of the floor whose links are all missing or thrown out."""
        usual = self._judge.crossed
        lost = usual & ~self.links.crossed(self.believed.reshape(len(self.believed), -1))
        return float(lost.sum() / max(usual.sum(), 1))

    @cached_property
    def falsified(self) -> Mask:
        """Readings far from the scene while their other direction fits it: radio is reciprocal."""
        squares = self.residual**2
        wild = squares > np.maximum(OUTLIER_SIGMAS**2 * self._variance, SMALLEST_OUTLIER_DB**2)
        falsified: Mask = wild & (9 * squares.swapaxes(1, 2) < squares)
        return falsified

    @cached_property
    def believed(self) -> Mask:
        nodes = len(self.links.nodes)
        believed: Mask = self.best.believed.reshape(nodes, nodes) & ~self.falsified
        return believed & self.scorer.present.reshape(believed.shape)

    @cached_property
    def covered(self) -> bool:
        """Whether the believed links rule out a person on nearly all the floor that is watched."""
        leads = self._leads[self._judge.watched]
        blind = np.count_nonzero(leads < RULED_OUT_LEAD / self.scorer.channel_weight)
        return bool(len(leads) and blind <= BLIND_SHARE * len(leads))

    def could_hide(self, place: int) -> bool:
        """Whether a place that a healthy mesh watches has lost most of the links that do so."""
        usual = self._judge.healthy_leads[place]
        enough = min(HIDING_LEAD / self.scorer.channel_weight, HIDING_SHARE * usual)
        return bool(usual > WATCHED_LEAD and self._leads[place] < enough)

    @property
    def clear(self) -> bool:
        """Whether the frame is enough to say that nobody is there."""
        empty = self.outcome.empty
        storytellers = np.count_nonzero(empty.thrown * (empty.lies != JUNK))
        few = storytellers <= MOST_STORYTELLERS * len(empty.thrown)
        return bool(self.presence <= 0 and few) and self.covered

    def tolerates(self, position: tuple[float, float] | None) -> int:
        """The certificate of "one person at `position`", or of "empty" for None."""
        places, outcome = self.best.scene.places, self.outcome
        if position is None:
            floor = self._judge.watched & ~self.links.beside_node
            if places or not floor.any():
                return 0
            return certificate.tolerance(self.best.fit, [], self._empty_scan, floor)
        distances = self.links.distances_from(position)
        if len(places) != 1 or distances[places[0]] > NEAR / 2:
            return 0
        nobody = self.best.scene.with_people()
        scan = self._search.scan(nobody, self.best.noise)
        empties = [scan.bands[-1], outcome.empty.fit]
        return certificate.tolerance(self.best.fit, empties, scan, distances > NEAR)

    @cached_property
    def _leads(self) -> Floats:
        """How much better than a person at each place nobody fits."""
        return -self._empty_scan.gains(self.outcome.empty.believed)

    @property
    def _empty_scan(self) -> Scan:
        empty = self.outcome.empty
        return self._search.scan(empty.scene, empty.noise)
