"""The basement walk, as meshes on eight channels or one, with or without a survey, saw it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from radioshadow.data.frames import Recording, join
from radioshadow.data.labels import Labels, Span
from radioshadow.evaluation.comparison.dataset import Dataset
from radioshadow.evaluation.metrics import Outcomes
from radioshadow.evaluation.scorecard.figure import runs_of
from radioshadow.io import datasets
from radioshadow.io.datasets.sets import EMPTY_AFTER
from radioshadow.model.trained import Model
from radioshadow.training import train

AFTERWARDS = 150.0
"""Seconds of empty room added after the walk, drawn at random from the capture's last 13 s."""


@dataclass(frozen=True, eq=False)
class Mesh:
    data: Dataset

    @cached_property
    def model(self) -> Model:
        return train(self.data.site, [self.data.train], self.data.train_labels)

    @cached_property
    def clean(self) -> Outcomes:
        return runs_of(self.model, self.data)[0].outcomes

    @property
    def single_frames(self) -> Outcomes:
        return runs_of(self.model, self.data, track=False)[0].outcomes


@dataclass(frozen=True)
class Meshes:
    eight: Mesh
    """With all the channels."""
    singles: list[Mesh]
    """With each channel alone."""

    @classmethod
    def of(cls, data: Dataset) -> "Meshes":
        return cls(Mesh(data), [Mesh(data.on_channels([name])) for name in data.test.channels])

    @property
    def by_channels(self) -> dict[str, list[Mesh]]:
        return {"eight channels": [self.eight], "one channel": self.singles}


@dataclass(frozen=True)
class Basement:
    folder: Path
    seed: int

    @cached_property
    def walk(self) -> datasets.Basement:
        return datasets.basement(self.folder)

    @cached_property
    def surveyed(self) -> Meshes:
        """Trained on each leg as first walked, and scored on the way back."""
        return Meshes.of(self._dataset(self.walk.outbound, self.walk.back))

    @cached_property
    def free(self) -> Meshes:
        """Trained on the empty spell before the walk, and scored on all the rest."""
        first, *later = self.walk.labels.spans
        return Meshes.of(self._dataset(Labels((first,)), Labels(tuple(later))))

    def _dataset(self, training: Labels, testing: Labels) -> Dataset:
        recording = self.walk.recording
        end, period = float(recording.times[-1]), recording.period
        times = np.arange(end + period, end + AFTERWARDS, period)
        rng = np.random.default_rng(self.seed)
        drawn = rng.choice(np.flatnonzero(recording.times >= EMPTY_AFTER), len(times))
        longer = join([recording, Recording(times, recording.rss[drawn], recording.channels)])
        labels = replace(testing, spans=(*testing.spans, Span(end, end + AFTERWARDS)))
        return Dataset(self.walk.site, recording, training, longer, labels)
