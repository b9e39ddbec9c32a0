"""Section 5.3's rate of convergence: the paper's CNN, tested as it trains.

Its pretraining is BE-CNN's whole training, so one run gives both networks' curves.
"""

from dataclasses import dataclass

import numpy as np

from radioshadow.evaluation.metrics import in_true_cell
from radioshadow.evaluation.paper.plan import CLEAN, PAPER_SNR, Mesh
from radioshadow.localizers.classifier import Settings
from radioshadow.simulation.attacks import Attacker, attack_recording

SNRS = (PAPER_SNR, -5)
EPOCHS_APART = 5


@dataclass(frozen=True)
class Convergence:
    pretraining_epochs: int
    epochs: list[int]
    accuracy: dict[str, list[float]]
    """By noise, the percentage of test frames in the true cell after each of `epochs`."""


def converge(mesh: Mesh, seed: int) -> Convergence:
    from radioshadow.localizers.cnn import DefendedCnn
    from radioshadow.localizers.network_training import PAPER_EPOCHS, training_steps

    data, survey = mesh.data, mesh.survey
    occupied = data.scored & np.isfinite(data.truth[:, 0])
    noises = {"no noise": CLEAN} | {f"{snr} dB": mesh.noise(snr) for snr in SNRS}
    tests = {}
    for name, noise in noises.items():
        attacked, _ = attack_recording(data.test, [Attacker(*noise, data.knowledge, seed=seed)])
        tests[name] = attacked.rss[occupied] - survey.background
    places = np.vstack([survey.spots, [np.nan, np.nan]])

    epochs: list[int] = []
    accuracy: dict[str, list[float]] = {name: [] for name in tests}
    for count, step in enumerate(training_steps(DefendedCnn, survey, Settings(seed, "paper")), 1):
        epoch = EPOCHS_APART * (len(epochs) + 1)
        if count * PAPER_EPOCHS >= epoch * step.steps:  # The two stages are equally long.
            epochs.append(epoch)
            for name, change in tests.items():
                found = places[step.network.log_probabilities(change).argmax(axis=1)]
                accuracy[name].append(100 * float(in_true_cell(found, data.truth[occupied]).mean()))
    return Convergence(PAPER_EPOCHS, epochs, accuracy)
