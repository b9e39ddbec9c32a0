from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest

from radioshadow.evaluation.metrics import compare
from radioshadow.io import datasets
from radioshadow.io.model_file import load_model
from radioshadow.io.recordings import read_recording
from radioshadow.localizers import layers
from radioshadow.localizers.classifier import Settings, flagged_nodes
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
    shown, forged = Perturber(survey, np.random.default_rng(0))(clean)
    differs = np.nan_to_num(np.abs(shown - clean))
    dead = (np.isnan(shown).all(axis=(1, 2)) & np.isnan(shown).all(axis=(1, 3))).any(axis=1)
    changed = (differs > 0).sum(axis=(1, 2, 3)) / np.isfinite(shown).sum(axis=(1, 2, 3)).clip(1)

    assert dead.mean() > 0.3
    assert np.mean(changed > 0.9) > 0.3
    assert np.mean((changed < 0.6) & (differs.max(axis=(1, 2, 3)) > 15)) > 0.02
    assert np.mean((changed == 0) & ~dead) > 0.02
    lying = forged.any(axis=(1, 2))
    assert 0.1 < lying.mean() < 0.25
    assert differs[..., 0, :].max(axis=(1, 2))[forged[:, 0, 0]].min() > 0
    assert np.isnan(np.diagonal(shown, axis1=2, axis2=3)).all()


def share_right(yard, model, network, recording):
    classes = network.log_probabilities(recording.rss - model.background.mean).argmax(axis=1)
    places = np.vstack([model.spots, [np.nan, np.nan]])
    return np.mean(np.linalg.norm(places[classes] - yard.truth, axis=1) < 0.1)


def zeroed(network, names):
    return replace(network, weights=network.weights | {n: 0 * network.weights[n] for n in names})


@pytest.mark.parametrize(
    ("method", "layer"),
    [
        ("cnn", ["wide", "narrow"]),
        ("cnn", ["second"]),
        ("be-cnn", ["second"]),
        ("resnet", ["stem"]),
        ("resnet", ["halving"]),
    ],
)
def test_with_a_convolution_zeroed_a_network_can_only_guess(yard, method, layer):
    model = yard.model(method)
    assert share_right(yard, model, model.classifier, yard.standing) >= 0.9
    blind = zeroed(model.classifier, layer)
    assert share_right(yard, model, blind, yard.standing) <= 1 / len(model.spots)


@pytest.mark.parametrize("method", ["cnn", "resnet"])
def test_a_network_names_junk_nodes_and_by_that_keeps_its_answer(yard, method):
    model, attacker = (
        yard.model(method),
        Attacker("random-links", 4, Knowledge(yard.site.positions)),
    )
    attacked, liars = attack_recording(yard.standing, [attacker])
    flagged = model.classifier.fault_probabilities(attacked.rss - model.background.mean) > 0.5
    assert flagged[liars].mean() >= 0.8
    assert flagged[~liars].mean() <= 0.02
    unscreened = zeroed(model.classifier, ["screen_second_out"])
    screened = share_right(yard, model, model.classifier, attacked)
    assert screened >= share_right(yard, model, unscreened, attacked) + 0.1


def test_a_network_with_no_screen_flags_nobody(yard):
    assert not flagged_nodes(yard.model("be-cnn").classifier, yard.standing.rss).any()


@pytest.mark.parametrize(
    ("method", "as_released"),
    [
        ("cnn", [-8.320, -7.734, -5.154, -2.268]),
        ("be-cnn", [-3.894, -5.057, -4.625, -0.784]),
    ],
)
def test_a_released_network_answers_as_it_did(method, as_released):
    model = load_model(Path(__file__).parents[1] / f"core/released/{method}-1.model")
    change = np.random.default_rng(0).normal(0, 3, (4, *model.background.mean.shape))
    change[:, :, 0] = np.nan
    answers = model.classifier.log_probabilities(change)[:, 0]
    np.testing.assert_allclose(answers, as_released, atol=2e-3)


def test_epochs_set_the_length_of_each_stage(yard):
    stages = {}
    frames = len(collect_survey(yard.site, [yard.survey], yard.labels).classes)
    settings = Settings(epochs=3)
    train(
        yard.site, yard.survey, yard.labels, "ann", settings, lambda s, n, _: stages.update({s: n})
    )
    assert stages == dict.fromkeys(["pretraining", "defence training"], -(-3 * frames // 48))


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
    assert accuracy("dead", 14, False, occupied) >= 95
    assert accuracy("noise", 6, False, occupied) >= 95
    assert np.mean([accuracy(case.attack, case.k, True, occupied[::5]) for case in CASES]) >= 95

    junk, liars = attack_recording(split.test.recording, [Attacker("random-links", 7, knowledge)])
    flagged = model.classifier.fault_probabilities(junk.rss - model.background.mean) > 0.5
    assert flagged[liars].mean() >= 0.95
    assert flagged[~liars].mean() <= 0.01

    last = list(locate(model, read_recording(captures / "span/s-12-9.csv", split.site)))[-1]
    assert [(round(person.x), round(person.y)) for person in last.people] == [(12, 9)]
