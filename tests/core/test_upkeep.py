"""Improving a model without labels, and carrying it to changed boards."""

from dataclasses import replace

import numpy as np
import pytest
from core_samples import MIDDLE, Home, share, square, states

import radioshadow as rs
from radioshadow.data.frames import join
from radioshadow.evaluation.metrics import compare_with_labels
from radioshadow.simulation import walks


def error(model, capture):
    fixes = rs.locate(model, capture.recording)
    return np.nanmean(compare_with_labels(fixes, capture.labels, model.site).error)


def test_a_self_survey_places_a_later_walk_better():
    home = Home(square(10))
    learnt = rs.self_survey(home.model, walks.walk(home.room, 400).recording)
    later = walks.walk(home.room, 150)
    assert error(learnt, later) < 0.9 * error(home.model, later)


def test_train_surveys_by_itself_only_on_request_and_never_from_a_doubted_node():
    room = Home().room
    site, calibration, labels = walks.empty(room, 80)
    walk = walks.walk(room, 60, start=50).recording
    walk.rss[60:, 0, 5] = np.random.default_rng(0).integers(-90, -20, (len(walk) - 60, 16))
    recording = join([calibration, walk])
    assert not rs.train(site, recording, labels).surveyed
    model = rs.train(site, recording, labels, self_survey=True)
    learnt = np.isfinite(model.fingerprints.mean).any(axis=(0, 1))
    assert not learnt[5].any() and not learnt[:, 5].any() and learnt[0, 8]
    assert model.notes[-1].endswith("in doubt: 5")


def test_a_self_survey_of_an_empty_room_is_refused():
    home = Home()
    with pytest.raises(rs.InputError, match="one person walking about, and there are 0"):
        rs.self_survey(home.model, home.staying(None, 30))


def without(recording, node):
    return replace(recording, rss=np.delete(np.delete(recording.rss, node, 2), node, 3))


def lacking(site, node):
    return site.model_copy(update={"nodes": site.nodes[:node] + site.nodes[node + 1 :]})


def assert_sound(model, before, empty, walk):
    np.testing.assert_array_equal(model.fingerprints.spots, before.fingerprints.spots)
    assert model.site.zones == before.site.zones
    quiet, fixes = list(rs.locate(model, empty)), list(rs.locate(model, walk))
    assert states(quiet[10:]) == {"empty"} and share(fixes, "occupied") > 0.9
    assert not any(fix.findings for fix in quiet + fixes)


@pytest.mark.parametrize("still", [False, True], ids=["walking", "sitting"])
def test_a_board_is_replaced_with_someone_at_home(still):
    home = Home(surveyed=True)
    home.offset[5] += 9
    home.offset[:, 5] -= 7
    assert home.stay(None, 15)[-1].suspect == ("5",)
    lived_in = home.staying(MIDDLE, 60) if still else home.record(walks.stroll(home.room, 60))
    model = rs.refit(home.model, home.site, lived_in, replaced=["5"])
    off = model.background.mean - home.model.background.mean - home.offset
    assert np.nanmax(np.abs(off)) < 3
    np.testing.assert_array_equal(model.fingerprints.mean, home.model.fingerprints.mean)
    walk = home.record(walks.stroll(home.room, 30))
    assert_sound(model, home.model, home.staying(None, 30), walk)


def test_a_board_is_dropped_and_added_with_someone_at_home():
    home = Home(surveyed=True)
    lived_in, walk = (home.record(walks.stroll(home.room, seconds)) for seconds in (60, 30))
    empty = home.staying(None, 30)
    fewer = rs.refit(home.model, lacking(home.site, 5), without(lived_in, 5))
    assert_sound(fewer, home.model, without(empty, 5), without(walk, 5))
    again = rs.refit(fewer, home.site, lived_in)
    assert np.nanmedian(np.abs(again.background.mean - home.model.background.mean)[0, 5]) < 0.7
    assert_sound(again, home.model, empty, walk)


def test_a_classifier_outlives_a_replaced_board_but_not_a_dropped_one():
    home = Home()
    model = rs.train(*walks.survey(home.room, 6, 30), "knn")
    empty = home.staying(None, 10)
    assert rs.refit(model, home.site, empty, ["5"]).method == "knn"
    fewer = rs.refit(model, lacking(home.site, 5), without(empty, 5))
    assert fewer.method == "consensus" and "uses consensus" in fewer.notes[-1]


def test_what_cannot_be_refitted_is_refused_with_its_cause():
    home = Home()
    empty = home.staying(None, 10)
    for recording, replaced, cause in [
        (empty, "attic", "no node 'attic'"),
        (empty[:5], "5", "node 5 is in under 10"),
        (without(empty, 5), "5", "not of the site's 16 nodes"),
    ]:
        with pytest.raises(rs.InputError, match=cause):
            rs.refit(home.model, home.site, recording, [replaced])
