"""The belief about one person: a Bernoulli filter on the grid (Ristic, Vo, Vo and Farina, 2013).

`present[x]` and `absent` are the prior, and add up to 1. A frame's look multiplies `present`.
"""

import math

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.compiled import compiled
from radioshadow.inference.kernels import F, fast_exp

MOST_AGAINST = 10.0  # nats, so that it takes a few frames to rule someone out
AVERAGING = 0.3  # the weight of each new frame against someone who is missing


class Track:
    def __init__(self, present: Floats, confirmed: bool = False) -> None:
        self.expect(present)
        self.confirmed = confirmed
        """Whether this has surely been somebody."""
        self.cell: int | None = None
        """Where the last frame showed them, if it did."""
        self.unseen_seconds, self.seen_seconds, self.seen_frames = math.inf, 0.0, 0
        self.observed = False
        self.indoors = False
        """Whether they have surely been within the site's outline."""
        self.bound = False
        """Whether they can only leave by an exit."""
        self.look: Floats = np.zeros(len(present), np.float32)
        """The last frame's log-likelihood ratio of them in each cell, over not there."""
        self.against: Floats | None = None
        """While a confirmed person is not seen, the recent looks for them upright and lying."""
        self.belief = present / (1 - self.absent)
        """Where they are after that frame, if they are there at all."""
        self.peak = int(present.argmax())
        self.evidence = self._total = math.log(1 - self.absent)
        """log Σ present · exp(look), less any toll."""

    def copy(self) -> "Track":
        twin = Track.__new__(Track)
        vars(twin).update(vars(self))
        return twin

    def expect(self, present: Floats) -> None:
        self.present, self.absent = present, max(1 - float(present.sum()), 1e-12)

    def observe(self, look: Floats, toll: float = 0.0) -> None:
        """`toll` is what a further person must gain in every frame to count."""
        self.look, self.observed = look, True
        self.belief, self._total, self.peak = weigh(self.present, look, 1.0)
        self.evidence = self._total - toll

    def miss(self, faint: Floats, lying_chance: float) -> None:
        """The frame does not show someone who was there. They may have lain down, and then have
        the `faint` look. One frame's noise must not erase them, so both looks are averaged."""
        looks = np.clip([self.look, faint], -MOST_AGAINST, 0)
        before = np.zeros_like(looks) if self.against is None else self.against
        self.against = before + np.float32(AVERAGING) * (looks - before)
        either = np.logaddexp(self.against[0], self.against[1] + math.log(lying_chance))
        self.belief, self._total, self.peak = weigh(self.present, either, 1.0)

    @property
    def fading(self) -> bool:
        """Whether they are missing, and the frame rules them out upright beyond any doubt."""
        return self.against is not None and self.look[self.peak] < -3.5 * MOST_AGAINST

    @property
    def shown(self) -> bool:
        """Whether the frame speaks for them, or leaves a newcomer very probable."""
        return self.evidence > 0 or (not self.confirmed and self.probability > 0.9)

    @property
    def probability(self) -> float:
        """That they are there, after the last frame."""
        odds = (self._total if self.confirmed else self.evidence) - math.log(self.absent)
        return 1 / (1 + math.exp(min(-odds, 50)))


@compiled
def weigh(prior: Floats, look: Floats, scale: float) -> tuple[Floats, float, int]:
    """Bayes' rule: the posterior, the log of its normaliser, and its peak."""
    highest = F(-1e30)
    for cell in range(len(look)):
        highest = max(highest, F(look[cell]))
    posterior, total = np.zeros(len(prior)), 0.0
    for cell in range(len(prior)):
        power = F(scale) * (F(look[cell]) - highest)
        posterior[cell] = (prior[cell] + 1e-24) * fast_exp(max(power, F(-60))) * (power > F(-60))
        total += posterior[cell]
    peak, best = 0, 0.0
    for cell in range(len(prior)):
        if posterior[cell] > best:
            peak, best = cell, posterior[cell]
        posterior[cell] *= 1 / total
    return posterior, np.log(total) + scale * highest, peak
