"""What the methods that learn to tell surveyed spots apart have in common."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.data.survey import Survey
from radioshadow.errors import InputError
from radioshadow.progress import Progress

Preset = Literal["default", "paper", "quick"]
LABEL_BLUR = 0.2  # metres


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    preset: Preset = "default"
    defence_noise_db: float | None = None
    """Defence training against this much noise alone, in place of its mix of faults and lies."""
    epochs: int | None = None
    """A network's passes over the survey in each stage of training, in place of the preset's."""


class Classifier(Protocol):
    def log_probabilities(self, change: Floats) -> Floats:
        """`[frame, channel, rx, tx]` in dB, NaN where missing or masked, to `[frame, class]`."""


class Learner(Protocol):
    """A method: usually a classifier's class, with `fit` as a class method.

    For its models to be saved it also needs `from_arrays(arrays)`, and its classifiers
    `to_arrays()`: everything learnt, as a dictionary of plain numeric arrays.
    """

    def fit(self, survey: Survey, settings: Settings, progress: Progress) -> Classifier: ...


def check_answers(classifier: Classifier, shape: tuple[int, ...], classes: int) -> None:
    """Refuse a classifier that cannot answer a frame `[channel, rx, tx]` with a node missing."""
    change = np.zeros((1, *shape), np.float32)
    change[:, :, 0] = change[:, :, :, 0] = np.nan
    scores = np.asarray(classifier.log_probabilities(change))
    name = f"{type(classifier).__name__}.log_probabilities"
    if scores.shape != (1, classes):
        raise InputError(
            f"{name} gives the shape {scores.shape} for one frame, where the site's spots and the "
            f"empty area need {(1, classes)}"
        )
    if np.isnan(scores).any():
        raise InputError(f"{name} gives NaN when readings are missing, as some always are")


def flagged_nodes(classifier: Classifier, change: Floats) -> Mask:
    """`[frame, node]`: those that a classifier with `fault_probabilities` takes for liars."""
    output = getattr(classifier, "fault_probabilities", None)
    faults = None if output is None else output(change)
    return np.zeros((len(change), change.shape[-1]), bool) if faults is None else faults > 0.5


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
