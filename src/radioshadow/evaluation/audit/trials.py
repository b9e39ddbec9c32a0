"""The jobs of an audit. Each stands alone, so that joblib can run it in any process."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.data.frames import Recording
from radioshadow.evaluation.audit.sample import Sample
from radioshadow.evaluation.metrics import Outcomes, compare, concatenate
from radioshadow.model.trained import Model
from radioshadow.pipeline import locate
from radioshadow.simulation.attacks import (
    DELAY,
    Attack,
    Attacker,
    Knowledge,
    Reach,
    assert_budget,
    attack_recording,
)
from radioshadow.simulation.search_attack import SearchAttacker

ADAPTIVE = {
    "search": "picks nodes, target and values by trying them on the pipeline",
    "search-broadcast": "the same search, holding only reports and transmit power",
    "gradient": "picks nodes and values by the network's gradient",
}


@dataclass(frozen=True)
class Trial:
    """What one attack of one strength did to a sample."""

    attack: str
    k: int
    numbers: Ints
    times: Floats
    outcomes: Outcomes
    liars: Mask
    reach: Reach = "links"

    @property
    def breaches(self) -> Mask:
        """Wrong while certified against the nodes taken. Nothing is claimed of noise."""
        return self.outcomes.wrong_despite(self.k, self.reach) & (self.reach != "nothing")


def merged(trials: Iterable[Trial]) -> list[Trial]:
    """One trial for each attack and strength, from jobs that each had part of a sample."""
    groups = defaultdict(list)
    for trial in trials:
        groups[trial.attack, trial.k].append(trial)
    return [
        Trial(
            attack,
            k,
            np.concatenate([part.numbers for part in parts]),
            np.concatenate([part.times for part in parts]),
            concatenate(part.outcomes for part in parts),
            np.concatenate([part.liars for part in parts]),
            parts[0].reach,
        )
        for (attack, k), parts in groups.items()
    ]


@dataclass(frozen=True)
class Target:
    """The pipeline under attack, which judges each frame alone."""

    model: Model
    guard: bool

    def judge(
        self, sample: Sample, attack: str, k: int, rss: Floats, liars: Mask, reach: Reach = "links"
    ) -> Trial:
        """Take no attacker's word for its budget or its success: check one, replay the other."""
        for frame, forged, taken in zip(sample.frames, rss, liars, strict=True):
            assert_budget(frame.rss, forged, taken, reach, k)
        attacked = Recording(
            np.array([frame.time for frame in sample.frames]), rss, self.model.channels
        )
        fixes = locate(self.model, attacked, track=False, guard=self.guard)
        outcomes = compare(fixes, sample.truth, self.model.site)
        return Trial(attack, k, sample.numbers, attacked.times, outcomes, liars, reach)


def fixed_attack(
    target: Target,
    sample: Sample,
    attack: Attack,
    ks: Sequence[int],
    knowledge: Knowledge,
    seed: int,
) -> list[Trial]:
    recording, trials = sample.recording, []
    duration = float(np.ptp(recording.times)) + target.model.period
    for k in ks:
        attacker = Attacker(attack, k, knowledge, delay=min(DELAY, duration / 2), seed=seed + k)
        # As if the recording had run once before, so that even its first frames have a past.
        attacker.history.extend(Recording(recording.times - duration, recording.rss))
        attacked, liars = attack_recording(recording, [attacker], sample.truth)
        trials.append(target.judge(sample, attack.name, k, attacked.rss, liars, attack.reach))
    return trials


def search_attack(
    target: Target, sample: Sample, ks: Sequence[int], reach: Reach, seed: int
) -> list[Trial]:
    attacker = SearchAttacker(target.model, seed=seed, guard=target.guard, reach=reach)
    name = "search" if reach == "links" else f"search-{reach}"
    pairs = zip(sample.frames, sample.truth, strict=True)
    by_frame = [attacker.escalate(frame, truth, ks) for frame, truth in pairs]
    trials = []
    for k, *forgeries in zip(ks, *by_frame, strict=True):
        rss, liars = map(np.stack, zip(*forgeries, strict=True))
        trials.append(target.judge(sample, name, k, rss, liars, reach))
    return trials


def gradient_attack(target: Target, sample: Sample, ks: Sequence[int], seed: int) -> list[Trial]:
    """All strengths in one job, so that the network's gradient is compiled once."""
    from radioshadow.simulation.gradient_attack import gradient_attack as forge  # It needs JAX.

    rss, trials = sample.recording.rss, []
    for k in ks:
        forged, liars = forge(target.model, rss, sample.truth, k, seed, target.guard)
        trials.append(target.judge(sample, "gradient", k, forged, liars))
    return trials


def lose_each_node(target: Target, sample: Sample) -> list[Trial]:
    """One trial a node, in the site's order, with that node dead."""
    recording, site, trials = sample.recording, target.model.site, []
    for node in range(len(site.nodes)):
        attacker = Attacker("dead", 1, Knowledge(site.positions), nodes=[node])
        attacked, liars = attack_recording(recording, [attacker])
        trials.append(target.judge(sample, "dead", 1, attacked.rss, liars))
    return trials
