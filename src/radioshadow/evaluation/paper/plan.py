"""What is measured: which methods, on which meshes, under which conditions."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.frames import Recording
from radioshadow.data.site import Site
from radioshadow.io.datasets import Labelled, SpanSplit
from radioshadow.localizers.classifier import Preset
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


@dataclass(frozen=True)
class Contender:
    name: str
    method: str
    preset: Preset = "default"
    guarded_throughout: bool = False
    """Its guarded form meets every condition, and not only the standard attacks."""
    forewarned: bool = False
    """Its defence training is the very noise of the paper's test: the kindest reading."""

    @property
    def guarded_name(self) -> str:
        return self.name if self.method == "consensus" else f"{self.name} + guard"


PAPER_CNN = Contender("cnn (paper)", "cnn", "paper")
FOREWARNED_CNN = Contender("cnn (forewarned)", "cnn", "paper", forewarned=True)
PAPER_BE_CNN = Contender("be-cnn (paper)", "be-cnn", "paper")
SVM, KNN = Contender("svm", "svm"), Contender("knn", "knn")
CONSENSUS = Contender("consensus", "consensus", guarded_throughout=True)


@dataclass(frozen=True)
class Scale:
    """How thoroughly to run the experiments."""

    name: str
    contenders: tuple[Contender, ...]
    snrs: tuple[int, ...]
    shares_taken: tuple[float, ...]
    trials: int
    """Draws of the noise at the paper's SNR."""
    thinning: int
    """One frame in so many is used, to train and to test."""


_CNN = Contender("cnn", "cnn", guarded_throughout=True)
_SHARED = (PAPER_CNN, FOREWARNED_CNN, PAPER_BE_CNN, SVM, KNN)
FULL = Scale(
    "full",
    (*_SHARED, Contender("resnet", "resnet"), _CNN, CONSENSUS),
    snrs=(20, 15, 10, PAPER_SNR, 0, -5, -10, -15),
    shares_taken=(0.07, 0.14, 0.25, 0.36, 0.43, 0.72, 0.86),
    trials=30,
    thinning=1,
)
QUICK = Scale(
    "quick",
    (*_SHARED, replace(_CNN, preset="quick"), CONSENSUS),
    snrs=(15, PAPER_SNR, -10),
    shares_taken=(0.25,),
    trials=3,
    thinning=12,
)


@dataclass(frozen=True, eq=False)
class Mesh:
    """The captures as the nodes at one spacing saw them."""

    spacing_ft: int
    site: Site
    train: Labelled
    test: Recording
    truth: Floats
    signal_db: float
    """The root mean square of the background-eliminated training frames."""
    raw_db: float
    """The same of the readings themselves."""

    @classmethod
    def of(cls, split: SpanSplit, spacing_ft: int, thinning: int) -> "Mesh":
        step = spacing_ft // NODE_SPACING_FT
        site = Site(name=split.site.name, units=split.site.units, nodes=split.site.nodes[::step])
        train, test = (
            Recording(whole.times, whole.rss[..., ::step, ::step].copy())
            for whole in (split.train.recording[::thinning], split.test.recording[::thinning])
        )
        return cls(
            spacing_ft,
            site,
            Labelled(train, split.train.labels),
            test,
            split.test.labels.at(test.times)[1],
            signal_db(collect_survey(site, [train], split.train.labels)),
            float(np.sqrt(np.nanmean(np.square(train.rss)))),
        )

    @property
    def nodes(self) -> int:
        return len(self.site.nodes)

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

    def conditions(self, scale: Scale) -> dict[Condition, int]:
        """Every condition, with its number of trials."""
        once = [CLEAN, self.raw_noise, *map(self.noise, scale.snrs)]
        once += [Condition(name, k) for name in NODE_ATTACKS for k in self.counts_taken(scale)]
        once += STANDARD if self.complete else ()
        return dict.fromkeys(once, 1) | {self.noise(PAPER_SNR): scale.trials}
