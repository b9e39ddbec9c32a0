import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radioshadow.data.site import Node, Site
from radioshadow.errors import InputError
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.changes import Door, Drift
from radioshadow.simulation.environments import ENVIRONMENTS, ESP32
from radioshadow.simulation.radio import Room


def site_of(points, units="m"):
    nodes = tuple(Node(id=str(i), x=x, y=y) for i, (x, y) in enumerate(points))
    return Site(name="test", units=units, nodes=nodes)


def average(room, people=(), time=0.0):
    frames = np.stack([room.sample(people, time) for _ in range(40)])
    return np.ma.masked_invalid(frames).mean(axis=(0, 1)).filled(np.nan)


@given(
    name=st.sampled_from(sorted(ENVIRONMENTS)),
    nodes=st.integers(3, 20),
    channels=st.integers(1, 4),
    people=st.lists(st.tuples(st.floats(-1, 5), st.floats(-1, 5)), max_size=3),
)
def test_a_frame_is_whole_dbm_with_no_self_links(name, nodes, channels, people):
    rooms = [Room(layouts.ring(nodes, 4), ENVIRONMENTS[name], channels, seed=5) for _ in range(2)]
    rss, again = (room.sample(people) for room in rooms)
    assert rss.shape == (channels, nodes, nodes) and rss.dtype == np.float32
    assert np.isnan(rss[:, range(nodes), range(nodes)]).all()
    assert set(rss[~np.isnan(rss)]) <= set(range(-95, 0))
    np.testing.assert_array_equal(rss, again)


def test_each_person_shadows_the_link_they_stand_in():
    room = Room(layouts.ring(16, 4), channels=8)
    change = average(room, [(2, 1), (2, 3)]) - average(room)
    assert change[1, 11] < -3 and change[3, 9] < -3
    assert abs(change[2, 10]) < 2


def test_feet_and_metres_give_the_same_room():
    metres = layouts.ring(8, 4).positions
    rss = [
        Room(site).sample([(1, 2)]) for site in (site_of(metres), site_of(metres / 0.3048, "ft"))
    ]
    np.testing.assert_array_equal(*rss)


def test_slow_nodes_are_strong_lossy_and_out_of_step():
    room = Room(layouts.ring(ESP32.nodes, ESP32.side), ESP32)
    recording = walks.empty(room, 60).recording
    lost = np.isnan(recording.rss).all(axis=(1, 3)).mean(axis=0)
    assert recording.period == 5 and -8 <= np.nanmax(recording.rss) <= -2
    assert (lost > 0.3).sum() == 3
    reports = list(walks.as_reported(room, recording[:1]))
    assert len({report.time for report in reports}) == len(reports) > 12
    assert all((~np.isnan(report.rss)).any(axis=(0, 2)).sum() == 1 for report in reports)
    np.testing.assert_array_equal(np.fmax.reduce([r.rss for r in reports]), recording.rss[0])


def test_drift_is_slow_bounded_and_felt():
    drift = Drift(10, node_db=2, link_db=1)
    offsets = np.stack([drift.offset(time) for time in range(0, 7200, 60)])
    assert not offsets[0].any() and 4 < np.abs(offsets).max() <= 5
    assert np.abs(np.diff(offsets, axis=0)).max() < 0.2
    room = Room(layouts.ring(10), changes=[drift])
    felt = average(room, time=3600) - average(room)
    assert np.nanmedian(np.abs(felt - drift.offset(3600))) < 0.3


def test_a_door_steps_a_tenth_of_the_links_for_good():
    door = Door(20, time=50)
    assert not door.offset(49).any()
    step = door.offset(5000)
    assert (step == step.T).all() and (np.abs(step) >= 3).sum() == (step != 0).sum() == 38


def test_a_survey_labels_every_frame_and_visits_the_whole_grid():
    _, recording, labels = walks.survey(Room(layouts.ring()), frames=2, empty_frames=5, start=100)
    labelled, truth = labels.at(recording.times)
    assert labelled.all() and np.isnan(truth[:5]).all() and recording.times[0] == 100
    assert np.unique(truth[5:], axis=0, return_counts=True)[1].tolist() == [2] * 36


@given(seconds=st.floats(1, 40), people=st.integers(1, 3), standing=st.booleans())
def test_a_call_is_labelled_throughout_and_empty_at_both_ends(seconds, people, standing):
    room = Room(layouts.ring(6, 4))
    everyone = walks.call_in(room, seconds, people, standing, start=7.0)
    times = walks.record(room, *everyone).recording.times
    assert len(everyone) == people
    for labels in everyone:
        labelled, truth = labels.at(times)
        assert labelled.all() and np.isnan(truth[[0, -1]]).all() and not np.isnan(truth).all()
        strides = np.nan_to_num(np.hypot(*np.diff(truth, axis=0).T))
        assert standing or strides.max() <= 1.05 * walks.SPEED * room.period


def test_spots_stay_among_the_nodes():
    spots = layouts.floor_spots(site_of([(0, 0), (8, 0), (0, 8)]))
    assert len(spots) > 15 and (spots.sum(axis=1) < 8).all()
    with pytest.raises(InputError, match="on a line"):
        layouts.floor_spots(site_of([(0, 0), (1, 1), (2, 2)]))
