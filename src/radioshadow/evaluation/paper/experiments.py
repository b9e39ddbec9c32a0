"""Training every contender on every mesh, and measuring it under every condition."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from joblib import Parallel, delayed

from radioshadow.arrays import Floats
from radioshadow.data.frames import Recording
from radioshadow.evaluation.metrics import compare, in_true_cell
from radioshadow.evaluation.paper.plan import (
    PAPER_SNR,
    SPACINGS_FT,
    STANDARD,
    Condition,
    Contender,
    Mesh,
    Scale,
)
from radioshadow.io.datasets import SpanSplit
from radioshadow.localizers.classifier import Settings
from radioshadow.model.trained import Model
from radioshadow.pipeline import locate
from radioshadow.progress import Progress, silent
from radioshadow.simulation.attacks import Attacker, Knowledge, attack_recording
from radioshadow.training import train

Trials = dict[str, dict[Condition, list[float]]]
"""By method and condition, each trial's percentage of frames placed in the true cell."""


@dataclass(frozen=True)
class Results:
    mesh: Mesh
    trials: Trials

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
    split: SpanSplit, scale: Scale, seed: int = 0, jobs: int = -1, progress: Progress = silent
) -> Reproduction:
    meshes = {Mesh.of(split, spacing, scale.thinning): Trials() for spacing in SPACINGS_FT}
    work = list(product(meshes, scale.contenders))
    # Copies rather than read-only maps, for which Numba would compile everything again.
    measured = Parallel(jobs, return_as="generator", max_nbytes=None, batch_size=1)(
        delayed(_measure)(mesh, contender, scale, seed) for mesh, contender in work
    )
    progress("Training and testing", 0, len(work))
    for done, ((mesh, _), trials) in enumerate(zip(work, measured, strict=True), 1):
        meshes[mesh] |= trials
        progress("Training and testing", done, len(work))
    return Reproduction(scale, seed, tuple(Results(*pair) for pair in meshes.items()))


def _measure(mesh: Mesh, contender: Contender, scale: Scale, seed: int) -> Trials:
    noise = mesh.noise(PAPER_SNR).k if contender.forewarned else None
    settings = Settings(seed, contender.preset, defence_noise_db=noise)
    model = train(mesh.site, [mesh.train.recording], mesh.train.labels, contender.method, settings)
    knowledge = Knowledge(mesh.site.positions, mesh.test.rss, mesh.truth)
    occupied = ~np.isnan(mesh.truth[:, 0])
    test, truth = mesh.test[occupied], mesh.truth[occupied]

    trials: Trials = {}

    def note(name: str, condition: Condition, share: float) -> None:
        trials.setdefault(name, {}).setdefault(condition, []).append(100 * float(share))

    for condition, count in mesh.conditions(scale).items():
        for trial in range(count):
            # The seed is the same for every contender, so all see the very same frames.
            attacker = Attacker(*condition, knowledge, seed=seed * scale.trials + trial)
            attacked, _ = attack_recording(test, [attacker], truth)
            if model.classifier is not None:
                note(contender.name, condition, _classified(model, attacked, truth))
            if contender.guarded_throughout or (mesh.complete and condition in STANDARD):
                outcomes = compare(locate(model, attacked, track=False), truth, mesh.site)
                note(contender.guarded_name, condition, outcomes.correct.mean())
    return trials


def _classified(model: Model, recording: Recording, truth: Floats) -> float:
    """The paper's measure: the share of frames whose likeliest class is the true one."""
    assert model.classifier is not None
    classes = model.classifier.log_probabilities(recording.rss - model.background.mean).argmax(1)
    places = np.vstack([model.spots, [np.nan, np.nan]])
    return float(in_true_cell(places[classes], truth).mean())
