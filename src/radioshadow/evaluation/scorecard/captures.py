"""The public captures, and the models and frames that the figures are measured on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.frames import Recording
from radioshadow.data.labels import Labels, Point
from radioshadow.evaluation.comparison.dataset import Dataset
from radioshadow.evaluation.scorecard.basement import Basement
from radioshadow.io import datasets
from radioshadow.model.trained import Model
from radioshadow.simulation.attacks import Knowledge
from radioshadow.training import train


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

    @cached_property
    def free(self) -> Model:
        return self.span_model(self.span.train.labels.empty_spans())

    @cached_property
    def data(self) -> Dataset:
        train, test = self.span.train, self.span.test
        return Dataset(self.span.site, train.recording, train.labels, test.recording, test.labels)

    @cached_property
    def basement(self) -> Basement:
        return Basement(self.folder, self.seed)

    def span_model(self, labels: Labels) -> Model:
        return train(self.span.site, [self.span.train.recording], labels)

    @property
    def truth(self) -> Floats:
        return self.data.truth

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
        return self.data.knowledge

    def lingering(self, place: Point | None, frames: int, start: float = 0.0) -> Recording:
        """The test frames of one place, drawn at random for as long as is wanted."""
        stand = self.stands[place]
        drawn = np.random.default_rng(self.seed).integers(len(stand), size=frames)
        return Recording(start + stand.period * np.arange(frames), stand.rss[drawn])
