"""A measured figure beside its target."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from radioshadow.arrays import Floats
from radioshadow.data.frames import Frame
from radioshadow.data.labels import Point
from radioshadow.evaluation.comparison import running
from radioshadow.evaluation.comparison.contenders import CLEAN, Attacks, Contender
from radioshadow.evaluation.comparison.dataset import Dataset
from radioshadow.evaluation.comparison.results import Run
from radioshadow.evaluation.metrics import Outcomes, compare
from radioshadow.model.trained import Model
from radioshadow.pipeline import locate

Bound = Literal["≥", "≤"]
DECIMALS = {" m": 3, " ms": 2, " ×": 2}


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    """NaN when there was nothing to measure, which meets no target."""
    unit: Literal["%", " m", " s", " ms", " ×", ""]
    bound: Bound
    target: float | None

    @property
    def met(self) -> bool:
        if self.target is None:
            return True
        return self.value >= self.target if self.bound == "≥" else self.value <= self.target

    def __str__(self) -> str:
        value = f"{self.value:.{DECIMALS.get(self.unit, 1)}f}{self.unit}"
        target = "" if self.target is None else f"  {self.bound} {self.target:g}{self.unit}"
        return f"{self.name:<66}{value:>9}{target}{'' if self.met else '  MISSED'}"


def share(name: str, frames: ArrayLike, bound: Bound, target: float | None) -> Figure:
    mask = np.asarray(frames)
    return Figure(name, 100 * float(mask.mean()) if mask.size else math.nan, "%", bound, target)


def rmse(outcomes: Outcomes) -> float:
    return math.sqrt(np.mean(outcomes.error[outcomes.present] ** 2))


def mean_rmse(name: str, runs: Iterable[Outcomes], target: float | None) -> Figure:
    return Figure(name, float(np.mean([rmse(run) for run in runs])), " m", "≤", target)


def runs_of(
    model: Model,
    data: Dataset,
    attacks: Attacks = (CLEAN,),
    seed: int = 0,
    draws: int = 1,
    track: bool = True,
) -> tuple[Run, ...]:
    """A comparison of one trained model, under just these attacks."""
    contender = Contender(model.method, model, attacks=attacks)
    return running.compare([contender], data, seeds=[seed], draws=draws, track=track).runs


def judged(model: Model, frames: Iterable[Frame], truth: Floats, track: bool = True) -> Outcomes:
    return compare(locate(model, frames, track), truth, model.site)


def staying(place: Point | None, frames: int) -> Floats:
    """The truth for so many frames at one place."""
    return np.tile(place or (np.nan, np.nan), (frames, 1))
