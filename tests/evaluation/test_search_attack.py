import numpy as np
import pytest

from radioshadow.data.frames import Frame
from radioshadow.evaluation.metrics import compare
from radioshadow.io.labels_file import read_labels
from radioshadow.io.recordings import read_recording
from radioshadow.pipeline import locate
from radioshadow.simulation.attacks import Attacker, Knowledge, assert_budget, attack_recording
from radioshadow.simulation.search_attack import SearchAttacker

KS = (0, 1, 2, 4, 16)


@pytest.fixture(scope="module")
def frames(model, room_folder):
    recording = read_recording(room_folder / "test.csv", model.site)[::4]
    return recording, read_labels(room_folder / "test-labels.csv", model.site).at(recording.times)[
        1
    ]


@pytest.fixture(scope="module")
def forgeries(model, frames):
    attacker = SearchAttacker(model)
    by_frame = [attacker.escalate(*pair, KS) for pair in zip(*frames, strict=True)]
    return dict(zip(KS, zip(*by_frame, strict=True), strict=True))


@pytest.fixture(scope="module")
def outcomes(model, frames, forgeries):
    def judged(forged):
        fixes = locate(model, [Frame(0.0, forgery.rss) for forgery in forged], track=False)
        return compare(fixes, frames[1], model.site)

    return {k: judged(forged) for k, forged in forgeries.items()}


def test_it_keeps_to_its_budget_and_to_whole_dbm(frames, forgeries):
    for k, forged in forgeries.items():
        for frame, (rss, liars) in zip(frames[0], forged, strict=True):
            assert_budget(frame.rss, rss, liars, "links", k)
            assert np.nanmax(np.abs(rss - np.rint(rss))) == 0 and np.nanmax(rss) <= 0


def test_more_nodes_never_do_less_and_all_of_them_always_win(outcomes):
    wrong = np.array([outcomes[k].wrong for k in KS], int)
    assert not wrong[0].any() and wrong[-1].all() and (np.diff(wrong, axis=0) >= 0).all()


def test_it_beats_a_replay_by_nodes_taken_at_random(model, frames, outcomes):
    recording, truth = frames
    replayer = Attacker("replay-links", 4, Knowledge(model.site.positions, recording.rss, truth))
    replayed, _ = attack_recording(recording, [replayer], truth)
    baseline = compare(locate(model, replayed, track=False), truth, model.site)
    assert outcomes[4].wrong.mean() > baseline.wrong.mean() + 0.2


def test_it_gets_no_wrong_answer_certified(outcomes):
    assert not any(outcomes[k].wrong_despite(k).any() for k in KS[1:])
