from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from radioshadow import Frame, Labels, Pipeline, locate, read_recording, train
from radioshadow.data.frames import join
from radioshadow.evaluation.scorecard.figure import judged, staying
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.attacks import Attacker, Knowledge, attack_recording
from radioshadow.simulation.environments import OUTDOOR
from radioshadow.simulation.radio import Room


def attacked(recording, survey, name, k, **options):
    places = survey.labels.at(survey.recording.times)[1]
    knowledge = Knowledge(survey.site.positions, survey.recording.rss, places)
    return attack_recording(recording, [Attacker(name, k, knowledge, **options)])[0]


@pytest.mark.parametrize(
    ("attack", "reason"),
    [
        ("dead", "silent"),
        ("stuck", "stuck"),
        ("gain", "shifted"),
        ("random-links", "erratic"),
        ("random-reports", "erratic"),
        ("replay-reports", "contradicts"),
        ("replay-links", "contradicts"),
    ],
)
def test_each_fault_gets_its_reason(attack, reason, real):
    place = (12 * 0.3048, 9 * 0.3048)
    attacker = Attacker(attack, 3, real.knowledge, nodes=[3, 11, 24], seed=1)
    recording, _ = attack_recording(real.lingering(place, 40), [attacker], staying(place, 40))
    *_, fix = locate(real.surveyed, recording)
    assert {it.node: it.reason for it in fix.findings} == dict.fromkeys(["3", "11", "24"], reason)
    assert (fix.people[0].x, fix.people[0].y) == pytest.approx((12, 9), abs=0.1)


def test_a_shift_is_measured_and_its_links_are_listed(room, model):
    pipeline = Pipeline(model)
    for frame in walks.empty(room, 12).recording:
        frame.rss[:, 3] -= 9
        step = pipeline.step(frame)
    assert step.fix.findings[0].detail == "shifted by about -9 dB"
    assert {link.rx for link in step.falsified_links} == {"3"}
    assert np.median([link.off_by_db for link in step.falsified_links]) == pytest.approx(-9, abs=1)
    assert step.trust[3] < 0.3 < np.delete(step.trust, 3).min()


def test_one_bad_frame_is_forgiven_and_a_repaired_node_is_trusted_again(room, survey, model):
    quiet = walks.empty(room, 200).recording
    bad = attacked(quiet, survey, "random-links", 1, nodes=[2])
    fixes = list(locate(model, join([quiet[:5], bad[5:6], quiet[6:20], bad[20:30], quiet[30:]])))
    accused = [number for number, fix in enumerate(fixes) if fix.suspect]
    assert 21 <= accused[0] <= 25 and 40 <= accused[-1] <= 160
    assert accused == list(range(accused[0], accused[-1] + 1))


def test_a_node_is_dead_after_ten_seconds_and_a_lossy_one_never(room, model):
    recording = walks.empty(room, 60).recording
    recording.rss[:, :, 4] = recording.rss[:, :, :, 4] = np.nan
    recording.rss[np.arange(60) % 4 > 0, :, 9] = np.nan
    fixes = list(locate(model, recording))
    assert {fix.dead for fix in fixes if fix.time < 9} == {()}
    assert {fix.dead for fix in fixes if fix.time >= 10} == {("4",)}
    assert not any(fix.suspect for fix in fixes)


@pytest.mark.parametrize("k", [24, 28])
def test_a_frozen_mesh_is_not_an_empty_room(k, real):
    attacker = Attacker("stuck", k, real.knowledge, persistent=True)
    frames = join([real.lingering(None, 10), real.lingering((12 * 0.3048, 9 * 0.3048), 200, 5)])
    fixes = list(locate(real.surveyed, attack_recording(frames, [attacker])[0]))
    assert not any(fix.state == "empty" for fix in fixes if fix.time > 45)
    stuck = [int(it.node) for it in fixes[-1].findings if it.reason == "stuck"]
    assert stuck == np.flatnonzero(attacker.taken).tolist()


def test_a_liar_cannot_vouch_for_a_dead_node(room, survey, model):
    recording = walks.empty(room, 40).recording
    recording.rss[:, :, 4] = recording.rss[:, :, :, 4] = np.nan
    *_, fix = locate(model, attacked(recording, survey, "random-reports", 1, nodes=[11]))
    assert (fix.dead, fix.suspect) == (("4",), ("11",))


@pytest.mark.parametrize("db", [1, 3, 6, 10])
def test_noise_on_every_link_accuses_nobody(db, room, survey, model):
    recording = attacked(walks.walk(room, 30).recording, survey, "noise", db)
    assert not any(fix.suspect for fix in locate(model, recording))


@pytest.mark.parametrize("k", [17, 20, 24])
def test_junk_from_most_nodes_is_never_a_wrong_answer(k, real):
    frames = np.flatnonzero(np.isfinite(real.truth[:, 0]))[::4]
    attacker = Attacker("random-links", k, real.knowledge)
    recording, _ = attack_recording(real.span.test.recording[frames], [attacker])
    assert not judged(real.surveyed, recording, real.truth[frames], track=False).wrong.any()


@pytest.mark.parametrize("feet", [(3, 18), (6, 18), (15, 18), (12, 9)])
def test_a_person_whom_the_survey_missed_accuses_nobody(feet, real):
    place = (feet[0] * 0.3048, feet[1] * 0.3048)
    others = tuple(span for span in real.span.train.labels.spans if span.position != place)
    model = real.span_model(Labels(others))
    outcomes = judged(model, real.lingering(place, 30), staying(place, 30))
    assert not outcomes.accusing.any() and outcomes.error.mean() < 0.45


@pytest.mark.parametrize("nodes", [10, 28, 48])
def test_a_slow_walker_between_the_surveyed_spots_accuses_nobody(nodes):
    room = Room(layouts.ring(nodes), replace(OUTDOOR, period=0.1))
    site, recording, labels = walks.survey(room, frames=40, empty_frames=200)
    fixes = locate(train(site, [recording], labels), walks.walk(room, 150).recording)
    assert np.mean([bool(fix.suspect) for fix in fixes]) < 0.01


@pytest.mark.parametrize("people", [1, 2, 3])
def test_people_are_counted_and_accuse_nobody(people, room, model, free_model):
    places = [(0.9, 3.6), (3.5, 3.3), (2.2, 0.9)][:people]
    frames = [Frame(0.4 * number, room.sample(places)) for number in range(15)]
    for each in model, free_model:
        *_, fix = locate(each, frames)
        found = sorted((person.x, person.y) for person in fix.people)
        np.testing.assert_allclose(found, sorted(places), atol=0.35)
        assert not fix.suspect


@pytest.mark.parametrize(("capture", "people"), [("m-1.csv", 1), ("m-2.csv", 2)])
def test_real_walkers_are_counted_and_accuse_nobody(capture, people, real):
    recording = read_recording(real.folder / "span" / capture, real.span.site)
    for model in real.surveyed, real.span_model(real.span.train.labels.empty_spans()):
        fixes = list(locate(model, recording))
        assert np.mean([len(fix.people) == people for fix in fixes]) > 0.95
        assert not any(fix.suspect for fix in fixes)


@pytest.mark.parametrize("track", [False, True])
@pytest.mark.parametrize("guard", [False, True])
@pytest.mark.parametrize("alive", [0, 2, 8])
def test_too_few_nodes_are_never_an_empty_room(alive, guard, track, room, model):
    recording = walks.empty(room, 20).recording
    recording.rss[5:, :, alive:] = recording.rss[5:, :, :, alive:] = np.nan
    states = [fix.state for fix in locate(model, recording, track, guard)]
    assert set(states[:5]) == {"empty"} and set(states[13:]) == {"unknown"}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(seed=st.integers(0, 10_000), lost=st.floats(0, 1), wild=st.floats(0, 1))
def test_any_readings_give_a_well_formed_fix(seed, lost, wild, room, model, free_model):
    rng = np.random.default_rng(seed)
    recording = walks.walk(room, 3).recording
    chance = rng.random((2, *recording.rss.shape))
    rss = np.where(chance[0] < wild, rng.uniform(-200, 0, recording.rss.shape), recording.rss)
    recording = replace(recording, rss=np.where(chance[1] < lost, np.nan, rss))
    for fix in [*locate(model, recording), *locate(free_model, recording, track=False)]:
        assert bool(fix.people) == (fix.state == "occupied")
        assert all(np.isfinite([p.x, p.y, p.radius]).all() for p in fix.people)
