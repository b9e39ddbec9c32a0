"""Classifiers on surveys unlike the paper's: walked, tiny, and with no person in them."""

import numpy as np
import pytest

from radioshadow.data.survey import Survey
from radioshadow.evaluation.metrics import compare, compare_with_labels, score
from radioshadow.io import datasets
from radioshadow.localizers import CLASSIFIERS
from radioshadow.localizers.classifier import Settings
from radioshadow.localizers.registry import learner_of
from radioshadow.pipeline import locate
from radioshadow.progress import silent
from radioshadow.training import train

QUICK = Settings(preset="quick")


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_a_walk_one_way_teaches_the_way_back(captures, method):
    basement = datasets.basement(captures)
    model = train(basement.site, [basement.recording], basement.outbound, method, QUICK)
    fixes = locate(model, basement.recording)
    scores = score(compare_with_labels(fixes, basement.back, basement.site))
    assert scores.rmse_m <= 0.6
    assert scores.false_alarms == 0


@pytest.mark.parametrize(
    ("method", "preset"),
    [
        ("cnn", "quick"),
        ("be-cnn", "paper"),
        ("svm", "default"),
        ("knn", "default"),
        ("mle", "default"),
        ("sparse-coding", "default"),
    ],
)
def test_three_nodes_and_one_frame_of_one_spot_are_enough(method, preset):
    background = np.where(np.eye(3), np.nan, -60).astype(np.float32)[None]
    person = np.array([[0, -9, 0], [-9, 0, -2], [0, -2, 0]])
    change = np.stack([background + 60] * 7)
    change += np.random.default_rng(0).normal(0, 0.5, change.shape)
    change[[0, 5]] += person
    survey = Survey(change[:5], background, np.ones((1, 2)), np.array([0, 1, 1, 1, 1]))
    classifier = learner_of(method).fit(survey, Settings(preset=preset), silent)
    assert classifier.log_probabilities(change[5:]).argmax(axis=1).tolist() == [0, 1]


def test_without_a_survey_a_classifier_learns_from_the_physical_model(yard):
    model = train(yard.site, [yard.survey], yard.labels.empty_spans(), "cnn", QUICK)
    outcomes = compare(locate(model, yard.standing, track=False), yard.truth, yard.site)
    assert np.median(outcomes.error) <= 0.5
