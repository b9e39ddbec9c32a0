import math
from dataclasses import replace

import numpy as np
import pytest

from radioshadow import Frame, Pipeline, Recording, locate, train
from radioshadow.data.frames import join
from radioshadow.evaluation.metrics import compare_with_labels
from radioshadow.io import datasets
from radioshadow.simulation import bodies, environments, layouts, radio, walks
from radioshadow.simulation.attacks import Attacker, Knowledge, attack_recording


def place(fix):
    return fix.people[0].x, fix.people[0].y


def test_a_walker_is_followed_at_uneven_intervals_and_within_the_radius(room, model, free_model):
    site, recording, labels = walks.walk(room, 80)
    recording = recording[np.random.default_rng(0).random(len(recording)) < 0.5]
    for each in model, free_model:
        fixes = list(locate(each, recording))
        errors = compare_with_labels(fixes, labels, site).error
        assert errors.mean() < 0.2
        assert np.mean(errors < [fix.people[0].radius for fix in fixes]) > 0.9


def test_it_coasts_through_a_burst_of_loss_but_not_for_ever(room, model):
    recording = walks.stand(room, [model.spots[3]], 50).recording
    lost = np.random.default_rng(0).random(recording.rss.shape) < 0.99
    lost[:10] = lost[15:25] = False
    fixes = list(locate(model, replace(recording, rss=np.where(lost, np.nan, recording.rss))))
    assert all(math.dist(place(fix), model.spots[3]) < 0.1 for fix in fixes[:25])
    assert fixes[14].people[0].radius > fixes[9].people[0].radius
    assert {fix.state for fix in fixes[34:]} == {"unknown"}


def test_a_lost_person_is_found_again_at_once(room, free_model):
    spots = [(0.9, 0.9), (3.7, 3.7)]
    fixes = list(locate(free_model, walks.stand(room, spots, 10).recording))
    assert len(fixes[12].people) == 1 and math.dist(place(fixes[12]), spots[1]) < 0.3


def test_presence_ends_after_three_clear_frames_and_zones_are_named(room, model):
    stays = [(None, 5), ((0.9, 0.9), 5), (None, 1), ((0.9, 0.9), 3), (None, 5)]
    fixes = list(locate(model, walks.record(room, walks.visits(room, stays)).recording))
    assert "".join(fix.state[0] for fix in fixes) == "e" * 5 + "o" * 11 + "e" * 3
    assert fixes[7].people[0].zone == "door"


def test_a_clock_that_jumps_or_runs_back_stops_nothing(room, model):
    rss = walks.stand(room, [model.spots[3]], 6).recording.rss
    times = np.array([0, 0.4, 1e5, 1e5, 5, 5.4])
    assert {fix.state for fix in locate(model, Recording(times, rss))} == {"occupied"}


@pytest.mark.parametrize(("radius", "loss_db"), [(0.13, 14), (0.25, 20)], ids=["slim", "broad"])
@pytest.mark.parametrize("seed", range(3))
def test_a_slow_small_room_long_after_calibration(seed, radius, loss_db):
    environment = replace(environments.ESP32, body_loss_db=loss_db)
    room = radio.Room(layouts.ring(20, 3), environment, seed=seed)
    site, calibration, labels = walks.empty(room, 11)
    model = train(site, [calibration], labels)
    drift = np.random.default_rng(seed).normal(0, 1.5, (20, 20)).round().astype(np.float32)

    def later(capture):
        recording = replace(capture.recording, rss=capture.recording.rss + drift)
        return compare_with_labels(locate(model, recording), capture.labels, site)

    stays = walks.visits(room, [(tuple(spot), 4) for spot in layouts.floor_spots(site, 0.7)])
    visited = later(walks.record(room, walks.Mover(stays, bodies.PERSON._replace(radius=radius))))
    empty = later(walks.empty(room, 30))
    assert np.median(visited.error) < 0.2 and (visited.people == 1).mean() > 0.9
    assert empty.empty.mean() > 0.8 and not empty.occupied.any()
    assert not empty.suspect.any() and not visited.suspect.any()


@pytest.mark.parametrize("seed", range(3, 7))
def test_a_walker_in_the_gaps_of_a_dozen_nodes_is_not_an_empty_room(seed):
    echoing = replace(environments.ESP32, period=1.0, beam_db=0, echo=0.8, body_echo=0.4)
    room = radio.Room(layouts.ring(12, 4.5), echoing, seed=seed)
    site, calibration, labels = walks.empty(room, 45)
    fixes = locate(train(site, [calibration], labels), walks.walk(room, 300).recording)
    states = np.array([fix.state for fix in fixes])
    assert np.mean(states == "empty") < 0.02 and np.mean(states == "occupied") > 0.7


@pytest.mark.parametrize("dead", [(0, 1, 2), (4, 7, 9), (0, 1, 6)])
def test_a_real_walker_in_the_gap_left_by_dead_nodes_is_not_an_empty_room(dead, captures):
    walk = datasets.basement(captures)
    model = train(walk.site, [walk.recording], walk.outbound)
    attacker = Attacker("dead", 3, Knowledge(walk.site.positions), nodes=dead)
    recording, _ = attack_recording(walk.recording, [attacker])
    outcomes = compare_with_labels(locate(model, recording), walk.back, walk.site)
    assert not outcomes.empty[outcomes.present].any()
    assert outcomes.occupied[outcomes.present].mean() > 0.95


def test_a_pipeline_resumes_with_its_trust_and_takes_a_new_background(room, model):
    first, recording = Pipeline(model), walks.empty(room, 40).recording
    recording.rss[:, :, 6] += 10
    for frame in recording[:15]:
        first.step(frame)
    second = Pipeline(model)
    second.restore(first.memory())
    assert second.step(Frame(7.0, recording.rss[15])).fix.suspect == ("6",)
    second.rebase(recording[:30])
    visit = walks.stand(room, [model.spots[3]], 2, start=20).recording
    visit.rss[:, :, 6] += 10
    fixes = [second.step(frame).fix for frame in join([recording[30:], visit])]
    assert [(fix.state, fix.suspect) for fix in fixes[-3:-1]] == [("empty", ()), ("occupied", ())]
