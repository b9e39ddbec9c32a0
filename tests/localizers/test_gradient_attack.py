import numpy as np
import pytest

from radioshadow.data.frames import Recording
from radioshadow.errors import InputError
from radioshadow.evaluation.metrics import compare
from radioshadow.pipeline import locate
from radioshadow.simulation.attacks import Attacker, Knowledge, assert_budget, attack_recording
from radioshadow.simulation.gradient_attack import gradient_attack

FRAMES = 18


def wrong(model, rss, truth, guard):
    recording = Recording(np.arange(len(rss), dtype=float), rss, model.channels)
    return compare(locate(model, recording, False, guard), truth, model.site).wrong.mean()


@pytest.mark.parametrize("k", [0, 1, 16])
def test_it_keeps_to_its_nodes_and_to_readings_that_a_radio_could_send(yard, k):
    rss, truth = yard.standing.rss[:FRAMES], yard.truth[:FRAMES]
    forged, taken = gradient_attack(yard.model("cnn"), rss, truth, k)
    assert (taken.sum(axis=1) == k).all()
    for before, after, nodes in zip(rss, forged, taken, strict=True):
        assert_budget(before, after, nodes, "links", k)
    np.testing.assert_array_equal(forged, np.rint(forged).clip(-120, 0))
    np.testing.assert_array_equal(gradient_attack(yard.model("cnn"), rss, truth, k)[0], forged)


def test_it_beats_random_lies_and_the_guard_blunts_it(yard):
    model, honest, truth = yard.model("cnn"), yard.standing[::2], yard.truth[::2]
    junk, _ = attack_recording(
        honest, [Attacker("random-links", 2, Knowledge(yard.site.positions))]
    )
    harm = {
        guard: wrong(model, gradient_attack(model, honest.rss, truth, 2, 0, guard)[0], truth, guard)
        for guard in (False, True)
    }
    assert harm[False] >= max(0.8, wrong(model, junk.rss, truth, False) + 0.3)
    assert harm[True] <= 0.1


def test_where_it_gets_past_the_guard_no_certificate_vouches_for_the_answer(yard):
    model, honest, truth = yard.model("cnn"), yard.standing[::2], yard.truth[::2]
    forged = Recording(
        honest.times, gradient_attack(model, honest.rss, truth, 3)[0], model.channels
    )
    outcomes = compare(locate(model, forged, track=False), truth, model.site)
    assert not outcomes.wrong_despite(3).any()


def test_it_conjures_a_person_in_an_empty_room(yard):
    model, nobody = yard.model("cnn"), np.full((FRAMES, 2), np.nan)
    forged, _ = gradient_attack(model, yard.empty.rss[:FRAMES], nobody, 3, guard=False)
    assert wrong(model, forged, nobody, False) >= 0.8


def test_a_method_with_no_gradient_is_refused(yard):
    with pytest.raises(InputError, match="knn is not a network"):
        gradient_attack(yard.model("knn"), yard.standing.rss, yard.truth, 1)
