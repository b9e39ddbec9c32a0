"""The certificate against brute force: every set of nodes, every rival, term by term."""

from functools import cache
from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from radioshadow import Frame, Pipeline, locate, train
from radioshadow.inference.verdict import NEAR, Judge
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.attacks import Attacker, Knowledge
from radioshadow.simulation.radio import Room


@cache
def small_mesh(nodes, channels, surveyed):
    room = Room(layouts.ring(nodes, 2.8), channels=channels, seed=nodes)
    site, recording, labels = walks.survey(room, frames=10, empty_frames=40)
    model = train(site, [recording], labels if surveyed else labels.empty_spans())
    knowledge = Knowledge(site.positions, recording.rss, labels.at(recording.times)[1])
    return room, model, knowledge


def leads(verdict, rivals):
    """`[rival, rx, tx]`: by how much each link prefers the answer, worked out scene by scene."""
    best, scorer, links = verdict.best, verdict.scorer, verdict.links
    terms = []
    for rival in rivals:
        residual, variance = scorer.expect(rival)
        terms.append(best.fit - scorer.fit(residual, variance + scorer.noises[best.noise]))
    return np.reshape(terms, (len(rivals), len(links.nodes), -1))


def survives(terms, k):
    nodes = range(terms.shape[1])
    return all(
        (terms[:, kept][:, :, kept].sum(axis=(1, 2)) > 0).all()
        for kept in map(list, combinations(nodes, len(nodes) - k))
    )


def judge(nodes, channels, surveyed, attack, liars, seed):
    room, model, knowledge = small_mesh(nodes, channels, surveyed)
    room.rng = np.random.default_rng(seed)
    spot = room.rng.choice(layouts.floor_spots(room.site))
    frame = Frame(0.0, room.sample([spot]))
    rss = Attacker(attack, liars, knowledge, seed=seed).forge(frame, tuple(spot)).rss
    verdict = Judge(model.links).examine(rss - model.background.mean, np.zeros_like(rss))
    if len(verdict.best.scene.places) != 1:
        return None, 0
    position = tuple(model.links.places[verdict.best.scene.places[0]])
    far = np.flatnonzero(model.links.distances_from(position) > NEAR)
    rivals = [verdict.best.scene.with_people(*places) for places in [(), *far[:, None]]]
    return leads(verdict, rivals), verdict.tolerates(position)


@given(
    nodes=st.sampled_from([8, 10, 12]),
    channels=st.sampled_from([1, 2]),
    surveyed=st.booleans(),
    attack=st.sampled_from(["dead", "random-links", "replay-links", "cloak", "noise"]),
    liars=st.integers(0, 2),
    seed=st.integers(0, 10_000),
)
def test_no_set_of_that_many_nodes_overturns_the_answer(**case):
    terms, tolerates = judge(**case)
    assert all(survives(terms, k) for k in range(1, tolerates + 1))


def test_no_set_of_that_many_nodes_overturns_empty():
    room, model, _ = small_mesh(12, 2, True)
    guard, claims = Judge(model.links), []
    for _ in range(10):
        change = room.sample() - model.background.mean
        verdict = guard.examine(change, np.zeros_like(change))
        floor = np.flatnonzero(guard.watched & ~model.links.beside_node)
        terms = leads(verdict, [verdict.best.scene.with_people(place) for place in floor])
        claims.append(verdict.tolerates(None))
        assert all(survives(terms, k) for k in range(1, claims[-1] + 1))
    assert max(claims) >= 1


def test_it_is_not_vacuous():
    cases = [judge(12, 2, True, "clean", 0, seed) for seed in range(10)]
    assert min(tolerates for _, tolerates in cases) >= 2
    assert not any(survives(terms, 2 * tolerates + 3) for terms, tolerates in cases)


def test_it_is_null_when_it_says_nothing(room, model):
    one, two = (Frame(0.0, room.sample(people)) for people in ([(1, 1)], [(1, 1), (3.5, 3)]))
    blind = Frame(0.0, np.full_like(one.rss, np.nan))
    tolerates = [fix.tolerates for fix in locate(model, [one, two, blind], track=False)]
    assert tolerates[0] > 0 and tolerates[1:] == [None, None]
    assert Pipeline(model, guard=False).step(one).fix.tolerates is None


def test_it_is_zero_while_the_tracker_coasts(room, model):
    *_, last = walks.stand(room, [model.spots[0]], 5).recording
    frames = [last, Frame(last.time + 0.4, room.sample())]
    before, after = locate(model, frames)
    assert before.tolerates > 0
    assert (after.state, after.tolerates) == ("occupied", 0)
