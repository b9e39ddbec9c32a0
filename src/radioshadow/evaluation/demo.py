"""The demo: a simulated room under attack, with and without the defences."""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.fix import Fix
from radioshadow.data.frames import Recording
from radioshadow.data.site import Site
from radioshadow.evaluation.metrics import WRONG_BEYOND, Outcomes, compare
from radioshadow.localizers import DEFAULT_METHOD
from radioshadow.localizers.classifier import Settings
from radioshadow.model.trained import Model
from radioshadow.pipeline import locate
from radioshadow.progress import Progress, silent
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.attacks import Attacker, Knowledge, attack_recording
from radioshadow.simulation.radio import Room
from radioshadow.training import train

DEFENDED = "radioshadow"
CONTENDERS = {"undefended CNN": "be-cnn", "defence-trained CNN": "cnn", DEFENDED: DEFAULT_METHOD}
CONDITIONS = {
    "no attack": ("clean", 0),
    "6 dB of noise": ("noise", 6),
    "14 nodes dead": ("dead", 14),
    "8 nodes send junk": ("random-links", 8),
    "14 nodes change gain": ("gain", 14),
    "10 nodes invent a person": ("exaggerate", 10),
    "7 nodes hide the person": ("cloak", 7),
}
INTRUSION = {"random-links": 4, "gain": 2, "exaggerate": 2, "dead": 2}
ROUTE = ((0, 0), (0, 5), (2, 5), (2, 1), (4, 1), (4, 3), (5, 3), (5, 5))
"""Corners of the intruder's walk, in cells of the survey's grid."""
TEST_FRAMES_A_SPOT = 4


@dataclass(frozen=True)
class Intrusion:
    """One walk while the same nodes lie throughout, or are dead."""

    truth: Floats
    lying: tuple[str, ...]
    dead: tuple[str, ...]
    unattacked: dict[str, Outcomes]
    attacked: dict[str, Outcomes]
    """The same walk by contender, before and after the attack."""
    last_fix: Fix
    """The defended pipeline's, which names the nodes."""

    def followed(self, contender: str) -> tuple[float, float]:
        """The shares of the walk placed within 0.75 m, without the attack and with it."""
        runs = self.unattacked[contender], self.attacked[contender]
        before, after = (float(np.mean(run.error <= WRONG_BEYOND)) for run in runs)
        return before, after


@dataclass(frozen=True)
class Demo:
    site: Site
    frames: int
    accuracy: dict[str, dict[str, float]]
    """By condition, then by contender: the share of single frames in the true cell."""
    intrusion: Intrusion


def run(seed: int = 0, progress: Progress = silent) -> Demo:
    room = Room(layouts.ring(), seed=seed)
    site, survey, labels = walks.survey(room, frames=12, empty_frames=60)
    settings = Settings(seed, "quick")
    models = {
        name: train(site, [survey], labels, method, settings, progress)
        for name, method in CONTENDERS.items()
    }
    knowledge = Knowledge(site.positions, survey.rss, labels.at(survey.times)[1])

    _, test, test_labels = walks.stand(room, layouts.floor_spots(site), TEST_FRAMES_A_SPOT)
    truth = test_labels.at(test.times)[1]
    accuracy: dict[str, dict[str, float]] = {}
    for condition, (attack, k) in CONDITIONS.items():
        progress("Attacking", len(accuracy), len(CONDITIONS))
        attacked, _ = attack_recording(test, [Attacker(attack, k, knowledge, seed=seed)], truth)
        outcomes = _outcomes(_answers(models, attacked, track=False), truth, site)
        accuracy[condition] = {name: float(o.correct.mean()) for name, o in outcomes.items()}
    progress("Attacking", len(CONDITIONS), len(CONDITIONS))
    return Demo(site, len(test), accuracy, _intrude(room, models, knowledge, seed))


def _answers(models: dict[str, Model], recording: Recording, track: bool) -> dict[str, list[Fix]]:
    """The networks run as in the paper, with no guard."""
    return {
        name: list(locate(model, recording, track=track, guard=name == DEFENDED))
        for name, model in models.items()
    }


def _outcomes(answers: dict[str, list[Fix]], truth: Floats, site: Site) -> dict[str, Outcomes]:
    return {name: compare(fixes, truth, site) for name, fixes in answers.items()}


def _intrude(room: Room, models: dict[str, Model], knowledge: Knowledge, seed: int) -> Intrusion:
    site = room.site
    corners = layouts.floor_spots(site).min(axis=0) + layouts.CELL * np.array(ROUTE)
    _, walk, labels = walks.record(room, walks.follow(corners))
    truth = labels.at(walk.times)[1]
    attackers = {
        name: Attacker(name, k, knowledge, persistent=True, seed=seed)
        for name, k in INTRUSION.items()
    }
    attacked, taken = attack_recording(walk, list(attackers.values()), truth)
    answers, dead = _answers(models, attacked, track=True), attackers["dead"].taken
    return Intrusion(
        truth=truth,
        lying=tuple(np.compress(taken[-1] & ~dead, site.ids).tolist()),
        dead=tuple(np.compress(dead, site.ids).tolist()),
        unattacked=_outcomes(_answers(models, walk, track=True), truth, site),
        attacked=_outcomes(answers, truth, site),
        last_fix=answers[DEFENDED][-1],
    )
