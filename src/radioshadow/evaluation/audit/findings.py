"""What an audit's trials add up to. `Findings` is also the JSON report."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from radioshadow.evaluation.audit.trials import ADAPTIVE, Trial
from radioshadow.evaluation.metrics import Scores, mean, median, score
from radioshadow.model import Model
from radioshadow.simulation.attacks import ATTACKS
from radioshadow.simulation.layouts import CELL

VERSION = 1
SAFE_SHARE = 0.05
"""The headline counts the liars that make at most this share of frames wrong."""


@dataclass(frozen=True)
class Point:
    """One attack at one strength. Shares are of frames with a person, except where said."""

    k: int
    accuracy: float | None
    unknown: float | None
    wrong: float | None
    phantom: float | None
    """Of frames with nobody: `occupied`."""
    frames: int
    wrong_but_certified: int
    """Frames, of both kinds, that were wrong while claiming to tolerate the nodes taken."""


@dataclass(frozen=True)
class WorstCase:
    """A frame is accurate if it survived every attack with up to k nodes; wrong if any fooled it."""

    k: int
    accuracy: float
    wrong: float
    frames: int


@dataclass(frozen=True)
class Cell:
    """A 3 ft square of floor, in the site's units, and its unattacked frames."""

    x: float
    y: float
    frames: int
    accuracy: float | None
    median_tolerates: float | None


@dataclass(frozen=True)
class Reliance:
    node: str
    tolerance_lost: float
    """How far the mean certificate falls when this node is dead."""
    accuracy_lost: float
    chosen: float | None
    """The share of the search attacker's cheapest successes, one a frame, that used this node."""


@dataclass(frozen=True)
class Findings:
    version: int
    site: str
    method: str
    nodes: int
    seed: int
    clean: Scores
    attacks: dict[str, list[Point]]
    worst_of_fixed: list[WorstCase]
    worst_of_all: list[WorstCase]
    withstands_fixed: int
    withstands_all: int
    """The most liars tried that, whatever they did, left at least 95% of frames not wrong."""
    frames_with_liars: int
    wrong_but_certified: int
    floor: list[Cell]
    reliance: list[Reliance]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def summarise(
    model: Model, trials: Sequence[Trial], losses: Sequence[Trial], seed: int
) -> Findings:
    """`losses` holds one trial a node, with that node dead."""
    clean = next(trial for trial in trials if trial.attack == "clean")
    attacks = {
        name: [_point(trial) for trial in trials if trial.attack == name]
        for name in (*ATTACKS, *ADAPTIVE)
        if name != "clean" and any(trial.attack == name for trial in trials)
    }
    with_liars = [trial for trial in trials if trial.attack not in ("clean", "noise")]
    worst_of_fixed = _worst_cases([trial for trial in with_liars if trial.attack not in ADAPTIVE])
    worst_of_all = _worst_cases(with_liars)
    return Findings(
        version=VERSION,
        site=model.site.name,
        method=model.method,
        nodes=len(model.site.nodes),
        seed=seed,
        clean=score(clean.outcomes),
        attacks=attacks,
        worst_of_fixed=worst_of_fixed,
        worst_of_all=worst_of_all,
        withstands_fixed=_withstands(worst_of_fixed),
        withstands_all=min(_withstands(worst_of_fixed), _withstands(worst_of_all)),
        frames_with_liars=sum(len(trial.numbers) for trial in with_liars),
        wrong_but_certified=sum(_wrong_but_certified(trial) for trial in with_liars),
        floor=_floor(model, clean),
        reliance=_reliance(model, clean, losses, [t for t in trials if t.attack == "search"]),
    )


def _point(trial: Trial) -> Point:
    outcomes, present = trial.outcomes, trial.outcomes.present
    return Point(
        k=trial.k,
        accuracy=mean(outcomes.correct[present]),
        unknown=mean(outcomes.unknown[present]),
        wrong=mean(outcomes.wrong[present]),
        phantom=mean(outcomes.occupied[~present]),
        frames=len(present),
        wrong_but_certified=_wrong_but_certified(trial),
    )


def _wrong_but_certified(trial: Trial) -> int:
    # Noise takes no nodes, so the certificate makes no claim about it.
    return 0 if trial.attack == "noise" else int(trial.outcomes.wrong_despite(trial.k).sum())


def _worst_cases(trials: Sequence[Trial]) -> list[WorstCase]:
    """Over the frames with a person that every one of the trials attacked."""
    shared = sorted(set.intersection(*(set(t.numbers[t.outcomes.present]) for t in trials)))
    cases = []
    for k in sorted({trial.k for trial in trials}):
        within = [(t.outcomes, np.isin(t.numbers, shared)) for t in trials if t.k <= k]
        survived = np.all([outcomes.correct[rows] for outcomes, rows in within], axis=0)
        fooled = np.any([outcomes.wrong[rows] for outcomes, rows in within], axis=0)
        cases.append(WorstCase(k, float(survived.mean()), float(fooled.mean()), len(shared)))
    return cases


def _withstands(cases: Sequence[WorstCase]) -> int:
    return max((case.k for case in cases if case.wrong <= SAFE_SHARE), default=0)


def _floor(model: Model, clean: Trial) -> list[Cell]:
    outcomes, present = clean.outcomes, clean.outcomes.present
    origin = outcomes.truth[present][0]  # A surveyed grid then falls in the middle of the cells.
    squares = np.rint((outcomes.truth - origin) / CELL)
    cells = []
    for square in np.unique(squares[present], axis=0):
        rows = (squares == square).all(axis=1)
        x, y = ((origin + square * CELL) / model.site.metres_per_unit).round(3).tolist()
        claims = np.where(outcomes.unknown, 0, outcomes.tolerates)[rows]
        cells.append(
            Cell(x, y, int(rows.sum()), mean(outcomes.correct[rows]), median(claims[claims >= 0]))
        )
    return cells


def _reliance(
    model: Model, clean: Trial, losses: Sequence[Trial], searches: Sequence[Trial]
) -> list[Reliance]:
    cheapest = {}
    for trial in sorted(searches, key=lambda trial: -trial.k):
        wrong = trial.outcomes.wrong
        cheapest.update(zip(trial.numbers[wrong], trial.liars[wrong], strict=True))
    chosen = np.reshape(list(cheapest.values()), (-1, len(losses)))
    before, rows = clean.outcomes, np.isin(clean.numbers, losses[0].numbers)
    nodes = [
        Reliance(
            name,
            float(np.mean(before.tolerates[rows].clip(0) - loss.outcomes.tolerates.clip(0))),
            float(before.correct[rows].mean() - loss.outcomes.correct.mean()),
            mean(taken),
        )
        for name, loss, taken in zip(model.site.ids, losses, chosen.T, strict=True)
    ]
    return sorted(nodes, key=lambda node: (-node.tolerance_lost, -node.accuracy_lost))
