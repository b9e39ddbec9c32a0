"""Changes that are not people, added to real frames of the empty area."""

import math
from dataclasses import replace

import numpy as np
import pytest

from radioshadow import Frame, Pipeline, locate
from radioshadow.data.frames import join
from radioshadow.model.body import detours
from radioshadow.simulation import changes
from radioshadow.simulation.attacks import whole_dbm

PLACE = (12 * 0.3048, 9 * 0.3048)


@pytest.fixture(scope="module", params=["surveyed", "survey-free"])
def span_model(request, real):
    labels = real.span.train.labels
    return real.span_model(labels if request.param == "surveyed" else labels.empty_spans())


def slowly(recording, start=0.0):
    """The same frames, 2 s apart."""
    return replace(recording, times=start + 2.0 * np.arange(len(recording)))


def shifted(recording, offset):
    return (Frame(frame.time, whole_dbm(frame.rss + offset(frame.time))) for frame in recording)


def at_place(fix):
    return len(fix.people) == 1 and math.dist((fix.people[0].x, fix.people[0].y), (12, 9)) < 1.5


def test_a_still_person_does_not_fade_in_an_hour_of_drift(real, span_model):
    frames = join([slowly(real.lingering(PLACE, 1800)), slowly(real.lingering(None, 90), 3600)])
    fixes = list(locate(span_model, shifted(frames, changes.Drift(28, seed=1).offset)))
    assert all(map(at_place, fixes[:1800]))
    # The empty capture is half an hour older, and only a survey has seen the area both ways.
    assert {fix.state for fix in fixes[1860:]} == {"empty"} or not span_model.surveyed
    assert np.mean([bool(fix.suspect) for fix in fixes]) <= 0.01


@pytest.mark.parametrize("seed", range(6))
def test_a_door_moved_as_someone_leaves_is_neither_a_person_nor_a_lie(seed, real, span_model):
    stays = [(PLACE, 10, 0), (None, 300, 20), (PLACE, 10, 620)]
    frames = join([slowly(real.lingering(place, n), start) for place, n, start in stays])
    fixes = list(locate(span_model, shifted(frames, changes.Door(28, 20, seed=seed).offset)))
    states = [fix.state for fix in fixes[14:310]]
    assert "occupied" not in states and set(states[-100:]) == {"empty"}
    assert not any(fix.suspect for fix in fixes)
    assert at_place(fixes[-1])


def test_a_fan_is_not_a_person_and_does_not_hide_one(real, span_model):
    rng = np.random.default_rng(0)
    near = detours(real.span.site.positions, np.array([1.5, 4.5])) < 0.1

    def flutter(time):
        draw = np.triu(rng.normal(0, 3, near.shape))
        return (draw + draw.T) * near * (time > 10)

    frames = join([slowly(real.lingering(None, 100)), slowly(real.lingering(PLACE, 10), 200)])
    fixes = list(locate(span_model, shifted(frames, flutter)))
    assert not any(fix.state == "occupied" or fix.suspect for fix in fixes[:100])
    assert {fix.state for fix in fixes[30:100]} == {"empty"}
    assert all(map(at_place, fixes[103:]))


def test_liars_cannot_walk_the_background_away(real, span_model):
    taken = np.isin(np.arange(28), [1, 9, 12, 17, 23])
    links = taken[:, None] | taken
    frames = join([slowly(real.lingering(None, 1200)), slowly(real.lingering(PLACE, 10), 2400)])
    pipeline = Pipeline(span_model)
    fixes = [pipeline.step(f).fix for f in shifted(frames, lambda time: links * -time / 120)]
    assert not any(fix.state == "occupied" for fix in fixes[:1200])
    assert fixes[-1].suspect == ("1", "9", "12", "17", "23") and at_place(fixes[-1])
    drift = pipeline.memory()["drift"][0]
    assert np.abs(drift[~links]).mean() < 0.6 and np.abs(drift[links]).mean() < 7
