"""A measured figure beside its target, and the data that figures are measured on."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.evaluation.metrics import Outcomes, compare
from radioshadow.frames import Frame, Recording
from radioshadow.io import datasets
from radioshadow.labels import Labels, Point
from radioshadow.model import Model
from radioshadow.pipeline import locate
from radioshadow.simulation.attacks import Knowledge
from radioshadow.training import train


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: Literal["%", " m", ""]
    bound: Literal["≥", "≤"]
    target: float | None

    @property
    def met(self) -> bool:
        if self.target is None:
            return True
        return self.value >= self.target if self.bound == "≥" else self.value <= self.target


def share(name: str, frames: Mask, bound: Literal["≥", "≤"], target: float | None) -> Figure:
    return Figure(name, 100 * float(np.mean(frames)), "%", bound, target)


def judged(model: Model, frames: Iterable[Frame], truth: Floats, track: bool = True) -> Outcomes:
    return compare(locate(model, frames, track), truth, model.site)


@dataclass(frozen=True)
class Captures:
    folder: Path
    seed: int = 0

    @cached_property
    def span(self) -> datasets.SpanSplit:
        return datasets.span_split(self.folder)

    @cached_property
    def surveyed(self) -> Model:
        return self.span_model(self.span.train.labels)

    def span_model(self, labels: Labels) -> Model:
        return train(self.span.site, [self.span.train.recording], labels)

    @cached_property
    def truth(self) -> Floats:
        return self.span.test.labels.at(self.span.test.recording.times)[1]

    @cached_property
    def stands(self) -> dict[Point | None, Recording]:
        """The test frames, by where the person stood."""
        test, times = self.span.test, self.span.test.recording.times
        return {
            span.position: test.recording[(times >= span.start) & (times <= span.end)]
            for span in test.labels.spans
        }

    @property
    def knowledge(self) -> Knowledge:
        return Knowledge(self.span.site.positions, self.span.test.recording.rss, self.truth)

    def lingering(self, place: Point | None, frames: int, start: float = 0.0) -> Recording:
        """The test frames of one place, drawn at random for as long as is wanted."""
        stand = self.stands[place]
        drawn = np.random.default_rng(self.seed).integers(len(stand), size=frames)
        return Recording(start + stand.period * np.arange(frames), stand.rss[drawn])


def staying(place: Point | None, frames: int) -> Floats:
    """The truth for so many frames at one place."""
    return np.tile(place or (np.nan, np.nan), (frames, 1))
