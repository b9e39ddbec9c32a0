"""What the methods that learn to tell surveyed spots apart have in common."""

from dataclasses import dataclass
from typing import Literal, Protocol, Self

import numpy as np

from radioshadow.arrays import Arrays, Floats, Ints
from radioshadow.data.survey import Survey
from radioshadow.progress import Progress

Preset = Literal["default", "paper", "quick"]


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    preset: Preset = "default"
    defence_noise_db: float | None = None
    """Defence training against this much noise alone, in place of its mix of faults and lies."""


class Classifier(Protocol):
    @classmethod
    def fit(cls, survey: Survey, settings: Settings, progress: Progress) -> Self: ...

    def log_probabilities(self, change: Floats) -> Floats:
        """`[frame, channel, rx, tx]` in dB, NaN where missing or masked, to `[frame, class]`."""

    def to_arrays(self) -> Arrays:
        """Everything learnt, as plain numeric arrays for the model file."""

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self: ...


def frames_by_class(survey: Survey) -> list[Ints]:
    return [np.flatnonzero(survey.classes == label) for label in range(len(survey.spots) + 1)]


def evenly(frames: Ints, count: int) -> Ints:
    """So many of the frames, evenly spaced; repeated if there are too few."""
    return frames[np.arange(count) * len(frames) // count]


def kinship(spots: Floats, blur: float) -> Floats:
    """Each class's share in each other, `[class, class]`, by a Gaussian of `blur` metres.

    Spots along a walk have a few frames each, so close ones learn from one another's.
    """
    closeness = np.exp(-np.square(spots[:, None] - spots).sum(axis=-1) / (2 * blur**2))
    shares = np.eye(len(spots) + 1, dtype=np.float32)
    shares[:-1, :-1] = closeness / closeness.sum(axis=1, keepdims=True)
    return shares
