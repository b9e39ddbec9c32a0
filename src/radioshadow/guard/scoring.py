"""Scoring one frame against scenes: who might be where.

Scores are log-likelihoods, summed over links. A link's term has a floor, so no single reading can
veto a scene, and a node whose links fit a lie better than the scene is thrown out at a price.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.guard import kernels
from radioshadow.guard.shifts import find_shifts, on_links
from radioshadow.links.model import LinkModel

JUNK_SPREAD_DB = 18.0
OUTLIER_COST = 3.5  # the most that one reading can score below junk
PLAUSIBLE_SPREAD_DB = 1.6  # a careful liar's readings look like those of some other place
PLAUSIBLE_OUTLIER_COST = 1.2
JUNK, PLAUSIBLE = 0, 1  # the lies that any frame is tested for; copies of rival scenes follow

# Noise on every link, as (dB, whether it grows in deep fades as the room's own changes do).
NOISE_LADDER = (
    (0.0, True), (0.6, True), (1.0, True), (1.5, True), (2.0, False), (2.2, True),
    (3.3, False), (3.3, True), (5.0, False), (5.0, True), (7.0, False), (10.0, False),
)  # fmt: skip


@dataclass(frozen=True)
class Scene:
    """People at `places` (none: the area is empty), in a kind of space, over a baseline."""

    places: tuple[int, ...]
    space: int
    baseline: int

    def with_people(self, *places: int) -> "Scene":
        return Scene(places, self.space, self.baseline)

    def without(self, place: int) -> "Scene":
        return self.with_people(*(other for other in self.places if other != place))


@dataclass(frozen=True)
class Explanation:
    """A scene, with the noise level and the lying nodes that make it fit a frame best."""

    scene: Scene
    noise: int
    score: float
    fit: Floats
    """Each link's term, believed or not."""
    thrown: Ints
    """For each node, `kernels.BELIEVED`, `REPORTS` or `LINKS`."""
    lies: Ints
    gains: Floats
    """How much better each node that was thrown out fits its lie than the scene."""

    @cached_property
    def believed(self) -> Mask:
        return links_left(self.thrown)

    @property
    def flawless(self) -> bool:
        return self.noise == 0 and not self.liars

    @cached_property
    def liars(self) -> int:
        return int(np.count_nonzero(self.thrown))


def links_left(thrown: Ints) -> Mask:
    left: Mask = (thrown == kernels.BELIEVED)[:, None] & (thrown != kernels.LINKS)
    return left.ravel()


@dataclass(frozen=True)
class Scan:
    """Each link's term with one more person at any place."""

    links: LinkModel
    space: int
    spots: Floats
    """`[baseline, spot, link]`."""
    bands: Floats
    """`[band, link]`; the last band is the scene without that person."""

    def spot_totals(self, believed: Mask) -> Floats:
        totals: Floats = self.spots @ believed.astype(np.float32)
        return totals

    def cell_gains(self, believed: Mask) -> Floats:
        """How much better than nobody a person in each cell fits the believed links."""
        gains = kernels.pair_gains(self.bands, believed, len(self.links.nodes))
        return kernels.cell_totals(gains, *self.links.reach(self.space))

    def gains(self, believed: Mask) -> Floats:
        """The same for every place."""
        cells = self.cell_gains(believed)
        if not self.links.spot_count:
            return cells
        nobody = self.bands[-1] @ believed.astype(np.float32)
        return np.concatenate([self.spot_totals(believed).max(axis=0) - nobody, cells])


def noise_variances(links: LinkModel) -> Floats:
    even = np.ones_like(links.restlessness)
    return np.array([db**2 * (links.restlessness if fades else even) for db, fades in NOISE_LADDER])


class FrameScorer:
    """Scores scenes against one frame's `change[channel, link]`, whose variance is `quiet`."""

    def __init__(
        self, links: LinkModel, noises: Floats, change: Floats, quiet: Floats, prices: Floats
    ) -> None:
        self.links, self.noises, self.quiet, self.prices = links, noises, quiet, prices
        self.present: Mask = np.isfinite(change)
        # Channels fade together in part, so C of them are worth about √C independent ones.
        self.channel_weight: float = len(change) ** -0.5
        self._weight = self.present * np.float32(self.channel_weight)
        self._zeros = np.zeros(noises.shape, np.float32)
        self.change: Floats = np.where(self.present, change, np.float32(0))
        self.shifts = find_shifts(self.change, self.present.astype(np.float32), len(links.nodes))
        if self.shifts.shared is not None:
            self.change -= self.shifts.shared * self.present

        junk = np.float32(-np.log(JUNK_SPREAD_DB)) - self.change**2 * (0.5 / JUNK_SPREAD_DB**2)
        self._floor = junk - OUTLIER_COST
        unshifted = self.change - links.baselines[-1] - on_links(self.shifts.own)
        plausible = kernels.link_fits(
            unshifted,
            quiet,
            self._weight,
            junk - PLAUSIBLE_OUTLIER_COST,
            self._zeros[:1],
            PLAUSIBLE_SPREAD_DB**2 * links.restlessness[None],
        )
        self.lies: Floats = np.array([(junk * self._weight).sum(axis=0), plausible[0]])

    def expect(self, scene: Scene) -> tuple[Floats, Floats]:
        """The residual from a scene's mean, and the scene's variance before noise."""
        residual = self.change - self.links.baselines[scene.baseline]
        variance = self.quiet
        for place in scene.places:
            added_mean, added_variance = self.links.effect(place, scene.space)
            residual -= added_mean
            variance = variance + added_variance
        return residual, variance

    def explain(self, scene: Scene) -> Explanation:
        fits = self._fits(*self.expect(scene), self._zeros, self.noises)
        noise, peeled = kernels.peel_at_best_noise(fits, self.lies, self.prices)
        score, thrown, lies, gains = peeled
        score -= sum(self.links.entry_prices.item(place) for place in scene.places)
        return Explanation(scene, noise, score, fits[noise], thrown, lies, gains)

    def fit(self, residual: Floats, variance: Floats) -> Floats:
        """Each link's term."""
        terms: Floats = self._fits(residual, variance, self._zeros[:1], self._zeros[:1])[0]
        return terms

    def shadow(self, explanation: Explanation, place: int) -> float:
        """How much better the person at `place` fits than a mere flutter of the same links."""
        scene = explanation.scene
        residual, _ = self.expect(scene.without(place))
        flutter = self.fit(residual, self.expect(scene)[1] + self.noises[explanation.noise])
        return float((explanation.fit - flutter) @ explanation.believed) * self.channel_weight

    def scan(self, scene: Scene, noise: int) -> Scan:
        """Try one more person everywhere."""
        links = self.links
        residual, variance = self.expect(scene)
        variance = variance + self.noises[noise]
        own = residual + links.baselines[scene.baseline]
        spots = [
            self._fits(own - baseline, variance, links.spot_mean, links.spot_variance)
            for baseline in links.baselines
        ]
        space = scene.space
        bands = self._fits(residual, variance, links.band_mean[space], links.band_variance[space])
        return Scan(links, space, np.array(spots), bands)

    def _fits(self, residual: Floats, variance: Floats, means: Floats, added: Floats) -> Floats:
        return kernels.link_fits(residual, variance, self._weight, self._floor, means, added)
