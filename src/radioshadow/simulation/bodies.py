"""What can move in a simulated room. Only the upright person is fitted to real captures."""

from enum import StrEnum
from typing import NamedTuple


class Nuisance(StrEnum):
    """What moves, and is no visitor."""

    CAT = "cat"
    DOG = "dog"
    VACUUM = "vacuum"
    FAN = "fan"
    PASSER_BY = "passer-by"


class Body(NamedTuple):
    """An upright cylinder. Lengths are in metres."""

    radius: float
    height: float
    """Rays that pass over it are hardly weakened. A standing person is set to top any node."""
    opacity: float
    """The dB that it takes from a ray, as a share of what a person takes."""
    echo: float
    """The amplitude that it scatters, as a share of what a person scatters."""
    sway: float = 0.008
    """How far it moves between frames while it stays in one place."""


PERSON = Body(radius=0.13, height=10.0, opacity=1.0, echo=1.0)
CRAWLING = Body(radius=0.22, height=0.65, opacity=0.8, echo=0.7)
LYING = Body(radius=0.3, height=0.3, opacity=0.7, echo=0.55, sway=0.003)
CAT = Body(radius=0.07, height=0.28, opacity=0.55, echo=0.25, sway=0.004)
DOG = Body(radius=0.11, height=0.55, opacity=0.75, echo=0.45)
VACUUM = Body(radius=0.17, height=0.09, opacity=0.5, echo=0.2, sway=0.0)
FAN = Body(radius=0.15, height=1.2, opacity=0.1, echo=0.4, sway=0.05)
"""Its blades turn far faster than frames are taken, so each frame sees its echo at a new phase."""
