import jax
import numpy as np
import pytest

from radioshadow.evaluation.metrics import compare
from radioshadow.io import datasets
from radioshadow.io.recordings import read_recording
from radioshadow.localizers import layers
from radioshadow.localizers.perturbations import Perturber
from radioshadow.pipeline import locate
from radioshadow.simulation.attacks import CASES, Attacker, Knowledge, attack_recording
from radioshadow.training import collect_survey, train


@pytest.mark.parametrize("side", [1, 4, 7])
def test_pooling_is_ordinary_max_pooling(side):
    maps = np.random.default_rng(0).normal(size=(2, side, side, 3)).astype(np.float32)
    window = (1, 2, 2, 1)
    expected = jax.lax.reduce_window(maps, -np.inf, jax.lax.max, window, window, "SAME")
    np.testing.assert_array_equal(jax.jit(layers.max_pool)(maps), expected)


def test_defence_training_sees_dead_nodes_lies_noise_and_clean_frames(yard):
    survey = collect_survey(yard.site, [yard.survey], yard.labels)
    clean = survey.change.repeat(4, axis=0)
    shown = Perturber(survey, np.random.default_rng(0))(clean)
    differs = np.nan_to_num(np.abs(shown - clean))
    dead = (np.isnan(shown).all(axis=(1, 2)) & np.isnan(shown).all(axis=(1, 3))).any(axis=1)
    changed = (differs > 0).sum(axis=(1, 2, 3)) / np.isfinite(shown).sum(axis=(1, 2, 3)).clip(1)

    assert dead.mean() > 0.3
    assert np.mean(changed > 0.9) > 0.3
    assert np.mean((changed < 0.6) & (differs.max(axis=(1, 2, 3)) > 15)) > 0.02
    assert np.mean((changed == 0) & ~dead) > 0.05
    assert np.isnan(np.diagonal(shown, axis1=2, axis2=3)).all()


def test_on_span_the_default_cnn_meets_its_targets(captures):
    split = datasets.span_split(captures)
    model = train(split.site, [split.train.recording], split.train.labels, "cnn")
    everything = split.test.labels.at(split.test.recording.times)[1]
    knowledge = Knowledge(split.site.positions, split.test.recording.rss, everything)
    occupied = np.flatnonzero(np.isfinite(everything[:, 0]))

    def accuracy(attack, k, guard, frames):
        truth, attacker = everything[frames], Attacker(attack, k, knowledge, seed=7)
        attacked, _ = attack_recording(split.test.recording[frames], [attacker], truth)
        fixes = locate(model, attacked, track=False, guard=guard)
        return 100 * compare(fixes, truth, split.site).correct.mean()

    assert accuracy("clean", 0, False, occupied) >= 99
    assert accuracy("dead", 14, False, occupied) >= 90
    assert accuracy("noise", 6, False, occupied) >= 95
    assert np.mean([accuracy(case.attack, case.k, True, occupied[::5]) for case in CASES]) >= 92

    last = list(locate(model, read_recording(captures / "span/s-12-9.csv", split.site)))[-1]
    assert [(round(person.x), round(person.y)) for person in last.people] == [(12, 9)]
