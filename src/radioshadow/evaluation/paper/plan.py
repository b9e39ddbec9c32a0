"""What is measured: which methods, on which meshes, under which conditions."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from radioshadow.data.survey import Survey
from radioshadow.evaluation.comparison.contenders import Contender
from radioshadow.evaluation.comparison.dataset import Dataset
from radioshadow.localizers.classifier import Preset, Settings
from radioshadow.localizers.perturbations import signal_db
from radioshadow.simulation.attacks import CASES
from radioshadow.training import collect_survey

NODE_SPACING_FT = 3
SPACINGS_FT = (3, 12)
PAPER_SNR = 5
NODE_ATTACKS = {
    "dead": "Dead nodes",
    "random-links": "Nodes with random readings",
    "replay-links": "Nodes replaying another place",
}


class Condition(NamedTuple):
    attack: str
    k: float
    """Nodes taken, or dB of noise."""


CLEAN = Condition("clean", 0)
STANDARD = tuple(Condition(case.attack, case.k) for case in CASES)
FAULTS = {
    CLEAN: True,
    Condition("noise", 10): True,
    Condition("random-links", 7): True,
    Condition("random-links", 14): True,
    Condition("random-reports", 7): True,
    Condition("replay-reports", 7): True,
    Condition("replay-links", 7): True,
    Condition("gain", 7): False,
    Condition("exaggerate", 10): False,
    Condition("flip", 7): False,
    Condition("cloak", 7): False,
}
"""Where naming the liars is measured, and whether defence training shows a network the like."""

PAPER_CNN, FOREWARNED_CNN, PAPER_BE_CNN = "cnn (paper)", "cnn (forewarned)", "be-cnn (paper)"
REPORTED = {PAPER_CNN: 100, FOREWARNED_CNN: 100, PAPER_BE_CNN: 90, "svm": 89, "knn": 51}
"""The paper's accuracies, in percent, at its SNR."""
GUARD = "consensus"
SCREENED = ("cnn", "resnet")


@dataclass(frozen=True)
class Scale:
    """How thoroughly to run the experiments."""

    name: str
    methods: tuple[str, ...]
    """Those that take part beside the paper's networks."""
    preset: Preset
    snrs: tuple[int, ...]
    shares_taken: tuple[float, ...]
    trials: int
    """Draws of the noise at the paper's SNR."""
    thinning: int
    """One frame in so many is used, to train and to test."""


FULL = Scale(
    "full",
    ("svm", "knn", "mle", "sparse-coding", "ann", "rti", "templates", "resnet", "cnn"),
    preset="default",
    snrs=(20, 15, 10, PAPER_SNR, 0, -5, -10, -15),
    shares_taken=(0.07, 0.14, 0.25, 0.36, 0.43, 0.72, 0.86),
    trials=30,
    thinning=1,
)
QUICK = Scale(
    "quick",
    ("svm", "knn", "rti", "cnn"),
    preset="quick",
    snrs=(15, PAPER_SNR, -10),
    shares_taken=(0.25,),
    trials=3,
    thinning=12,
)


@dataclass(frozen=True, eq=False)
class Mesh:
    """The captures as the nodes at one spacing saw them."""

    spacing_ft: int
    data: Dataset
    survey: Survey
    signal_db: float
    """The root mean square of the background-eliminated training frames."""
    raw_db: float
    """The same of the readings themselves."""

    @classmethod
    def of(cls, span: Dataset, spacing_ft: int, thinning: int) -> "Mesh":
        data = span.with_nodes(range(0, len(span.site.nodes), spacing_ft // NODE_SPACING_FT))
        data = replace(data, train=data.train[::thinning], test=data.test[::thinning])
        survey = collect_survey(data.site, [data.train], data.train_labels)
        raw_db = float(np.sqrt(np.nanmean(np.square(data.train.rss))))
        return cls(spacing_ft, data, survey, signal_db(survey), raw_db)

    @property
    def nodes(self) -> int:
        return len(self.data.site.nodes)

    @property
    def test_frames(self) -> int:
        """Those with a person, which are the ones that accuracy is a share of."""
        return int(np.isfinite(self.data.truth[self.data.scored, 0]).sum())

    @property
    def complete(self) -> bool:
        return self.spacing_ft == NODE_SPACING_FT

    @property
    def title(self) -> str:
        return f"{self.nodes} nodes, {self.spacing_ft} ft apart"

    @property
    def majority(self) -> int:
        return self.nodes // 2 + 1

    def noise(self, snr: float) -> Condition:
        return Condition("noise", round(self.signal_db / 10 ** (snr / 20), 3))

    @property
    def raw_noise(self) -> Condition:
        """The paper's SNR, if it were relative to the readings before background elimination."""
        return Condition("noise", round(self.raw_db / 10 ** (PAPER_SNR / 20), 3))

    def counts_taken(self, scale: Scale) -> list[int]:
        counts = {round(share * self.nodes) for share in scale.shares_taken}
        return sorted(counts - {0} | {self.majority})

    def curves(self, scale: Scale) -> list[Condition]:
        """The conditions that the figures show."""
        taken = [Condition(name, k) for name in NODE_ATTACKS for k in self.counts_taken(scale)]
        return [CLEAN, self.raw_noise, *map(self.noise, scale.snrs), *taken]


def guarded(name: str) -> str:
    return f"{name} + guard"


def line_up(mesh: Mesh, scale: Scale) -> list[Contender]:
    """Every method alone under every condition, and behind the guard under the standard attacks."""
    standard, faults = (STANDARD, FAULTS) if mesh.complete else ((), {})
    everything = [*mesh.curves(scale), *standard, *faults]
    paper = Settings(preset="paper")
    # The kindest reading: its defence training is the very noise of the paper's test.
    forewarned = replace(paper, defence_noise_db=mesh.noise(PAPER_SNR).k)
    alone = [
        Contender(PAPER_CNN, "cnn", False, paper),
        Contender(FOREWARNED_CNN, "cnn", False, forewarned),
        Contender(PAPER_BE_CNN, "be-cnn", False, paper),
        *(Contender(name, name, False, Settings(preset=scale.preset)) for name in scale.methods),
    ]
    contenders = []
    for each in alone:
        contenders.append(replace(each, attacks=everything))
        attacks = [*mesh.curves(scale), *standard] if each.name == "cnn" else standard
        if attacks and each.name != FOREWARNED_CNN:
            contenders.append(replace(each, name=guarded(each.name), guard=True, attacks=attacks))
    return [*contenders, Contender(GUARD, GUARD, attacks=everything)]
