import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.linear_model import Lasso
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from radioshadow.data.survey import Survey
from radioshadow.localizers import baselines
from radioshadow.localizers.knn import Knn
from radioshadow.localizers.mle import Mle
from radioshadow.localizers.sparse_coding import nonnegative_lasso
from radioshadow.localizers.svm import Svm


def overlapping(classes, each=12, seed=0):
    """Examples `[class, example, reading]` that are hard to tell apart, and frames among them."""
    rng = np.random.default_rng(seed)
    examples = rng.normal(size=(classes, 1, 9)) + 1.5 * rng.normal(size=(classes, each, 9))
    frames = 2 * rng.normal(size=(200, 1, 3, 3))
    return examples.astype(np.float32), np.arange(classes).repeat(each), frames


@pytest.mark.parametrize("classes", [2, 5])
def test_svm_agrees_with_scikit_learn_wherever_one_class_wins_every_contest(classes):
    examples, labels, frames = overlapping(classes)
    flat = examples.reshape(-1, 9)
    reference = SVC(kernel="linear", C=10 / (np.square(flat).sum(axis=1).mean() + 1))
    reference.fit(flat, labels)
    machine = Svm.separating(examples, 10)
    decided = machine.worst_margins(frames.reshape(-1, 9)).max(axis=1) > 0.01
    assert decided.mean() > 0.7
    np.testing.assert_array_equal(
        machine.log_probabilities(frames).argmax(axis=1)[decided],
        reference.predict(frames.reshape(-1, 9))[decided],
    )


def test_knn_agrees_with_scikit_learn_on_the_readings_that_were_heard():
    examples, labels, frames = overlapping(5)
    frames[:, 0, 0] = np.nan
    reference = KNeighborsClassifier(1).fit(examples.reshape(-1, 9)[:, 3:], labels)
    np.testing.assert_array_equal(
        Knn(examples, 1).log_probabilities(frames).argmax(axis=1),
        reference.predict(frames.reshape(-1, 9)[:, 3:]),
    )


def test_mle_agrees_with_scikit_learn_on_the_readings_that_were_heard():
    examples, labels, frames = overlapping(5)
    frames[:, 0, 0] = np.nan
    reference = GaussianNB().fit(examples.reshape(-1, 9)[:, 3:], labels)
    np.testing.assert_allclose(
        Mle(examples.mean(axis=1), examples.var(axis=1)).log_probabilities(frames),
        log_softmax(reference.predict_joint_log_proba(frames.reshape(-1, 9)[:, 3:]), axis=1),
        atol=1e-3,
    )


def test_the_sparse_code_is_the_lasso_of_scikit_learn():
    rng = np.random.default_rng(0)
    atoms = rng.normal(size=(20, 30))
    frame = atoms[3] + 0.5 * atoms[11] + rng.normal(0, 0.3, 30)
    reference = Lasso(4 / 30, positive=True, fit_intercept=False, tol=1e-9).fit(atoms.T, frame)
    code = nonnegative_lasso(atoms, atoms @ frame, 4)
    np.testing.assert_allclose(code, reference.coef_, atol=1e-4)
    assert np.argsort(-code)[:2].tolist() == [3, 11]


def test_a_long_survey_of_a_large_mesh_is_thinned_but_keeps_every_class():
    background = np.zeros((4, 64, 64), np.float32)
    classes = np.concatenate([np.arange(40).repeat(500), [40]])
    change = np.broadcast_to(background, (len(classes), *background.shape))
    thinned = baselines.thinned(Survey(change, background, np.zeros((40, 2)), classes))
    assert thinned.change.size <= baselines.MOST_READINGS
    assert set(thinned.classes) == set(classes)
