"""Scoring one frame against scenes: who might be where.

Scores are log-likelihoods, summed over links. A link's term has a floor, so no single reading can
veto a scene, and a node whose links fit a lie better than the scene is thrown out at a price.
"""

import math
from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.inference import kernels, peeling
from radioshadow.inference.shifts import find_shifts, on_links
from radioshadow.model.body import SURROUNDINGS
from radioshadow.model.links import LinkModel

JUNK_SPREAD_DB = 18.0
OUTLIER_COST = 3.5  # the most that one reading can score below junk
PLAUSIBLE_SPREAD_DB = 1.6  # a careful liar's readings look like those of some other place
PLAUSIBLE_OUTLIER_COST = 1.2

# Noise on every link, as (dB, whether it grows in deep fades as the room's own changes do).
NOISE_LADDER = (
    (0.0, True), (0.6, True), (1.0, True), (1.5, True), (2.0, False), (2.2, True),
    (3.3, False), (3.3, True), (5.0, False), (5.0, True), (6.5, False), (8.7, False),
    (13.0, False),
)  # fmt: skip


class Scene(NamedTuple):
    """People at `places` (none: the area is empty), in a kind of space, over a baseline."""

    places: tuple[int, ...]
    space: int
    baseline: int

    def with_people(self, *places: int) -> "Scene":
        return Scene(places, self.space, self.baseline)

    def without(self, place: int) -> "Scene":
        return self.with_people(*[other for other in self.places if other != place])


class Explanation(NamedTuple):
    """A scene, with the noise level and the lying nodes that make it fit a frame best."""

    scene: Scene
    noise: int
    score: float
    fit: Floats
    """Each link's term, believed or not."""
    thrown: Ints
    """For each node, `peeling.BELIEVED`, `REPORTS` or `LINKS`."""
    lies: Ints
    gains: Floats
    """How much better each node that was thrown out fits its lie than the scene."""
    liars: int

    @property
    def believed(self) -> Mask:
        return peeling.links_left(self.thrown)

    @property
    def not_junk(self) -> Mask:
        """The links left if only the nodes that tell no plausible story are thrown out."""
        return peeling.links_left(self.thrown * (self.lies == peeling.JUNK))

    @property
    def swamped(self) -> bool:
        """Whether it takes so much noise that the readings may as well be junk."""
        return self.noise == len(NOISE_LADDER) - 1

    @property
    def flawless(self) -> bool:
        return self.noise == 0 and not self.liars


class Scan(NamedTuple):
    """Each link's term with one more person at any place."""

    links: LinkModel
    space: int
    baselines: list[int]
    spots: Floats
    """`[baseline × spot, link]`, over those `baselines`."""
    bands: Floats
    """`[band, link]`; the last band is the scene without that person."""

    def spot_scene(self, row: int) -> Scene:
        baseline, spot = divmod(row, self.links.spot_count)
        return Scene((spot,), self.space, self.baselines[baseline])

    def gains(self, believed: Mask) -> Floats:
        """How much better than nobody a person at each place fits the believed links."""
        links = self.links
        pairs = kernels.pair_gains(self.bands, believed, len(links.nodes))
        spots = kernels.spot_gains(self.spots, self.bands[-1], believed, links.spot_count)
        return np.concatenate([spots, kernels.cell_totals(pairs, *links.reach(self.space))])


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
        self._expected: dict[Scene, tuple[Floats, Floats]] = {}
        self.change: Floats = np.where(self.present, change, np.float32(0))
        self.shifts = find_shifts(self.change, self._weight, len(links.nodes))
        if self.shifts.shared is not None:
            self.change -= self.shifts.shared * self.present

        junk = self.change**2 * (-0.5 / JUNK_SPREAD_DB**2) - math.log(JUNK_SPREAD_DB)
        self._floor = junk - OUTLIER_COST
        plausible = kernels.link_fits(
            self.change - links.baselines[-1] - on_links(self.shifts.own),
            quiet,
            self._weight,
            junk - PLAUSIBLE_OUTLIER_COST,
            self._zeros[:1],
            PLAUSIBLE_SPREAD_DB**2 * links.restlessness[None],
        )
        junk = np.add.reduce(junk * self._weight, keepdims=True)
        self.lies = peeling.tabulate(np.concatenate([junk, plausible]), len(links.nodes))

    def allow_copies_of(self, rivals: list[Explanation]) -> None:
        fits = np.array([*self.lies.fits, *(rival.fit for rival in rivals)])
        self.lies = peeling.tabulate(fits, len(self.links.nodes))

    def expect(self, scene: Scene) -> tuple[Floats, Floats]:
        """The residual from a scene's mean, and its variance before noise. Both are shared."""
        if scene not in self._expected:
            if scene.places:
                residual, variance = self.expect(scene.with_people(*scene.places[1:]))
                added_mean, added_variance = self.links.effect(scene.places[0], scene.space)
                self._expected[scene] = residual - added_mean, variance + added_variance
            else:
                baseline = self.links.baselines[scene.baseline]
                self._expected[scene] = self.change - baseline, self.quiet
        return self._expected[scene]

    def explain(self, scene: Scene, levels: int | None = None) -> Explanation:
        """At the best of the lowest `levels` of noise, or of all."""
        fits = self._fits(*self.expect(scene), self._zeros[:levels], self.noises[:levels])
        noise, peeled = peeling.peel_at_best_noise(fits, *self.lies, self.prices)
        score, thrown, lies, gains = peeled
        for place in scene.places:
            score -= self.links.entry_prices.item(place)
        if scene.space != self.links.spaces[0]:
            score -= SURROUNDINGS[scene.space].price
        liars = int(np.count_nonzero(thrown))
        return Explanation(scene, noise, score, fits[noise], thrown, lies, gains, liars)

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
        """Try one more person everywhere. Spots are also tried as the survey saw them."""
        links, space = self.links, scene.space
        residual, variance = self.expect(scene)
        variance = variance + self.noises[noise]
        bands = self._fits(residual, variance, links.band_mean[space], links.band_variance[space])
        spots = self._fits(residual, variance, links.spot_mean, links.spot_variance)
        baselines = [scene.baseline]
        if scene.baseline != (surveyed := len(links.baselines) - 1):
            residual, _ = self.expect(scene._replace(baseline=surveyed))
            others = self._fits(residual, variance, links.spot_mean, links.spot_variance)
            baselines, spots = [scene.baseline, surveyed], np.concatenate([spots, others])
        return Scan(links, space, baselines, spots, bands)

    def _fits(self, residual: Floats, variance: Floats, means: Floats, added: Floats) -> Floats:
        return kernels.link_fits(residual, variance, self._weight, self._floor, means, added)
