"""What a comparison measured: every run, and means over the seeds with their intervals."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from radioshadow.arrays import Floats, Mask
from radioshadow.errors import InputError
from radioshadow.evaluation.metrics import Outcomes, mean, score
from radioshadow.model.trained import Model

CONFIDENCE = 0.95


class Measure(NamedTuple):
    title: str
    unit: str = "%"


MEASURES = {
    "accuracy": Measure("In the true 3 ft cell"),
    "mean_error_m": Measure("Mean error", "m"),
    "median_error_m": Measure("Median error", "m"),
    "rmse_m": Measure("RMSE", "m"),
    "presence": Measure("Right state"),
    "detected": Measure("Person detected"),
    "read_empty": Measure("Person read as empty"),
    "false_alarms": Measure("Nobody read as occupied"),
    "unknown": Measure("No answer"),
    "wrong": Measure("Confidently wrong"),
    "liars_named": Measure("Liars named"),
    "honest_accused": Measure("Honest nodes accused"),
}


def measure_named(name: str) -> Measure:
    if name not in MEASURES:
        raise InputError(f"there is no measure {name!r}; choose from {', '.join(MEASURES)}")
    return MEASURES[name]


@dataclass(frozen=True, eq=False)
class Run:
    """One method's answers to the test frames, under one draw of one attack."""

    method: str
    attack: str
    k: float
    seed: int
    times: Floats
    outcomes: Outcomes
    liars: Mask
    """`[frame, node]`."""
    onsets: Floats
    """When each node's lie began to matter, in seconds; infinity if it never did."""

    @cached_property
    def measures(self) -> dict[str, float | None]:
        suspect = self.outcomes.suspect
        naming = {
            "liars_named": mean(suspect[self.liars]),
            "honest_accused": mean(suspect[~self.liars]),
        }
        return vars(score(self.outcomes)) | naming


class Interval(NamedTuple):
    """A mean over the seeds, and half the width of its 95% Student's t interval."""

    mean: float
    margin: float | None
    """None for a single seed."""
    seeds: int


Cells = dict[tuple[str, float], dict[str, Interval]]
"""By attack and strength, then by method."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Printing one shows its table of accuracy."""

    site: str
    tracked: bool
    runs: tuple[Run, ...]
    models: dict[tuple[str, int], Model]
    """By method and seed."""

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(run.method for run in self.runs))

    def select(self, method: str, attack: str = "clean", k: float | None = None) -> list[Run]:
        return [
            run
            for run in self.runs
            if (run.method, run.attack) == (method, attack) and k in (None, run.k)
        ]

    def summary(self, measure: str = "accuracy") -> Cells:
        """A method is left out where it did not meet the attack, or no frame bears on `measure`."""
        measure_named(measure)
        values: dict[tuple[str, float, str], dict[int, list[float]]] = defaultdict(dict)
        for run in self.runs:
            if (value := run.measures[measure]) is not None:
                values[run.attack, run.k, run.method].setdefault(run.seed, []).append(value)
        cells: Cells = {(run.attack, run.k): {} for run in self.runs}
        for (attack, k, method), by_seed in values.items():
            cells[attack, k][method] = _interval([float(np.mean(v)) for v in by_seed.values()])
        return cells

    def rows(self) -> list[dict[str, Any]]:
        """A record for each method, attack, strength and measure, as a DataFrame takes them."""
        return [
            {"method": method, "attack": attack, "k": k, "measure": measure, **interval._asdict()}
            for measure in MEASURES
            for (attack, k), by_method in self.summary(measure).items()
            for method, interval in by_method.items()
        ]

    def caption(self, measure: str = "accuracy") -> str:
        title, unit = measure_named(measure)
        seeds = len({run.seed for run in self.runs})
        spread = f"mean of {seeds} seeds ± 95% interval" if seeds > 1 else "one seed"
        how = "tracked" if self.tracked else "single frames"
        return f"{title} ({unit}) on {self.site}, {how}; {spread}"

    def save(self, path: str | PathLike[str], measure: str = "accuracy") -> None:
        """Write a table (.csv, .md, .tex) or a figure (.pdf, .svg, .png). CSV has every measure."""
        from radioshadow.evaluation.comparison.output import save

        save(self, Path(path), measure)

    def __repr__(self) -> str:
        from radioshadow.evaluation.comparison.output import as_text

        return as_text(self, "accuracy")


def _interval(values: list[float]) -> Interval:
    count = len(values)
    if count == 1:
        return Interval(values[0], None, 1)
    margin = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * np.std(values, ddof=1) / np.sqrt(count)
    return Interval(float(np.mean(values)), float(margin), count)
