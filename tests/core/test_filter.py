"""What the filter remembers: nobody is made up by repetition, and nobody fades."""

import numpy as np
import pytest
from core_samples import (
    DOOR,
    FAR_CORNER,
    MIDDLE,
    WITH_DOOR,
    Home,
    miss,
    share,
    square,
    states,
)

import radioshadow as rs
from radioshadow.inference import kernels
from radioshadow.inference.filter import Filter
from radioshadow.inference.likelihood import FrameLikelihood, Likelihood
from radioshadow.inference.motion import Motion
from radioshadow.model import coverage
from radioshadow.simulation import bodies, walks

PASSAGE = [(0, 0), (5, 0), (5, 2), (11, 2), (11, 3), (5, 3), (5, 5), (0, 5)]


def test_a_repeated_frame_adds_no_evidence():
    links = coverage.planned_links(square(8))
    model, tracker = Likelihood(links, True), Filter(links, Motion(links, links.on_floor), 0.5)
    shadow = links.pairs.both_ways(links.mean[0, ..., links.nearest_cell(MIDDLE)])
    readings = kernels.split(shadow, links.pairs.ends)
    penalties, beliefs = model.penalties(*np.zeros((3, 8), bool)), []
    for _ in range(40):
        tracker.update(FrameLikelihood(model, readings, model.quiet, penalties), 0.5, False)
        tracker.review(0.5)
        beliefs.append(tracker.tracks[0].belief)
    assert not tracker.novel and links.distances_from(MIDDLE)[beliefs[-1].argmax()] < 0.6
    np.testing.assert_allclose(beliefs[-1], beliefs[3], atol=1e-3)


def test_a_still_person_never_fades_and_the_room_is_empty_once_they_leave():
    home = Home()
    home.walk(DOOR, MIDDLE)
    fixes = home.stay(MIDDLE, 400)
    assert "empty" not in states(fixes) and share(fixes, "occupied") > 0.95
    assert miss(fixes[-1], MIDDLE) < 0.75
    home.walk(MIDDLE, DOOR)
    assert states(home.stay(None, 120)[-20:]) == {"empty"}


@pytest.mark.parametrize("fields", [{}, WITH_DOOR], ids=["no exits", "an exit"])
def test_a_fallen_person_is_kept(fields):
    home = Home(square(**fields))
    home.walk(DOOR, (4, 1), (4, 4), (1, 4), MIDDLE)
    lying = walks.Mover(walks.visits(home.room, [(MIDDLE, 480)]), bodies.LYING)
    assert "empty" not in states(home.watch(lying))
    assert home.pipeline.someone_inside


def test_with_no_exits_marked_someone_who_leaves_no_trace_is_dropped():
    home = Home()
    home.walk(DOOR, MIDDLE)
    assert states(home.stay(None, 120)[-20:]) == {"empty"}


@pytest.mark.parametrize("seed", range(2))
def test_with_exits_marked_someone_who_leaves_no_trace_is_kept_even_over_a_restart(seed):
    home = Home(square(**WITH_DOOR), seed=seed)
    home.walk(DOOR, (4, 1), (4, 4), (1, 4), MIDDLE)
    home.stay(MIDDLE, 10)
    fixes = home.stay(None, 120)
    home.pipeline.restore(home.pipeline.memory())
    assert "empty" not in states(fixes + home.stay(None, 60))


def test_someone_who_leaves_by_a_marked_exit_is_gone():
    home = Home(square(**WITH_DOOR))
    assert share(home.walk(DOOR, (4, 1), (4, 4), MIDDLE, DOOR), "occupied") > 0.8
    assert states(home.stay(None, 120)[-20:]) == {"empty"}
    assert not home.pipeline.someone_inside


def test_walking_on_to_unwatched_floor_is_out_of_sight_until_they_return():
    home = Home(square(outline=PASSAGE, **WITH_DOOR))
    assert home.stay(None, 120)[-1].state == "empty"
    home.walk(DOOR, (4, 1), (1, 4), MIDDLE, FAR_CORNER)
    fixes = home.stay(FAR_CORNER, 180)
    assert "empty" not in states(fixes) and fixes[-1].reason == "out_of_sight"
    home.walk(FAR_CORNER, MIDDLE)
    assert miss(home.stay(MIDDLE, 3)[-1], MIDDLE) < 0.75


def test_memory_carries_a_person_who_is_out_of_sight_over_a_restart():
    home = Home(square(outline=PASSAGE, **WITH_DOOR))
    home.walk(DOOR, (4, 1), (1, 4), MIDDLE, FAR_CORNER)
    memory = home.pipeline.memory()
    home.pipeline = rs.Pipeline(home.model)
    assert home.stay(FAR_CORNER, 30)[-1].state == "empty"
    home.pipeline.restore(memory)
    assert home.pipeline.someone_inside and "empty" not in states(home.stay(FAR_CORNER, 90))


def test_the_memory_of_another_mesh_is_refused():
    with pytest.raises(rs.InputError, match="does not fit this model"):
        Home().pipeline.restore(Home(square(12)).pipeline.memory())


def test_a_new_background_is_refused_while_someone_is_tracked():
    home = Home()
    home.walk(DOOR, MIDDLE)
    with pytest.raises(rs.InputError, match="someone is being tracked"):
        home.pipeline.rebase(home.staying(MIDDLE, 15))
    assert states(home.stay(MIDDLE, 3)) == {"occupied"}
    home.pipeline.rebase(home.staying(None, 15), force=True)
    assert not home.pipeline.someone_inside and home.stay(None, 5)[-1].state == "empty"


def test_a_background_with_someone_in_it_is_noticed_when_they_leave():
    home = Home()
    home.pipeline.rebase(home.staying(MIDDLE, 30))
    home.stay(MIDDLE, 10)
    home.walk(MIDDLE, DOOR)
    fixes = home.stay(None, 90)
    assert "empty" not in states(fixes)
    assert "stale_background" in {fix.reason for fix in fixes}
    home.pipeline.rebase(home.staying(None, 30), force=True)
    assert home.stay(None, 5)[-1].state == "empty"
