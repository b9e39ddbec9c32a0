"""What an audit's trials add up to. `Findings` is also the JSON report."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from radioshadow.arrays import Mask
from radioshadow.evaluation.audit.trials import ADAPTIVE, Target, Trial
from radioshadow.evaluation.audit.walks import WalkFindings
from radioshadow.evaluation.metrics import Scores, mean, median, score
from radioshadow.model.trained import Model
from radioshadow.simulation.attacks import Reach
from radioshadow.simulation.layouts import CELL

VERSION = 1
SAFE_SHARE = 0.05
"""The headline counts the liars that make at most this share of frames wrong."""
MOST_CELLS_A_SIDE = 14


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
class WorstPoint:
    """Accurate frames survived every attack with up to k nodes; any one can make a frame wrong."""

    k: int
    accuracy: float
    wrong: float
    phantom: float | None


@dataclass(frozen=True)
class WorstCase:
    """Each frame's worst outcome over a family of attacks."""

    occupied_frames: int
    empty_frames: int
    curve: list[WorstPoint]
    withstands: int
    """The most nodes tried that left at most 5% of the frames with a person wrong."""
    withstands_phantoms: int | None
    """The same for the frames with nobody."""


@dataclass(frozen=True)
class Breach:
    """A frame that was wrong while claiming to tolerate as many nodes as were taken."""

    attack: str
    k: int
    time: float
    liars: list[str]
    tolerates: int
    """The certificate against the attacker that this attack needs."""
    error_m: float | None
    """None when the state was wrong."""


@dataclass(frozen=True)
class Cell:
    """A square of floor, by its middle in the site's units, and its unattacked frames."""

    x: float
    y: float
    frames: int
    accuracy: float | None
    median_tolerates: float | None
    median_tolerates_broadcast: float | None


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
    guard: bool
    nodes: int
    seed: int
    clean: Scores
    attacks: dict[str, list[Point]]
    reach: dict[str, Reach]
    """What each attack holds of its nodes."""
    worst_of_fixed: WorstCase
    worst_of_broadcast: WorstCase
    worst_of_all: WorstCase
    frames_with_liars: int
    breaches: list[Breach]
    cell_side: float
    floor: list[Cell]
    reliance: list[Reliance]
    walks: WalkFindings

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def summarise(
    target: Target, trials: Sequence[Trial], losses: Sequence[Trial], walks: WalkFindings, seed: int
) -> Findings:
    """`losses` holds one trial a node, with that node dead."""
    model = target.model
    side = CELL * math.ceil(np.ptp(model.site.positions, axis=0).max() / CELL / MOST_CELLS_A_SIDE)
    clean = next(trial for trial in trials if trial.attack == "clean")
    reach = {trial.attack: trial.reach for trial in trials if trial is not clean}
    attacks = {
        name: [_point(trial) for trial in trials if trial.attack == name]
        for name in sorted(reach, key=lambda name: name in ADAPTIVE)
    }
    with_liars = [trial for trial in trials if trial.reach != "nothing"]
    return Findings(
        version=VERSION,
        site=model.site.name,
        method=model.method,
        guard=target.guard,
        nodes=len(model.site.nodes),
        seed=seed,
        clean=score(clean.outcomes),
        attacks=attacks,
        reach=reach,
        worst_of_fixed=_worst_case([trial for trial in with_liars if trial.attack not in ADAPTIVE]),
        worst_of_broadcast=_worst_case([trial for trial in with_liars if trial.reach != "links"]),
        worst_of_all=_worst_case(with_liars),
        frames_with_liars=sum(len(trial.numbers) for trial in with_liars),
        breaches=[breach for trial in with_liars for breach in _breaches(trial, model.site.ids)],
        cell_side=side / model.site.metres_per_unit,
        floor=_floor(model, clean, side),
        reliance=_reliance(model, clean, losses, [t for t in trials if t.attack == "search"]),
        walks=walks,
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
        wrong_but_certified=int(trial.breaches.sum()),
    )


def _breaches(trial: Trial, ids: Sequence[str]) -> list[Breach]:
    outcomes = trial.outcomes
    placed = outcomes.present & outcomes.occupied
    return [
        Breach(
            trial.attack,
            trial.k,
            float(trial.times[row]),
            np.compress(trial.liars[row], ids).tolist(),
            int(outcomes.certified_against(trial.reach)[row]),
            float(outcomes.error[row]) if placed[row] else None,
        )
        for row in np.flatnonzero(trial.breaches)
    ]


def _worst_case(trials: Sequence[Trial]) -> WorstCase:
    """Over the frames that all the trials attacked, which are those of the smallest."""
    smallest = min(trials, key=lambda trial: len(trial.numbers))
    present = smallest.outcomes.present
    survived, fooled = np.ones_like(present), np.zeros_like(present)
    curve = []
    for k in sorted({trial.k for trial in trials}):
        for trial in (trial for trial in trials if trial.k == k):
            rows = np.isin(trial.numbers, smallest.numbers)
            survived &= trial.outcomes.correct[rows]
            fooled |= trial.outcomes.wrong[rows]
        accuracy, wrong = float(survived[present].mean()), float(fooled[present].mean())
        curve.append(WorstPoint(k, accuracy, wrong, mean(fooled[~present])))
    phantoms = [point.k for point in curve if (point.phantom or 0) <= SAFE_SHARE]
    return WorstCase(
        occupied_frames=int(present.sum()),
        empty_frames=int((~present).sum()),
        curve=curve,
        withstands=max((point.k for point in curve if point.wrong <= SAFE_SHARE), default=0),
        withstands_phantoms=None if present.all() else max(phantoms, default=0),
    )


def _floor(model: Model, clean: Trial, side: float) -> list[Cell]:
    outcomes, present = clean.outcomes, clean.outcomes.present
    origin = outcomes.truth[present][0]  # A surveyed grid then falls in the middle of the cells.
    squares = np.rint((outcomes.truth - origin) / side)
    cells = []
    for square in np.unique(squares[present], axis=0):
        rows = (squares == square).all(axis=1)
        x, y = ((origin + square * side) / model.site.metres_per_unit).round(3).tolist()
        # A wrong answer is no protection for this floor, whatever it claims.
        claims = [outcomes.tolerates, outcomes.tolerates_broadcast]
        held = np.where(outcomes.unknown | outcomes.wrong, 0, claims)[:, rows]
        links, broadcast = (median(claim[claim >= 0]) for claim in held)
        cells.append(Cell(x, y, int(rows.sum()), mean(outcomes.correct[rows]), links, broadcast))
    return cells


def _reliance(
    model: Model, clean: Trial, losses: Sequence[Trial], searches: Sequence[Trial]
) -> list[Reliance]:
    cheapest: dict[int, Mask] = {}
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
