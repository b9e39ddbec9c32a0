"""A position, and how sure it is, from the evidence for each place."""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.compiled import compiled
from radioshadow.data.fix import State
from radioshadow.model.links import LinkModel

NEIGHBOURHOOD = 0.75  # metres around the likeliest place that count towards the position
SMALLEST_RADIUS = 0.4  # a body's width, and how well a survey is ever labelled
NEGLIGIBLE = -40.0


@dataclass(frozen=True)
class Estimate:
    x: float
    y: float
    radius: float
    confidence: float
    """The probability of the neighbourhood."""
    place: int
    """The likeliest."""
    belief: Floats
    """The probability of each place."""


Answer = tuple[State, list[Estimate]]


def estimate(links: LinkModel, log_likelihood: Floats, prior: Floats | None = None) -> Estimate:
    prior = np.ones(len(links.places)) if prior is None else prior
    return Estimate(*_summarise(links.places, log_likelihood.astype(np.float32), prior))


@compiled
def _summarise(
    places: Floats, log_likelihood: Floats, prior: Floats
) -> tuple[float, float, float, float, int, Floats]:
    highest = np.float32(-1e30)
    for value in log_likelihood:
        highest = max(highest, value)
    belief, total, peak = np.zeros(len(places)), 0.0, 0
    for place in range(len(places)):
        if log_likelihood[place] - highest > NEGLIGIBLE:
            belief[place] = np.exp(log_likelihood[place] - highest) * prior[place]
            total += belief[place]
            if belief[place] > belief[peak]:
                peak = place
    x = y = near = spread = 0.0
    for place in range(len(places)):
        belief[place] /= total
        squared = (places[place, 0] - places[peak, 0]) ** 2 + (
            places[place, 1] - places[peak, 1]
        ) ** 2
        spread += belief[place] * squared
        weight = belief[place] * (squared <= NEIGHBOURHOOD**2)
        near += weight
        x += weight * places[place, 0]
        y += weight * places[place, 1]
    return x / near, y / near, (1.3 * spread + SMALLEST_RADIUS**2) ** 0.5, near, peak, belief
