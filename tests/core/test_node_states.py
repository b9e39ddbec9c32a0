"""Which nodes are named, and for what."""

import numpy as np
import pytest
from core_samples import DOOR, MIDDLE, Home, findings, miss, share, square, states

import radioshadow as rs
from radioshadow.simulation import walks


@pytest.mark.parametrize(
    ("lost", "reason"),
    [([np.s_[5]], "deaf"), ([np.s_[:, 5]], "unheard"), ([np.s_[5], np.s_[:, 5]], "silent")],
)
def test_a_node_that_stops_reporting_or_being_heard_is_named_until_it_returns(lost, reason):
    home = Home()
    for links in lost:
        home.offset[links] = np.nan
    fixes = home.stay(None, 20)
    assert not fixes[10].findings and findings(fixes[-1]) == {"5": reason}
    assert fixes[-1].dead == ("5",) * (reason == "silent") and not fixes[-1].suspect
    home.offset[:] = 0
    assert not home.stay(None, 3)[-1].findings


def test_fifteen_of_sixteen_nodes_can_be_unheard_and_the_mesh_is_then_blind():
    home = Home()
    home.offset[:, 1:] = np.nan
    fix = home.stay(None, 20)[-1]
    assert (fix.state, fix.reason) == ("unknown", "blind")
    assert [findings(fix).get(node) for node in home.site.ids[1:]] == ["unheard"] * 15


def test_a_frozen_mesh_is_blind_within_seconds():
    home = Home()
    fixes = home.feed([home.staying(None, 1).rss[0]] * 40)
    assert {fix.reason for fix in fixes[10:]} == {"blind"}
    assert set(findings(fixes[-1]).values()) == {"stuck"}
    assert home.stay(None, 10)[-1].state == "empty"


def test_one_node_that_repeats_its_report_is_stuck():
    home = Home()
    rss = home.record(walks.stroll(home.room, 30)).rss
    rss[:, :, 5] = home.model.background.mean[:, 5].round()
    assert findings(home.feed(rss)[-1]) == {"5": "stuck"}


def test_a_node_that_is_switched_off_is_neither_missed_nor_believed():
    nodes = square().model_dump()["nodes"]
    nodes[5]["enabled"] = False
    home = Home(square(nodes=nodes))
    fixes = home.stay(None, 20)
    rss = home.staying(None, 20).rss
    rss[:, 0, 5], rss[:, 0, :, 5] = np.random.default_rng(0).integers(-90, -20, (2, len(rss), 16))
    fixes += home.feed(rss)
    assert states(fixes) == {"empty"} and not any(fix.findings for fix in fixes)


def test_nodes_that_juggle_their_power_are_named_and_make_no_phantom():
    home = Home()
    rss = home.staying(None, 60).rss
    rss[..., [2, 7, 12]] += np.random.default_rng(0).integers(-10, 11, (len(rss), 1, 1, 3))
    fixes = home.feed(rss)
    assert "occupied" not in states(fixes)
    assert findings(fixes[-1]) == dict.fromkeys(["2", "7", "12"], "erratic")
    assert {node for fix in fixes for node in fix.suspect} == {"2", "7", "12"}


@pytest.mark.parametrize("liars", [[2], [2, 7, 12]])
def test_liars_cannot_frame_an_honest_node(liars):
    home = Home()
    home.offset[liars, 9] = -12
    fixes = home.watch(walks.stroll(home.room, 90))
    assert {node for fix in fixes for node in fix.suspect} <= set(map(str, liars))


def test_a_node_that_cloaks_a_walker_is_named():
    home = Home()
    rss = home.record(walks.stroll(home.room, 120)).rss
    rss[:, :, 6] = home.staying(None, 125).rss[: len(rss), :, 6]
    fixes = home.feed(rss)
    assert {it for fix in fixes for it in findings(fix).items()} == {("6", "contradicts")}
    assert share(fixes, "occupied") > 0.9


def shift(home, db):
    home.offset[5] += db
    home.offset[:, 5] += db


@pytest.mark.parametrize("db", [3, -4, 5, -5])
def test_a_small_steady_shift_is_absorbed(db):
    home = Home()
    shift(home, db)
    fixes = home.stay(None, 150)
    assert "occupied" not in states(fixes) and states(fixes[-60:]) == {"empty"}
    assert not any(fix.findings for fix in fixes[-60:])
    assert np.median(home.pipeline.memory()["drift"][0, 5]) == pytest.approx(db, abs=1)


def test_a_large_shift_is_named_until_it_is_accepted_with_someone_at_home():
    home = Home()
    shift(home, -10)
    [finding] = home.stay(None, 60)[-1].findings
    assert (finding.node, finding.reason) == ("5", "shifted") and "-10 dB" in finding.detail
    home.walk(DOOR, MIDDLE)
    assert home.stay(MIDDLE, 10)[-1].suspect == ("5",)
    home.pipeline.accept_shift("5")
    fixes = home.stay(MIDDLE, 30)
    assert states(fixes) == {"occupied"} and miss(fixes[-1], MIDDLE) < 0.75
    home.walk(MIDDLE, DOOR)
    fixes += home.stay(None, 120)
    assert fixes[-1].state == "empty" and not any(fix.findings for fix in fixes[10:])
    with pytest.raises(rs.InputError, match="no node 'attic'"):
        home.pipeline.accept_shift("attic")
