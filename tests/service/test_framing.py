"""From reports to frames, on a clock that the tests wind."""

import threading
from types import SimpleNamespace

import numpy as np
import pytest
from service.parts import SITE, Scene

from radioshadow.data.frames import Frame
from radioshadow.pipeline import Pipeline
from radioshadow.service import clock
from radioshadow.service.ingest import receiver
from radioshadow.service.ingest.receiver import Receiver
from radioshadow.service.ingest.roster import MAX_STRANGERS

HOURS = 5 * 3600


class Bench:
    """An receiver whose waiting moves the clocks on and delivers the reports that fall due."""

    def __init__(self, monkeypatch, site=SITE, channels=("0",), period=1.0):
        self.now, self.wall_offset, self._due = 100.0, 1.8e9, []
        clocks = SimpleNamespace(monotonic=lambda: self.now, time=self.wall)
        monkeypatch.setattr(receiver, "time", clocks)
        monkeypatch.setattr(clock, "time", clocks)
        monkeypatch.setattr(receiver, "threading", SimpleNamespace(Condition=self._condition))
        self.receiver = Receiver(site.name)
        self.receiver.arrange(site, channels, period)

    def wall(self):
        return self.now + self.wall_offset

    def _condition(self):
        condition = threading.Condition()
        condition.wait = self._wait
        return condition

    def _wait(self, seconds):
        self.now = min(self.now + seconds + 1e-9, self._due[-1][0] if self._due else np.inf)
        while self._due and self._due[-1][0] <= self.now:
            self.receiver.report(*self._due.pop()[1:])

    def play(self, reports, seconds):
        """`reports` are (seconds from now, rx, heard[, channel])."""
        start, frames = self.now, []
        self._due = sorted(((start + at, *rest) for at, *rest in reports), key=lambda it: -it[0])
        while self.now < start + seconds:
            if taken := self.receiver.next_frame():
                frames.append(taken[0])
        return frames


def sweeps(count, period, spread=0.3, nodes=SITE.ids, level=lambda sweep: -50.0):
    return [
        (period * (sweep + spread * int(rx) / 12), rx, hearing(rx, level(sweep)))
        for sweep in range(count)
        for rx in nodes
    ]


def hearing(rx, dbm):
    return {tx: dbm for tx in SITE.ids if tx != rx}


def heard_from(frame):
    return np.isfinite(frame.rss).any(axis=(0, 2))


@pytest.fixture
def bench(monkeypatch):
    return Bench(monkeypatch)


@pytest.mark.parametrize("period", [0.1, 0.4, 5.0])
@pytest.mark.parametrize("spread", [0.0, 0.3, 1.0])
def test_each_sweep_becomes_one_whole_frame_whatever_the_model_expected(bench, period, spread):
    frames = bench.play(sweeps(110, period, spread), 100 * period)
    settled = [frame for frame in frames if frame.time >= frames[-1].time - 49.5 * period]
    assert len(settled) == 50
    assert all(heard_from(frame).all() for frame in settled)


def test_lost_reports_stay_missing_and_do_not_slow_the_frames(monkeypatch):
    bench, rng = Bench(monkeypatch, period=0.5), np.random.default_rng(0)
    arriving = [it for it in sweeps(200, 0.5, level=lambda n: -1.0 - n % 90) if rng.random() > 0.1]
    frames = bench.play(arriving, 100)
    assert len(frames) == pytest.approx(200, abs=4)
    assert np.mean([heard_from(frame) for frame in frames]) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("period", [0.3, 5.0])
@pytest.mark.parametrize("held_up_from", [0, 20])
def test_a_backlog_does_not_set_off_a_rush_of_empty_frames(monkeypatch, period, held_up_from):
    start, end = held_up_from * period, (held_up_from + 10) * period
    reports = [
        (end + (at - end) / period / 100 if start <= at < end else at, *report)
        for at, *report in sweeps(50, period)
    ]
    assert len(Bench(monkeypatch, period=period).play(reports, 50 * period)) <= 52


def test_frame_times_do_not_gain_on_the_system_clock(bench):
    frames = bench.play(sweeps(500, 0.1003), 50)
    assert frames[-1].time <= bench.wall() + 0.001
    assert bench.receiver.clock.now() == pytest.approx(bench.wall(), abs=0.001)


@pytest.mark.parametrize("jump", [HOURS, -HOURS])
def test_a_clock_that_jumps_by_hours_does_not_stop_the_frames(monkeypatch, model, jump):
    bench, scene = Bench(monkeypatch, period=0.5), Scene()
    before = bench.play(sweeps(20, 0.5), 10)
    bench.wall_offset += jump
    after = bench.play(sweeps(20, 0.5), 10)
    assert len(after) == pytest.approx(20, abs=1)
    times = [frame.time for frame in before + after]
    assert times == sorted(set(times))
    assert after[-1].time - before[-1].time == pytest.approx(10 + max(jump, 0), abs=1)
    pipeline = Pipeline(model)
    fixes = [pipeline.step(Frame(it.time, next(scene))).fix for it in before + after]
    assert {(fix.state, fix.dead) for fix in fixes[10:]} == {("empty", ())}


@pytest.mark.parametrize("period", [0.1, 1.0, 5.0, 20.0])
@pytest.mark.parametrize("people", [[], [(1.83, 1.83)]])
def test_a_silent_mesh_is_unknown_within_ten_seconds_or_three_periods(
    monkeypatch, model, period, people
):
    bench, scene, pipeline = Bench(monkeypatch, period=period), Scene(), Pipeline(model)
    scene.people = people
    reports = [
        (sweep * period, rx, {tx: v for tx, v in zip(SITE.ids, row, strict=True) if v == v})
        for sweep in range(20)
        for rx, row in zip(SITE.ids, next(scene)[0].tolist(), strict=True)
    ]
    silent_from, allowed = bench.wall() + 19 * period, max(10, 3 * period)
    fixes = [pipeline.step(it).fix for it in bench.play(reports, 19 * period + allowed)]
    assert [fix for fix in fixes if fix.time <= silent_from + 0.1][-1].state != "unknown"
    assert [fix for fix in fixes if fix.time <= silent_from + allowed][-1].state == "unknown"


def test_a_flooding_node_counts_once_and_sets_no_pace(bench):
    flood = [(n / 200, "3", hearing("3", -20.0 - n % 3)) for n in range(4000)]
    frames = bench.play(sweeps(20, 1.0) + flood, 20)
    assert len(frames) == pytest.approx(20, abs=1)
    for frame in frames[3:]:
        assert np.nanmax(np.abs(frame.rss[0, 3] + 21)) <= 1
        assert set(np.delete(frame.rss[0], 3, axis=0).ravel().tolist()) >= {-50.0}
        assert heard_from(frame).all()


def test_a_node_that_reboots_shifts_no_other_node(bench):
    def reports(nodes):
        return [(n, rx, hearing(rx, -30.0 - int(rx))) for n in range(6) for rx in nodes]

    others = [node for node in SITE.ids if node != "4"]
    bench.play(reports(SITE.ids), 6)
    during = bench.play(reports(others), 6)[-1]
    after = bench.play(reports([*others[::-1], "4"]), 6)[-1]
    levels = -30.0 - np.arange(12)
    assert np.fmax.reduce(after.rss[0], axis=1).tolist() == levels.tolist()
    levels[4] = np.nan
    np.testing.assert_array_equal(np.fmax.reduce(during.rss[0], axis=1), levels)


@pytest.mark.parametrize("spelling", ["A4:CF:12:0B:33:7E", "a4-cf-12-0b-33-7e", "A4cf120b337e"])
def test_a_mac_matches_in_any_spelling(monkeypatch, spelling):
    nodes = SITE.model_dump()["nodes"]
    nodes[5]["mac"] = "a4:CF:12:0b:33:7e"
    bench = Bench(monkeypatch, SITE.model_copy(update={"nodes": nodes}))
    (frame,) = bench.play([(0, spelling, {"1": -41.0}), (0, "2", {spelling: -42.0})], 1.5)
    assert (frame.rss[0, 5, 1], frame.rss[0, 2, 5]) == (-41, -42)


@pytest.mark.parametrize("both_report", [True, False])
def test_boards_that_share_an_id_are_named_and_left_out(bench, both_report):
    """With one MQTT client id between them, only one at a time can report."""
    twin = sweeps(12, 1.0, 0.9, ["7"]) if both_report else []
    reports = sweeps(12, 1.0) + twin
    for _, rx, heard in reports:
        heard |= {"7": -60.0} if rx == "7" else {}
    last = bench.play(reports, 12)[-1]
    assert bench.receiver.shared == {"7"}
    assert np.isnan(last.rss[0, 7]).all() and np.isnan(last.rss[0, :, 7]).all()
    bench.play(sweeps(12, 1.0), 12)
    assert not bench.receiver.shared


def test_firmware_that_fills_in_its_own_slot_is_not_taken_for_twins(bench):
    reports = [(at, rx, heard | {rx: -45.0}) for at, rx, heard in sweeps(12, 1.0)]
    last = bench.play(reports, 12)[-1]
    assert not bench.receiver.shared
    assert heard_from(last).all() and np.isnan(last.rss[0].diagonal()).all()


def on_channels(channels, count=10):
    return [
        (at + index / len(channels), rx, heard, channel)
        for index, channel in enumerate(channels)
        for at, rx, heard in sweeps(count, 1.0, 0.2, level=lambda _, c=channel: -float(c))
    ]


def test_without_a_model_channels_are_learnt_and_one_node_cannot_invent_any(monkeypatch):
    bench = Bench(monkeypatch, channels=None)
    last = bench.play(on_channels(["26", "11"]), 10)[-1]
    assert not bench.receiver.dropped
    assert last.rss[:, 0, 1].tolist() == [-11, -26]
    bench.play([(n / 10, "3", {"1": -50.0}, str(n)) for n in range(30, 90)], 6)
    assert bench.receiver.layout.channels == ("11", "26")


def test_a_model_of_one_unnamed_channel_takes_the_one_that_the_mesh_names(bench):
    assert heard_from(bench.play(on_channels(["26"]), 10)[-1]).all()


def test_a_channel_that_the_model_lacks_is_counted_and_not_mixed_in(monkeypatch, caplog):
    bench = Bench(monkeypatch, channels=("11",))
    frames = bench.play(on_channels(["26"]), 10)
    assert bench.receiver.dropped == {"unknown_channel": 120}
    assert "names channel 26; expected 11" in caplog.text
    assert not any(heard_from(frame).any() for frame in frames)


def test_endless_strangers_fill_neither_memory_nor_the_log(caplog):
    entry = Receiver(SITE.name)
    entry.arrange(SITE)
    entry.report("1", {"2": -50.0})
    for number in range(5000):
        entry.report(f"stranger {number}", {"2": -50.0})
    assert entry.dropped == {"unknown_node": 5000}
    assert len(entry.heard()) == MAX_STRANGERS + 1 and entry.heard()[0].id == "1"
    assert len(caplog.records) == 4


def test_nodes_switched_off_are_not_waited_for_listened_to_or_counted(bench):
    off, nodes = SITE.ids[:7], SITE.model_dump()["nodes"]
    site = SITE.model_copy(
        update={"nodes": [it | {"enabled": it["id"] not in off} for it in nodes]}
    )
    bench.receiver.arrange(site, ("0",), 1.0)
    began = bench.now
    twin = [(at / 20, off[0], dict.fromkeys(SITE.ids, -50.0)) for at in range(200)]
    bench.play(sweeps(1, 1.0, nodes=SITE.ids[7:]), 0.6)
    assert bench.receiver.next_frame() is None and bench.now - began < 1.25
    frames = bench.play(sweeps(20, 0.5, nodes=SITE.ids[7:]) + twin, 10)
    assert bench.receiver.period == pytest.approx(0.5, abs=0.01)
    assert (np.isfinite(frames[-2].rss[0]).any(0) == site.enabled).all()
    assert (heard_from(frames[-2]) == site.enabled).all()
    assert not (bench.receiver.dropped or bench.receiver.shared)
    assert bench.receiver.unauthenticated == set(SITE.ids[7:])


def test_a_frame_holds_only_the_newest_round(bench):
    bench.receiver.report_round({rx: hearing(rx, -70.0) for rx in SITE.ids})
    bench.receiver.report_round({rx: hearing(rx, -50.0) for rx in SITE.ids[1:]})
    (frame,) = bench.play([], 0.6)
    assert set(frame.rss[np.isfinite(frame.rss)]) == {-50.0}


def test_rounds_a_little_slower_than_the_period_leave_no_empty_frame(monkeypatch):
    bench = Bench(monkeypatch, SITE.model_copy(update={"frame_period": 0.5}), period=0.5)
    frames = bench.play(sweeps(200, 0.505, spread=0), 100)
    assert len(frames) > 195 and all(heard_from(frame).all() for frame in frames)
