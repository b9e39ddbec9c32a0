import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from radioshadow.data.frames import Recording
from radioshadow.errors import InputError
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.attacks import (
    ATTACKS,
    CASES,
    Attacker,
    Knowledge,
    assert_budget,
    attack_recording,
    lie_onsets,
)
from radioshadow.simulation.radio import Room

NODES = 12
SITE, RECORDING, LABELS = walks.survey(Room(layouts.ring(NODES, 3.7), channels=2), 3, 5)
TRUTH = LABELS.at(RECORDING.times)[1]
KNOWLEDGE = Knowledge(SITE.positions, RECORDING.rss, TRUTH)
OFF_DIAGONAL = ~np.eye(NODES, dtype=bool)
WHOLE_LINKS = {"dead", "outage", "random-links", "gain", "replay-links", "cloak"}
WITH_POWER = {"power", "replay-broadcast", "cloak-broadcast"}


def attacked(name, k, recording=RECORDING, knowledge=KNOWLEDGE, **options):
    attacker = Attacker(name, k, knowledge, **{"delay": 2.0, **options})
    result, liars = attack_recording(recording, [attacker], TRUTH)
    return result.rss, liars


def differs(a, b):
    return ~np.isclose(a, b, equal_nan=True)


def flat(levels):
    """Frames in which every link reads one level, which shows where a value was copied from."""
    links = np.where(OFF_DIAGONAL, np.float32(1), np.nan)
    return Recording(RECORDING.times, np.float32(levels)[:, None, None, None] * links)


@pytest.mark.parametrize("name", sorted(set(ATTACKS) - {"clean", "noise"}))
@given(k=st.integers(0, NODES), seed=st.integers(0, 99), persistent=st.booleans())
def test_an_attack_changes_only_what_its_nodes_hold(name, k, seed, persistent):
    rss, liars = attacked(name, k, seed=seed, persistent=persistent)
    held = liars[:, :, None] | (liars[:, None, :] & (name in WHOLE_LINKS | WITH_POWER))
    changed = differs(rss, RECORDING.rss).any(axis=1)
    assert not (changed & ~(held & OFF_DIAGONAL)).any()
    assert changed.any() == (k > 0)
    assert liars.sum(axis=1).max() == k and (liars[-1].sum() == k or name == "intermittent")
    heard = rss[~np.isnan(rss)]
    assert rss.dtype == np.float32 and (heard == np.rint(heard)).all() and (heard < 0).all()


@pytest.mark.parametrize("name", sorted(set(ATTACKS) - {"clean"}))
def test_the_seed_decides_an_attack_and_the_original_is_kept(name):
    before = RECORDING.rss.copy()
    first, again, other = (attacked(name, 3, seed=seed)[0] for seed in (1, 1, 2))
    assert not differs(first, again).any() and differs(first, other).any()
    assert not differs(before, RECORDING.rss).any()


def test_nodes_are_drawn_anew_or_kept_or_named():
    assert len(np.unique(attacked("dead", 3)[1], axis=0)) > len(RECORDING) / 2
    assert len(np.unique(attacked("dead", 3, persistent=True)[1], axis=0)) == 1
    assert (attacked("dead", 2, nodes=[7, 4])[1] == np.isin(range(NODES), [4, 7])).all()


def test_noise_has_the_stated_size_and_takes_no_node():
    rss, liars = attacked("noise", 6)
    assert np.nanstd(rss - RECORDING.rss) == pytest.approx(6, abs=0.2)
    assert not liars.any() and (np.isnan(rss) == np.isnan(RECORDING.rss)).all()


def test_random_values_fill_their_range():
    rss, _ = attacked("random-links", NODES)
    assert set(rss[:, :, OFF_DIAGONAL].ravel()) == set(range(-95, -34))


def test_a_kept_gain_is_one_shift_on_both_directions_throughout():
    shift = attacked("gain", 1, nodes=[4])[0] - RECORDING.rss
    shifts = np.concatenate([shift[:, :, 4], shift[:, :, :, 4]])
    assert 5 <= abs(np.nanmin(shifts)) <= 15 and np.nanmin(shifts) == np.nanmax(shifts)


def test_an_outage_is_a_stretch_of_wall_whatever_the_order_of_the_nodes():
    order = np.random.default_rng(0).permutation(NODES)
    _, liars = attacked("outage", 5, knowledge=Knowledge(SITE.positions[order]))
    along_the_wall = liars[:, np.argsort(order)]
    assert ((along_the_wall != np.roll(along_the_wall, 1, axis=1)).sum(axis=1) == 2).all()


def test_replays_come_from_elsewhere_and_the_cloak_from_the_empty_area():
    numbered = flat(-20 - np.arange(len(RECORDING)))
    knowledge = Knowledge(SITE.positions, numbered.rss, TRUTH)

    def sources(name):
        rss, _ = attacked(name, 1, numbered, knowledge, nodes=[0])
        return TRUTH[(-20 - rss[:, 0, 0, 1]).astype(int)]

    replayed = sources("replay-reports")
    assert not np.isnan(replayed).any() and np.nanmin(np.hypot(*(replayed - TRUTH).T)) > 0.75
    assert len(np.unique(replayed, axis=0)) <= 3, "the decoy moves only when the person reaches it"
    assert np.isnan(sources("cloak")).all()


def test_exaggerate_triples_the_change_from_empty():
    levels = flat(np.where(np.isnan(TRUTH[:, 0]), -50, -54))
    rss, _ = attacked(
        "exaggerate", 1, levels, Knowledge(SITE.positions, levels.rss, TRUTH), nodes=[0]
    )
    assert (rss[:, 0, 0, 1:] == -62).all()


def test_stuck_and_delayed_nodes_repeat_their_own_past():
    numbered = flat(-20 - np.arange(len(RECORDING)))
    assert (attacked("stuck", 1, numbered, nodes=[0])[0][:, 0, 0, 1] == -20).all()
    rss, liars = attacked("delay", 1, numbered, nodes=[0], delay=1.9)
    assert liars[5:, 0].all() and not liars[:5].any()
    assert (rss[5:, 0, 0, 1] == numbered.rss[:-5, 0, 0, 1]).all()


@pytest.mark.parametrize("name", sorted(WITH_POWER))
def test_honest_nodes_hear_a_broadcast_attacker_truly_but_for_its_power(name):
    shift = attacked(name, 2, nodes=[0, 1])[0] - RECORDING.rss
    heard = shift[:, :, 2:, :2]
    power = np.nanmax(heard, axis=(1, 2))
    assert (np.nanmin(heard, axis=(1, 2)) == power).all() and 3 < power.std() < 5.5
    if name == "power":
        assert np.nanmax(np.abs(shift[:, :, :2, 2:] - power[:, None, :, None])) == 0


def test_a_broadcast_attacker_that_tells_receivers_apart_is_caught():
    before, taken = np.full((1, NODES, NODES), -60.0), np.arange(NODES) == 0
    after = before - 3 * taken
    assert_budget(before, after, taken, "broadcast", 1)
    for reading in -62, np.nan:
        after[0, 5, 0] = reading
        with pytest.raises(AssertionError):
            assert_budget(before, after, taken, "broadcast", 1)


def lie_over_time(name, nodes=(0,)):
    """What an attack adds to ten minutes of an empty area, given a walk that is 20 dB weaker."""
    walk = flat(np.where(np.isnan(TRUTH[:, 0]), -50, -70))
    quiet = Recording(np.arange(600.0), np.repeat(walk.rss[:1], 600, axis=0))
    attacker = Attacker(name, len(nodes), Knowledge(SITE.positions, walk.rss, TRUTH), nodes=nodes)
    forged, liars = attack_recording(quiet, [attacker])
    return np.nan_to_num(forged.rss - quiet.rss)[:, 0], liars


def test_an_earlier_walk_is_replayed_in_its_order():
    numbered = flat(-20 - np.arange(len(RECORDING)))
    knowledge = Knowledge(SITE.positions, numbered.rss, TRUTH)
    sources = -20 - attacked("replay-walk", 1, numbered, knowledge, nodes=[0])[0][:, 0, 0, 1]
    steps = np.diff(knowledge.occupied.searchsorted(sources))
    assert (steps % len(knowledge.occupied) == 1).all()


def test_flip_reverses_the_change_from_empty():
    levels = flat(np.where(np.isnan(TRUTH[:, 0]), -50, -54))
    rss, _ = attacked("flip", 1, levels, Knowledge(SITE.positions, levels.rss, TRUTH), nodes=[0])
    assert (rss[:, 0, 0, 1] == np.where(np.isnan(TRUTH[:, 0]), -50, -46)).all()


def test_subtle_lies_are_few_or_brief_or_slow():
    assert lie_over_time("few-links")[0].any(axis=0).sum() == 3
    lie, liars = lie_over_time("intermittent")
    spells = np.diff(np.flatnonzero(np.diff(liars[:, 0])))
    assert (lie.any(axis=(1, 2)) == liars[:, 0]).all() and len(spells) > 15
    assert spells.min() >= 5 and spells.max() <= 31
    assert lie_over_time("ramp")[0][[0, 60, 120, 599], 0, 1].tolist() == [0, -10, -20, -20]
    creep = lie_over_time("creep")[0]
    assert np.abs(np.diff(creep, axis=0)).max() == 1 and 5 < np.abs(creep[-1]).max() <= 10


def test_a_lie_matters_once_it_has_been_2_db_off_over_ten_seconds():
    genuine = Recording(np.arange(100.0), np.full((100, 1, 3, 3), -60, np.float32))
    forged, liars = genuine.rss.copy(), np.tile([True, True, False], (100, 1))
    forged[50:, :, 0] -= 3  # 5 frames of 9 dB² are the first to average 4 over ten
    forged[:, :, 1] -= 1
    forged[:, :, 2] -= 9  # what an honest node hears is no lie of its own
    onsets = lie_onsets(genuine, Recording(genuine.times, forged), liars)
    assert onsets.tolist() == [54, np.inf, np.inf]


def test_framing_liars_all_lie_about_one_honest_node():
    liars, victims = np.nonzero(lie_over_time("frame-up", (2, 3, 7))[0].any(axis=0))
    assert liars.tolist() == [2, 3, 7] and len(set(victims) - {2, 3, 7}) == len(set(victims)) == 1


def test_attacks_compose():
    attackers = [
        Attacker("dead", 1, KNOWLEDGE, nodes=[1]),
        Attacker("gain", 1, KNOWLEDGE, nodes=[2]),
    ]
    result, liars = attack_recording(RECORDING, attackers)
    assert np.flatnonzero(liars.all(axis=0)).tolist() == [1, 2]
    assert np.isnan(result.rss[:, :, 1]).all()
    assert np.nanmin(np.abs(result.rss - RECORDING.rss)[:, :, 2]) >= 5


@given(seed=st.integers(0, 99), persistent=st.booleans())
def test_combined_attacks_take_different_nodes_and_the_dead_stay_dead(seed, persistent):
    attackers = [
        Attacker("dead", 3, KNOWLEDGE, persistent=persistent, seed=seed),
        Attacker("random-links", 4, KNOWLEDGE, persistent=persistent, seed=seed),
        Attacker("gain", 2, KNOWLEDGE, nodes=np.array([0, 1])),
    ]
    result, liars = attack_recording(RECORDING, attackers)
    gone = np.isnan(result.rss).all(axis=(1, 2)) & np.isnan(result.rss).all(axis=(1, 3))
    assert (liars.sum(axis=1) == 9).all() and (gone.sum(axis=1) == 3).all()
    assert not gone[:, :2].any() and (liars == liars[0]).all() == persistent


@pytest.mark.parametrize(("rx", "tx", "budget"), [(3, 4, 1), (3, 0, 1), (0, 3, 0)])
def test_overspending_the_budget_fails(rx, tx, budget):
    before = np.full((1, NODES, NODES), -60.0)
    after = before.copy()
    after[0, rx, tx] = np.nan
    with pytest.raises(AssertionError):
        assert_budget(before, after, np.arange(NODES) == 0, "reports", budget)


@pytest.mark.parametrize(
    ("name", "k", "cause"),
    [
        ("jam", 1, "no attack 'jam'"),
        ("dead", 13, "mesh that has 12"),
        ("dead", 1.5, "k = 1.5"),
        ("noise", -1, "k = -1"),
        ("noise", float("nan"), "k = nan"),
        ("cloak", 1, "empty area"),
        ("replay-links", 1, "person elsewhere"),
    ],
)
def test_an_impossible_attack_names_the_cause(name, k, cause):
    with pytest.raises(InputError, match=cause):
        attacked(name, k, knowledge=Knowledge(SITE.positions))


def test_the_table_names_known_attacks():
    assert len(set(CASES)) == 16 and {case.attack for case in CASES} <= set(ATTACKS)
