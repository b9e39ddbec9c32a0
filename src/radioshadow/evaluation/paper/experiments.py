"""The paper's experiments, as comparisons on each mesh."""

from dataclasses import dataclass, replace

import numpy as np
from joblib import delayed

from radioshadow.evaluation.comparison.dataset import Dataset
from radioshadow.evaluation.comparison.results import Run
from radioshadow.evaluation.comparison.running import compare
from radioshadow.evaluation.jobs import run_jobs
from radioshadow.evaluation.paper.convergence import Convergence, converge
from radioshadow.evaluation.paper.plan import (
    PAPER_SNR,
    REPORTED,
    SPACINGS_FT,
    Condition,
    Mesh,
    Scale,
    line_up,
)
from radioshadow.progress import Progress, silent

Trials = dict[str, dict[Condition, list[float]]]
"""By method and condition, each trial's percentage."""


@dataclass(frozen=True)
class Results:
    mesh: Mesh
    trials: Trials
    """Of frames placed in the true cell."""
    liars_named: Trials
    honest_accused: Trials
    convergence: Convergence

    def accuracy(self, name: str, condition: Condition) -> float:
        return float(np.mean(self.trials[name][condition]))

    def tried(self, condition: Condition) -> list[str]:
        """The methods that were measured under a condition."""
        return [name for name, trials in self.trials.items() if condition in trials]


@dataclass(frozen=True)
class Reproduction:
    scale: Scale
    seed: int
    meshes: tuple[Results, ...]


def reproduce(
    span: Dataset, scale: Scale, seed: int = 0, jobs: int = 1, progress: Progress = silent
) -> Reproduction:
    meshes = [Mesh.of(span, spacing, scale.thinning) for spacing in SPACINGS_FT]
    work = [delayed(converge)(mesh, seed) for mesh in meshes]
    results = []
    for mesh, curves in zip(meshes, run_jobs(work, jobs, "Convergence", progress), strict=True):
        runs = _runs(mesh, scale, seed, jobs, progress)
        measured = (_trials(runs, name) for name in ("accuracy", "liars_named", "honest_accused"))
        results.append(Results(mesh, next(measured), next(measured), next(measured), curves))
    return Reproduction(scale, seed, tuple(results))


def _runs(mesh: Mesh, scale: Scale, seed: int, jobs: int, progress: Progress) -> list[Run]:
    """Every condition once; for the methods that the paper scores, its noise many times."""
    contenders, noisy = line_up(mesh, scale), mesh.noise(PAPER_SNR)
    once = compare(contenders, mesh.data, seeds=[seed], jobs=jobs, progress=progress)
    trained = [
        replace(each, method=once.models[each.name, seed], attacks=[noisy])
        for each in contenders
        if each.name in REPORTED
    ]
    often = compare(trained, mesh.data, seeds=[seed], draws=scale.trials, progress=progress)
    repeated = [run for run in often.runs if (run.attack, run.k) == noisy]
    rest = [r for r in once.runs if not (r.method in REPORTED and (r.attack, r.k) == noisy)]
    return rest + repeated


def _trials(runs: list[Run], measure: str) -> Trials:
    trials: Trials = {}
    for run in runs:
        if (share := run.measures[measure]) is not None:
            condition = Condition(run.attack, run.k)
            trials.setdefault(run.method, {}).setdefault(condition, []).append(100 * share)
    return trials
