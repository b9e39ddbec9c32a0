"""Readings that do not come in neat sweeps."""

from datetime import UTC, datetime

import io_samples as samples
import numpy as np
import pytest
from io_samples import assert_same, read

from radioshadow.errors import InputError

MACS = [f"a4:cf:12:0b:33:{n:02x}" for n in range(12)]
SITE = samples.site_of(MACS)
START, PERIOD, ROUNDS = 1.7e9, 5.0, 30


def reports(seed, spread=PERIOD, jitter=0.05, packets=1, flood=False, late_start=0):
    """Rows of (time, rx, tx, rss) from nodes on their own schedules; a third lose half."""
    rng, rows = np.random.default_rng(seed), []
    for rx in range(12):
        period = 0.25 if flood and rx == 1 else PERIOD * rng.normal(1, 0.002)
        first = rng.uniform(0, spread) + rng.uniform(0, late_start)
        for time in np.arange(first, ROUNDS * PERIOD, period):
            if rng.random() > (0.5 if rx % 3 == 0 else 0.03):
                time += START + rng.normal(0, jitter)
                rows += [
                    (round(time + packet / 50, 3), rx, tx, -2 - rx - 5 * tx)
                    for packet in range(packets)
                    for tx in range(12)
                    if tx != rx
                ]
    return sorted(rows)


def spelt(rows):
    return "time,rx,tx,rssi\n" + "".join(
        f"{datetime.fromtimestamp(time, UTC).isoformat()},{MACS[rx].upper()},{MACS[tx]},{rss}\n"
        for time, rx, tx, rss in rows
    )


def retimed(rows, change):
    return sorted((change(time, rx, tx), rx, tx, rss) for time, rx, tx, rss in rows)


SCHEDULES = {
    "spread over the period": reports,
    "all within a second": lambda seed: reports(seed, spread=1),
    "jittery": lambda seed: reports(seed, jitter=0.3),
    "three packets a report": lambda seed: reports(seed, packets=3),
    "one node floods": lambda seed: reports(seed, flood=True),
    "switched on one by one": lambda seed: reports(seed, late_start=20),
    "whole seconds": lambda seed: retimed(reports(seed), lambda time, *_: time // 1),
    "a time for each row": lambda seed: retimed(reports(seed), lambda t, rx, tx: t + tx / 250),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_slow_unsynchronised_nodes_make_one_full_frame_a_period(schedule, seed, caplog):
    found = read(spelt(SCHEDULES[schedule](seed)), SITE)
    assert found.period == pytest.approx(PERIOD, rel=0.05)
    assert abs(len(found) - ROUNDS) <= 2
    reported = np.isfinite(found.rss[5:-1, 0]).any(2).mean(0)
    assert reported[np.arange(12) % 3 > 0].mean() > 0.9
    assert reported[::3].mean() == pytest.approx(0.5, abs=0.15)
    rx, tx = np.indices((12, 12))
    assert np.nanmax(np.abs(found.rss - (-2 - rx - 5 * tx))) == 0
    assert not caplog.records


def test_silence_makes_no_frames_and_is_not_taken_for_the_period():
    found = read(spelt([row for row in reports(0) if not 12 < row[0] - START < 100]), SITE)
    assert found.period == pytest.approx(PERIOD, rel=0.05)
    assert not ((found.times > START + 12) & (found.times < START + 100)).any()


def test_a_row_with_only_a_time_does_not_split_the_frames():
    text = spelt(reports(0))
    assert len(read(f"{text}{START + 7},,,\n", SITE)) == len(read(text, SITE))


def test_the_sites_frame_period_overrides():
    found = read(spelt(reports(0)), samples.site_of(MACS, frame_period=15))
    assert (found.period, len(found)) == (pytest.approx(15, rel=0.05), ROUNDS / 3)


def test_sweeps_are_merged_only_by_a_clearly_longer_frame_period():
    truth = samples.made_up(12)
    text = samples.as_native(truth, SITE)
    assert_same(read(text, samples.site_of(MACS, frame_period=0.6)), truth)
    merged = read(text, samples.site_of(MACS, frame_period=1.5))
    np.testing.assert_array_equal(merged.rss, np.median(truth.rss.reshape(4, 3, 1, 12, 12), 1))


def test_sweeps_stay_apart_when_most_readings_are_lost():
    truth = samples.made_up(12, frames=60)
    truth.rss[np.random.default_rng(0).random(truth.rss.shape) < 0.8] = np.nan
    assert_same(read(samples.as_native(truth, SITE), SITE), truth)


def test_slow_nodes_timed_in_milliseconds_are_refused():
    rows = "".join(
        f"{(t - START) * 1000:.0f},{MACS[a]},{MACS[b]},{v}\n" for t, a, b, v in reports(0)
    )
    with pytest.raises(InputError, match="not milliseconds"):
        read("time,rx,tx,rss\n" + rows, SITE)


def test_a_file_in_any_order_gives_the_same_frames():
    rows = reports(0)
    assert_same(read(spelt(sorted(rows, key=lambda row: row[1:])), SITE), read(spelt(rows), SITE))


class TestAStream:
    rows = reports(0)

    @pytest.mark.parametrize("piece", [200, 5000])
    def test_waits_for_rows_that_are_a_little_late(self, piece):
        delays = np.random.default_rng(0).uniform(0, 1.9, 12)
        arrived = sorted(self.rows, key=lambda row: row[0] + delays[row[1]])
        assert_same(samples.read_piped(spelt(arrived), SITE, piece), read(spelt(self.rows), SITE))

    def test_leaves_out_a_straggler_and_says_so(self, caplog):
        arrived = [*self.rows[:2000], (START + 3, 0, 1, -99), *self.rows[2000:]]
        assert_same(samples.read_piped(spelt(arrived), SITE), read(spelt(self.rows), SITE))
        assert "too late" in caplog.text

    def test_is_refused_if_sorted_by_node(self):
        with pytest.raises(InputError, match="too far out of order"):
            samples.read_piped(spelt(sorted(self.rows, key=lambda row: row[1])), SITE)

    @pytest.mark.parametrize("jump", [-7200, 7200])
    def test_carries_on_when_its_clock_jumps(self, jump, caplog):
        later = retimed(self.rows, lambda time, *_: time + jump)
        found = samples.read_piped(spelt(self.rows + later), SITE)
        assert abs(len(found) - 2 * ROUNDS) <= 2
        assert ("the clock goes back" in caplog.text) == (jump < 0)
