"""One frame's likelihood, with its gains and its lying nodes."""

from itertools import product

import numpy as np
import pytest
from core_samples import MIDDLE, square
from scipy import stats

from radioshadow.inference import kernels, peeling
from radioshadow.inference.likelihood import FrameLikelihood, Likelihood, Scene
from radioshadow.model.coverage import planned_links
from radioshadow.model.pairs import Pairs

LINKS = planned_links(square())
PERSON, NOBODY = Scene((LINKS.nearest_cell(MIDDLE),)), Scene()


def drawn(scene, noise=0.5):
    """The change `[channel, rx, tx]` that the model itself expects, with noise."""
    mean = LINKS.pairs.both_ways(LINKS.mean[0][..., list(scene.cells)].sum(axis=-1))
    return mean + np.random.default_rng(0).normal(0, noise, mean.shape).astype(np.float32)


def likelihood(change, guarded=True):
    model, honest = Likelihood(LINKS, guarded), np.zeros((3, 16), bool)
    readings = kernels.split(change, LINKS.pairs.ends)
    return FrameLikelihood(model, readings, model.quiet, model.penalties(*honest))


def test_a_term_is_the_log_density_of_students_t_up_to_a_constant():
    gaps = [
        kernels.student(np.float32(error), np.float32(variance))
        - stats.t.logpdf(error, 4, scale=variance**0.5)
        for error, variance in product([0, 0.7, -5, 40], [0.1, 1, 30])
    ]
    assert np.ptp(gaps) < 0.02


@pytest.mark.parametrize(("truth", "rival"), [(PERSON, NOBODY), (NOBODY, PERSON)])
def test_the_true_scene_wins_and_blames_nobody(truth, rival):
    frame = likelihood(drawn(truth))
    found = frame.explain(truth)
    assert found.score > frame.explain(rival).score + 10
    assert not found.states.any() and not found.gains.any()


def test_a_scan_peaks_at_the_person_and_equals_the_difference_of_terms():
    frame = likelihood(drawn(PERSON))
    view = frame.view(frame.explain(PERSON))
    gains = frame.scan(view, NOBODY, 0, 1.0)
    assert LINKS.distances_from(MIDDLE)[gains.argmax()] < 0.3
    fits = [kernels.total_fit(view, frame.effect(it)) for it in (PERSON, NOBODY)]
    assert gains[PERSON.cells[0]] == pytest.approx(fits[0] - fits[1], abs=0.05)


def test_a_missing_reading_is_no_evidence():
    frame = likelihood(np.full((1, 16, 16), np.nan, np.float32))
    assert not frame.scan(frame.view(frame.explain(NOBODY)), NOBODY, 0, 1.0).any()


def test_no_single_link_can_veto_a_scene():
    def cost(db):
        change = drawn(NOBODY)
        change[0, [2, 9], [9, 2]] -= db
        return likelihood(change, guarded=False).explain(NOBODY).score

    assert cost(0) - cost(40) < 20


@pytest.mark.parametrize("side", [0, 1], ids=["receiver", "sender"])
def test_a_nodes_gain_is_fitted_and_costs_only_its_penalty(side):
    change = drawn(PERSON)
    clean = likelihood(change).explain(PERSON)
    np.moveaxis(change, side + 1, 0)[5] -= 8
    found = likelihood(change).explain(PERSON)
    assert np.argwhere(found.gains).tolist() == [[side, 5]] and not found.states.any()
    assert found.gains[side, 5] == pytest.approx(-8, abs=0.6)
    assert clean.score - found.score == pytest.approx(LINKS.parameters.gain_penalty, abs=2)


def test_a_gain_that_all_share_is_free():
    found = likelihood(drawn(NOBODY) - 4).explain(NOBODY)
    assert found.paid == 0 and not found.states.any()
    assert found.gains.sum(axis=0) == pytest.approx(-4, abs=0.3)


def test_noise_everywhere_is_noise_and_sets_nobody_aside():
    found = likelihood(drawn(PERSON, noise=4)).explain(PERSON)
    assert LINKS.parameters.receiver_noise[found.white] >= 2.5 and not found.states.any()


def test_peeling_sets_aside_just_the_liars_and_tells_reports_from_links():
    change, junk = drawn(PERSON), np.random.default_rng(1).uniform(-25, 25, (3, 16))
    change[0, 3], change[0, 11], change[0, :, 11] = junk
    states = likelihood(change).explain(PERSON).states
    assert {n: s for n, s in enumerate(states) if s} == {3: peeling.REPORTS, 11: peeling.JUNK}
    assert not likelihood(change, guarded=False).explain(PERSON).states.any()


@pytest.mark.parametrize("seed", range(10))
def test_peeling_returns_the_score_of_its_states_and_no_one_change_betters_it(seed):
    rng, pairs = np.random.default_rng(seed), Pairs(6)
    fits, lies = rng.normal(0, 3, (2, 4, 15)).astype(np.float32)
    penalties = rng.uniform(1, 5, (3, 6)).astype(np.float32)

    def total(states):
        terms = (peeling._term(fits, lies, p, *states[ends]) for p, ends in enumerate(pairs.ends.T))
        return sum(terms) - sum(penalties[min(s, 2) - 1, n] for n, s in enumerate(states) if s)

    score, states, _ = peeling.peel(fits, lies, penalties, pairs.index)
    assert score == pytest.approx(total(states), abs=0.01)
    for node, state in product(range(6), range(4)):
        changed = states.copy()
        changed[node] = state
        assert total(changed) < score + 0.01
