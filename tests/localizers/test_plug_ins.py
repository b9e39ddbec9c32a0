"""A researcher's own method: as an object, by entry point, and from scikit-learn."""

import importlib
import json
import sys
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from typer.testing import CliRunner

import radioshadow as rs
from radioshadow.cli.app import app
from radioshadow.evaluation.metrics import compare
from radioshadow.simulation.attacks import Attacker, Knowledge, attack_recording

PACKAGE = """
import numpy as np
from scipy.special import log_softmax

class Centroid:
    def __init__(self, means):
        self.means = means

    @classmethod
    def fit(cls, survey, settings, progress):
        change, classes = np.nan_to_num(survey.change), range(len(survey.spots) + 1)
        return cls(np.stack([change[survey.classes == c].mean(0) for c in classes]))

    def log_probabilities(self, change):
        return log_softmax(-np.nansum((change[:, None] - self.means) ** 2, (2, 3, 4)) / 20, 1)

    def to_arrays(self):
        return {"means": self.means}

    @classmethod
    def from_arrays(cls, arrays):
        return cls(arrays["means"])

class Unregistered(Centroid):
    pass
"""
ENTRY_POINTS = """
[radioshadow.localizers]
centroid = lab:Centroid
knn = lab:Centroid
ridge = sklearn.linear_model:RidgeClassifier
broken = lab:Missing
"""


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A package, laid out as pip installs one."""
    (tmp_path / "lab.py").write_text(PACKAGE)
    (tmp_path / "lab-1.dist-info").mkdir()
    (tmp_path / "lab-1.dist-info/METADATA").write_text("Name: lab\nVersion: 1\n")
    (tmp_path / "lab-1.dist-info/entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("lab")
    del sys.modules["lab"]


def accuracy(yard, model, recording, guard):
    fixes = rs.locate(model, recording, track=False, guard=guard)
    return compare(fixes, yard.truth, yard.site).correct.mean()


def test_an_object_is_what_locates_and_the_guard_protects_it(yard, lab):
    model = yard.train(lab.Unregistered)
    attacker = Attacker("random-links", 3, Knowledge(yard.site.positions))
    attacked, _ = attack_recording(yard.standing, [attacker])
    assert model.method == "Unregistered"
    assert accuracy(yard, model, attacked, False) <= 0.7
    assert accuracy(yard, model, attacked, True) >= 0.9
    model.classifier.means[:-1] = np.roll(model.classifier.means[:-1], 1, axis=0)
    assert accuracy(yard, model, yard.standing, True) <= 0.2


def test_the_command_line_trains_an_installed_method_and_its_file_opens(yard, lab, tmp_path):
    site, labels, survey, out = (tmp_path / n for n in ("s.toml", "l.csv", "r.csv", "m.model"))
    rs.write_site(yard.site, site)
    rs.write_labels(yard.labels, yard.site, labels)
    rs.write_recording(yard.survey, yard.site, survey)
    words = ["train", survey, "--site", site, "--labels", labels, "-o", out, "--method", "centroid"]
    result = CliRunner().invoke(app, list(map(str, words)))
    assert result.exit_code == 0, result.output
    model = rs.load_model(out)
    assert (model.method, type(model.classifier)) == ("centroid", lab.Centroid)
    assert accuracy(yard, model, yard.standing, False) >= 0.9


def test_a_registered_object_carries_its_name_and_ours_cannot_be_taken(yard, lab):
    assert yard.train(lab.Centroid).method == "centroid"
    assert type(yard.train("knn").classifier).__name__ == "Knn"
    assert rs.method_names() == (*rs.METHODS, "broken", "centroid", "ridge")


@pytest.mark.parametrize(
    "estimator", [ExtraTreesClassifier(20), make_pipeline(StandardScaler(), RidgeClassifier())]
)
def test_a_scikit_learn_classifier_works_as_it_is_and_is_left_unfitted(yard, estimator):
    model, again = yard.train(estimator), yard.train(estimator)
    assert accuracy(yard, model, yard.standing, False) >= 0.9
    assert not hasattr(estimator, "classes_")
    change = yard.standing.rss - model.background.mean
    np.testing.assert_array_equal(*(m.classifier.log_probabilities(change) for m in (model, again)))


def test_a_model_that_could_not_be_opened_again_is_not_saved(yard, lab, tmp_path):
    for method, cause in ((lab.Unregistered, "not installed"), ("ridge", "nothing is pickled")):
        with pytest.raises(rs.InputError, match=cause):
            rs.save_model(yard.train(method), tmp_path / "m.model")
    model = yard.train("centroid")
    model.classifier.means = np.array([object()])
    with pytest.raises(rs.InputError, match="'means' is not a plain array"):
        rs.save_model(model, tmp_path / "m.model")
    assert not (tmp_path / "m.model").exists()


def test_a_model_file_cannot_name_code_that_is_not_registered(yard, lab, tmp_path):
    rs.save_model(yard.train("centroid"), tmp_path / "m.model")
    with zipfile.ZipFile(tmp_path / "m.model") as old, zipfile.ZipFile(tmp_path / "x", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "header.json":
                content = json.dumps(json.loads(content) | {"method": "lab:Centroid"})
            new.writestr(name, content)
    with pytest.raises(rs.InputError, match="'lab:Centroid' is not installed"):
        rs.load_model(tmp_path / "x")


def answering(scores):
    return SimpleNamespace(fit=lambda *_: SimpleNamespace(log_probabilities=scores))


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        ("nothing", "choose from consensus, .*centroid"),
        ("broken", "registered as lab:Missing"),
        (len, "needs fit"),
        (LinearRegression(), "not a classifier"),
        (answering(lambda change: np.zeros((1, 2))), r"gives the shape \(1, 2\)"),
        (answering(lambda change: np.full((1, 10), change.sum())), "NaN when readings are missing"),
    ],
)
def test_what_is_no_method_is_refused_with_the_cause(yard, lab, method, cause):
    with pytest.raises(rs.InputError, match=cause):
        yard.train(method)
