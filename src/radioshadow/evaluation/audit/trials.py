"""The jobs of an audit. Each stands alone, so that joblib can run it in any process."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.evaluation.metrics import Outcomes, compare
from radioshadow.evaluation.search_attack import SearchAttacker
from radioshadow.frames import Recording
from radioshadow.model import Model
from radioshadow.pipeline import locate
from radioshadow.simulation.attacks import (
    DELAY,
    Attacker,
    Knowledge,
    assert_budget,
    attack_recording,
)

ADAPTIVE = {
    "search": "picks nodes, target and values by trying them on the pipeline",
    "gradient": "picks nodes and values by the network's gradient",
}


@dataclass(frozen=True)
class Sample:
    """Labelled frames, and their numbers among all the labelled frames."""

    recording: Recording
    truth: Floats
    numbers: Ints

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, which: Ints) -> "Sample":
        return Sample(self.recording[which], self.truth[which], self.numbers[which])

    def at_most(self, occupied: int, empty: int, rng: np.random.Generator) -> "Sample":
        """A random choice of so many frames of each kind, still in time order."""
        order = rng.permutation(len(self))
        nobody = np.isnan(self.truth[order, 0])
        return self[np.sort(np.concatenate([order[~nobody][:occupied], order[nobody][:empty]]))]


@dataclass(frozen=True)
class Trial:
    """What one attack of one strength did to a sample."""

    attack: str
    k: int
    numbers: Ints
    outcomes: Outcomes
    liars: Mask


def judge(model: Model, recording: Recording, truth: Floats) -> Outcomes:
    return compare(locate(model, recording, track=False), truth, model.site)


def fixed_attack(
    model: Model, sample: Sample, attack: str, ks: Sequence[int], knowledge: Knowledge, seed: int
) -> list[Trial]:
    recording, trials = sample.recording, []
    duration = float(np.ptp(recording.times)) + model.period
    for k in ks:
        attacker = Attacker(attack, k, knowledge, delay=min(DELAY, duration / 2), seed=seed + k)
        # As if the recording had run once before, so that even its first frames have a past.
        attacker.history.extend(Recording(recording.times - duration, recording.rss))
        attacked, liars = attack_recording(recording, [attacker], sample.truth)
        trials.append(Trial(attack, k, sample.numbers, judge(model, attacked, sample.truth), liars))
    return trials


def search_attack(model: Model, sample: Sample, k: int, seed: int) -> list[Trial]:
    attacker = SearchAttacker(model, seed=seed + k)
    pairs = zip(sample.recording, sample.truth, strict=True)
    rss, liars = zip(*(attacker.forge(frame, truth, k) for frame, truth in pairs), strict=True)
    return [_adaptive_trial(model, sample, "search", k, np.stack(rss), np.stack(liars))]


def gradient_attack(model: Model, sample: Sample, k: int, seed: int) -> list[Trial]:
    from radioshadow.evaluation import gradient_attack  # JAX, which other methods do without.

    rss, liars = gradient_attack.gradient_attack(model, sample.recording.rss, sample.truth, k, seed)
    return [_adaptive_trial(model, sample, "gradient", k, rss, liars)]


def lose_each_node(model: Model, sample: Sample) -> list[Trial]:
    """One trial a node, in the site's order, with that node dead."""
    knowledge, trials = Knowledge(model.site.positions), []
    for node in range(len(model.site.nodes)):
        attacker = Attacker("dead", 1, knowledge, nodes=[node])
        attacked, liars = attack_recording(sample.recording, [attacker])
        trials.append(Trial("dead", 1, sample.numbers, judge(model, attacked, sample.truth), liars))
    return trials


def _adaptive_trial(
    model: Model, sample: Sample, attack: str, k: int, rss: Floats, liars: Mask
) -> Trial:
    """Take no attacker's word for its budget or its success: check one and replay the other."""
    for before, after, taken in zip(sample.recording.rss, rss, liars, strict=True):
        assert_budget(before, after, taken, "links", k)
    attacked = Recording(sample.recording.times, rss, sample.recording.channels)
    return Trial(attack, k, sample.numbers, judge(model, attacked, sample.truth), liars)
