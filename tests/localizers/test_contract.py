"""What every method in the name table must do."""

import numpy as np
import pytest

from radioshadow.data.frames import Recording
from radioshadow.evaluation.metrics import compare
from radioshadow.io.model_file import load_model, save_model
from radioshadow.localizers import CLASSIFIERS, METHODS
from radioshadow.pipeline import locate
from radioshadow.simulation.attacks import Attacker, Knowledge, attack_recording


def alone(model, recording, **options):
    return list(locate(model, recording, track=False, **options))


@pytest.mark.parametrize("method", METHODS)
def test_a_method_locates_survives_liars_and_is_the_same_once_loaded(yard, method, tmp_path):
    model = yard.model(method)
    for guard in (True, False):
        outcomes = compare(alone(model, yard.standing, guard=guard), yard.truth, yard.site)
        assert outcomes.correct.mean() >= 0.9
        assert {fix.state for fix in alone(model, yard.empty, guard=guard)} == {"empty"}

    attacker = Attacker("random-links", 2, Knowledge(yard.site.positions))
    attacked, _ = attack_recording(yard.standing, [attacker])
    fixes = alone(model, attacked)
    assert compare(fixes, yard.truth, yard.site).correct.mean() >= 0.8

    silence = Recording(yard.empty.times, np.full_like(yard.empty.rss, np.nan), model.channels)
    assert {fix.state for fix in alone(model, silence, guard=False)} == {"unknown"}

    save_model(model, tmp_path / "yard.model")
    assert alone(load_model(tmp_path / "yard.model"), attacked) == fixes


@pytest.mark.parametrize("method", CLASSIFIERS)
class TestClassifier:
    def test_any_frames_get_probabilities_that_ignore_the_rest_of_the_batch(self, yard, method):
        model = yard.model(method)
        change = yard.standing.rss - model.background.mean
        change[0], change[1], change[2] = np.nan, 120, -120
        change[3, :, 2:] = np.nan
        before = change.copy()
        together = model.classifier.log_probabilities(change)
        apart = [model.classifier.log_probabilities(frame[None])[0] for frame in change]

        assert together.shape == (len(change), len(model.spots) + 1)
        assert np.isfinite(together).all()
        np.testing.assert_allclose(np.exp(together).sum(axis=1), 1, atol=1e-4)
        np.testing.assert_allclose(np.exp(apart), np.exp(together), atol=2e-3)
        np.testing.assert_array_equal(change, before)
        assert model.classifier.log_probabilities(change[:0]).shape == (0, together.shape[1])

    def test_noise_does_not_make_a_person_read_as_the_empty_area(self, yard, method):
        model = yard.model(method)
        change = yard.standing.rss - model.background.mean
        change += np.random.default_rng(0).normal(0, 6, change.shape)
        classes = model.classifier.log_probabilities(change).argmax(axis=1)
        assert np.mean(classes == len(model.spots)) <= 0.1

    def test_any_damaged_array_is_refused(self, yard, method):
        classifier = yard.model(method).classifier
        arrays = classifier.to_arrays()
        for name, array in arrays.items():
            for damaged in (array[None], np.full(array.shape, np.nan), array.astype(str)):
                with pytest.raises(ValueError, match=name):
                    type(classifier).from_arrays(arrays | {name: damaged})


@pytest.mark.parametrize("method", ["cnn", "svm"])
def test_the_same_seed_learns_the_same(yard, method):
    first, again = yard.model(method).classifier, yard.train(method).classifier
    np.testing.assert_equal(again.to_arrays(), first.to_arrays())
