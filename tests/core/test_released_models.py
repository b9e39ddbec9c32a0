"""Models of format 1. Release 0.1.0 wrote those in released/, which must never be written again.

All are of simulated rooms. `visits.npz` and `listenx.txt` hold the empty room and then someone on
each of the four surveyed spots, and 0.1.0 answered with just those spots. The `misread` models come
from a listenx log as 0.1.0 read it, and `channels-1.model` from the same frames as they were taken.
"""

from pathlib import Path

import numpy as np
import pytest
from core_samples import miss

import radioshadow as rs

RELEASED = Path(__file__).with_name("released")


def answers(model, name, guard=True):
    recording = rs.read_recording(RELEASED / name, model.site)
    return list(rs.locate(model, recording, track=False, guard=guard))


def assert_each_spot_is_found(model, fixes):
    empty, *visits = np.array_split(np.array(fixes), 5)
    assert {fix.state for fix in empty} == {"empty"} and not any(fix.suspect for fix in fixes)
    for spot, visit in zip(model.spots, visits, strict=True):
        assert all(len(fix.people) == 1 and miss(fix, spot) < 0.05 for fix in visit)


@pytest.mark.parametrize("guard", [True, False])
@pytest.mark.parametrize("method", ["consensus", "knn", "svm", "be-cnn", "cnn"])
def test_a_released_model_answers_as_it_did(method, guard):
    model = rs.load_model(RELEASED / f"{method}-1.model")
    assert_each_spot_is_found(model, answers(model, "visits.npz", guard))


def test_a_model_of_a_misread_log_is_realigned_and_a_sound_one_is_left_alone(caplog):
    sound = rs.load_model(RELEASED / "channels-1.model")
    assert not caplog.text and not any("realigned" in note for note in sound.notes)
    mended = rs.load_model(RELEASED / "misread-consensus-1.model")
    assert "realigned" in mended.notes[-1] and mended.notes[-1] in caplog.text
    assert np.nanmax(np.abs(mended.background.mean - sound.background.mean)) < 1
    assert np.nanmean(np.abs(mended.fingerprints.mean - sound.fingerprints.mean)) < 0.3


@pytest.mark.parametrize(("method", "guard"), [("consensus", True), ("knn", True), ("knn", False)])
def test_it_locates_from_the_log_read_right_and_is_saved_as_format_2(method, guard, tmp_path):
    model = rs.load_model(RELEASED / f"misread-{method}-1.model")
    fixes = answers(model, "listenx.txt", guard)
    assert_each_spot_is_found(model, fixes)
    rs.save_model(model, tmp_path / "new.model")
    again = rs.load_model(tmp_path / "new.model")
    assert again.notes == model.notes and answers(again, "listenx.txt", guard) == fixes
    np.testing.assert_array_equal(again.classifier_layout, model.classifier_layout)


def test_a_classifier_of_a_misread_log_is_shown_frames_as_it_learnt_them():
    model = rs.load_model(RELEASED / "misread-knn-1.model")
    with np.load(RELEASED / "misread-knn-1.model") as stored:
        as_learnt = stored["background/mean"]
    np.testing.assert_array_equal(model.background.mean.take(model.classifier_layout), as_learnt)
