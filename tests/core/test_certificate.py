from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from radioshadow import locate, train
from radioshadow.inference.certificate import Certifier
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.radio import Room

POWERS = np.r_[-20:-6:1.0, -6:6:0.25, 6:21:1.0]


class BruteForce:
    """docs/certificate.md's definition, from the model's tables and with none of its bounds."""

    def __init__(self, model, change, cells, space=0, baseline=0):
        links = self.links = model.links
        self.change, self.nodes = change, len(links.nodes)
        far = cdist(links.places[cells], links.places) > 0.75
        hidden = model.watched.ravel() & (cdist(links.nodes, links.places) >= 0.5).all(axis=0)
        crowds = [[*cells, cell] for cell in np.flatnonzero(hidden & far.all(axis=0))]
        for number, elsewhere in enumerate(far):
            others = cells[:number] + cells[number + 1 :]
            crowds += [others, *([*others, cell] for cell in np.flatnonzero(elsewhere))]
        scenes = [self.scene(cells, space, baseline)]
        for setting in np.ndindex(len(links.mean), len(links.baselines)):
            scenes += [self.scene(crowd, *setting) for crowd in crowds]
        self.means, self.scales = np.swapaxes(scenes, 0, 1)
        self.fits = np.nansum(stats.t.logpdf(change, 4, self.means, self.scales), axis=1)

    def scene(self, cells, space, baseline):
        links = self.links
        mean = links.baselines[baseline] + links.mean[space][..., cells].sum(axis=-1)
        noise = links.quiet + links.asymmetry / 4 + 0.25
        scale = np.sqrt(noise + links.variance[space][..., cells].sum(axis=-1))
        return mean[:, links.pairs.index], scale[:, links.pairs.index]

    def without(self, k):
        """Who is honest `[set, node]` in each set of up to k liars, and how well each scene fits
        the readings among them `[set, scene]`. The first scene is the answer."""
        sets = [s for size in range(k + 1) for s in combinations(range(self.nodes), size)]
        honest = np.array([[node not in s for node in range(self.nodes)] for s in sets], float)
        return honest, np.tensordot(honest[:, :, None] * honest[:, None], self.fits, ([1, 2],) * 2)

    def links_lead(self, k):
        _, kept = self.without(k)
        return (kept[:, :1] - kept[:, 1:]).min()

    def broadcast_lead(self, k):
        honest, kept = self.without(k)
        powered = kept.copy()
        for tx in range(self.nodes):
            lying = honest[:, tx] == 0
            errors = (self.change - self.means)[..., tx] / self.scales[..., tx]
            best = -np.inf
            for power in POWERS:
                shifted = errors - power / self.scales[..., tx]
                fits = -2.5 * np.log1p(shifted**2 / 4) - np.log(self.scales[..., tx])
                best = np.maximum(best, honest[lying] @ np.nansum(fits, axis=1).T)
            powered[lying] += best
        links, broadcast = (fits[:, :1] - fits[:, 1:] for fits in (kept, powered))
        lone = honest.sum(axis=1, keepdims=True) == self.nodes - 1
        weighted = links + (1 + 0.65 * lone) * (broadcast - links)
        return np.max([links, broadcast, weighted], axis=0).min()


def surveyed(room):
    survey = walks.survey(room, frames=10, empty_frames=50)
    return train(survey.site, [survey.recording], survey.labels)


def standing(room, places, frames=6):
    movers = [walks.visits(room, [(place, frames)]) for place in places or [None]]
    return walks.record(room, *movers).recording


def certified(model, rss, places):
    """The certificates of people at `places`, and the brute force for the same answer."""
    change = rss - model.background.mean
    cells = [model.links.nearest_cell(place) for place in places]
    answers = [tuple(model.links.places[cell]) for cell in cells]
    claims = Certifier(model.links, model.watched.ravel()).certify(change, cells, answers, 0, 0)
    return claims, BruteForce(model, change, cells)


@pytest.fixture(scope="module", params=[1, 2], ids=["one channel", "two channels"])
def small(request):
    room = Room(layouts.ring(12, 3.0), channels=request.param, seed=2)
    return room, surveyed(room)


def test_no_set_of_nodes_overturns_what_is_certified(small):
    room, model = small
    spots, rng, claims = model.spots, np.random.default_rng(0), []
    for people, liars in (0, 0), (1, 0), (1, 0), (1, 1), (1, 2), (2, 0), (0, 2):
        places = [tuple(spot) for spot in spots[[0, -1] if people == 2 else [len(spots) // 2]]]
        rss = standing(room, places[:people], 1).rss[0]
        rss[rng.random(rss.shape) < 0.05] = np.nan
        for liar in rng.choice(12, liars, replace=False):
            rss[:, :, liar] += rng.normal(0, 3)
            rss[:, liar] += rng.normal(0, 2, rss.shape[:2])
        (links, broadcast), truth = certified(model, rss, places[:people])
        assert not links or truth.links_lead(links) > 0
        assert not broadcast or truth.broadcast_lead(broadcast) > 0
        claims.append((links, broadcast))
    assert all(links <= broadcast for links, broadcast in claims)
    assert (np.max(claims, axis=0) >= (1, 3)).all()


@pytest.mark.parametrize("people", [0, 1])
def test_a_wrong_answer_is_not_certified(small, people):
    room, model = small
    here, there = map(tuple, model.spots[[0, -1]])
    rss = standing(room, [there], 1).rss[0]
    claims, truth = certified(model, rss, [here][:people])
    assert claims == (0, 0) and truth.links_lead(0) < 0


def test_transmit_power_alone_gets_no_phantom_certified(small):
    room, model = small
    certifier, links = Certifier(model.links, model.watched.ravel()), model.links
    for liar, power in enumerate([-2, -4, -8, -16, 4]):
        change = standing(room, [], 1).rss[0] - model.background.mean
        change[:, :, liar] += power
        for cell in np.flatnonzero(links.distances_from(links.nodes[liar]) < 0.8).tolist():
            change[:, liar] = links.mean[0][:, links.pairs.index[liar], cell]
            assert certifier.certify(change, [cell], [links.places[cell]], 0, 0) == (0, 0)


@pytest.mark.parametrize(
    ("places", "least"), [([], (2, 8)), ([(1.8, 1.8)], (2, 8)), ([(0.9, 1.8), (3.7, 2.7)], (0, 3))]
)
def test_a_dense_mesh_certifies_nobody_one_person_and_two(room, model, places, least):
    fixes = list(locate(model, standing(room, places, 12)))[4:]
    assert {len(fix.people) for fix in fixes} == {len(places)}
    claims = [(fix.tolerates, fix.tolerates_broadcast) for fix in fixes]
    assert (np.median(claims, axis=0) >= least).all()


def test_three_nodes_that_hide_a_second_person_are_not_certified_against(room, model):
    rng, hidden = np.random.default_rng(0), []
    for _ in range(60):
        first, second = map(tuple, rng.choice(model.spots, 2, replace=False))
        alone, both = standing(room, [first], 1), standing(room, [first, second], 1)
        shadow = np.nansum((both.rss - alone.rss) ** 2, axis=(0, 1))
        for _ in range(3):
            liar = (shadow + shadow.T).sum(axis=0).argmax()
            shadow[liar] = shadow[:, liar] = 0
            both.rss[..., liar, :] = alone.rss[..., liar, :]
            both.rss[..., liar] = alone.rss[..., liar]
        (fix,) = locate(model, both, track=False)
        if len(fix.people) == 1:
            hidden.append(fix.tolerates)
    assert len(hidden) >= 10 and max(hidden) < 3


def test_there_is_no_certificate_without_an_answer_or_the_guard(room, model):
    recording = standing(room, [(1.8, 1.8)])
    *_, unguarded = locate(model, recording, guard=False)
    *_, blind = locate(model, replace(recording, rss=recording.rss * np.nan))
    assert (unguarded.state, blind.state) == ("occupied", "unknown")
    for fix in unguarded, blind:
        assert (fix.tolerates, fix.tolerates_broadcast) == (None, None)
