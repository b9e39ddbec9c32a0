"""A measured figure beside its target."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.data.frames import Frame
from radioshadow.data.labels import Point
from radioshadow.evaluation.metrics import Outcomes, compare
from radioshadow.model.trained import Model
from radioshadow.pipeline import locate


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


def staying(place: Point | None, frames: int) -> Floats:
    """The truth for so many frames at one place."""
    return np.tile(place or (np.nan, np.nan), (frames, 1))
