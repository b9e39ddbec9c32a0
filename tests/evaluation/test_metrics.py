import numpy as np
import pytest

from radioshadow.data.fix import Fix, Person
from radioshadow.data.labels import Labels, Span
from radioshadow.data.site import Node, Site
from radioshadow.errors import InputError
from radioshadow.evaluation import metrics

SITE = Site(name="test", nodes=tuple(Node(id=name, x=i, y=i % 2) for i, name in enumerate("abc")))
HERE, NOBODY = (1.0, 1.0), (np.nan, np.nan)


def seen(*places, time=0.0, **rest):
    return Fix(time, "occupied", tuple(Person(x, y, None, 0.1) for x, y in places), **rest)


@pytest.mark.parametrize(
    ("fix", "truth", "correct", "wrong", "error"),
    [
        (seen((1.4, 1.3)), HERE, True, False, 0.5),
        (seen((1.5, 1.0)), HERE, False, False, 0.5),
        (seen((1.8, 1.0)), HERE, False, True, 0.8),
        (seen((5, 5), HERE), HERE, False, False, 0.0),
        (Fix(0, "empty"), HERE, False, True, 4.0),
        (Fix(0, "unknown"), HERE, False, False, 4.0),
        (Fix(0, "empty"), NOBODY, True, False, np.nan),
        (Fix(0, "unknown"), NOBODY, False, False, np.nan),
        (seen(HERE), NOBODY, False, True, np.nan),
    ],
)
def test_each_kind_of_answer(fix, truth, correct, wrong, error):
    outcomes = metrics.compare([fix], np.array([truth]), SITE)
    assert (outcomes.correct[0], outcomes.wrong[0]) == (correct, wrong)
    assert outcomes.error[0] == pytest.approx(error, nan_ok=True)


def test_errors_are_in_metres_for_a_site_in_feet():
    feet = SITE.model_copy(update={"units": "ft"})
    assert metrics.compare([seen((10, 0))], np.array([(3.0, 0)]), feet).error == pytest.approx(
        0.048
    )


def test_scores_cover_only_labelled_frames():
    fixes = [
        seen(HERE, time=0, tolerates=5, tolerates_broadcast=8),
        seen((1, 4), time=1, tolerates=2, suspect=("b",)),
        Fix(2, "unknown"),
        seen((9, 9), time=5),
        Fix(10, "empty", tolerates=7),
    ]
    labels = Labels((Span(0, 2, HERE), Span(10, 11)))
    outcomes = metrics.compare_with_labels(fixes, labels, SITE)
    assert metrics.score(outcomes).to_dict() == pytest.approx(
        {
            "frames": 4,
            "occupied_frames": 3,
            "accuracy": 1 / 3,
            "mean_error_m": 7 / 3,
            "median_error_m": 3,
            "rmse_m": (25 / 3) ** 0.5,
            "presence": 0.75,
            "detected": 2 / 3,
            "read_empty": 0,
            "false_alarms": 0,
            "unknown": 0.25,
            "wrong": 0.25,
            "accusing": 0.25,
            "median_tolerates": 5,
            "median_tolerates_broadcast": 8,
        }
    )
    assert metrics.accused(outcomes, SITE) == {"b": 0.25}
    assert [outcomes.wrong_despite(liars).sum() for liars in (2, 3)] == [1, 0]


def test_a_figure_that_no_frame_bears_on_is_none():
    scores = metrics.score(metrics.compare([Fix(0, "empty")], np.array([NOBODY]), SITE))
    assert (scores.accuracy, scores.rmse_m, scores.median_tolerates) == (None, None, None)


def test_labels_that_match_nothing_are_an_error():
    with pytest.raises(InputError, match=r"match no frame.* from 50 s to 50 s"):
        metrics.compare_with_labels([Fix(50, "empty")], Labels((Span(0, 1),)), SITE)
