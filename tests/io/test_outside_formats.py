"""What is particular to the SPAN, listenx and Xandem formats."""

import io_samples as samples
import numpy as np
import pytest
from io_samples import assert_same, read

from radioshadow.data.frames import Recording
from radioshadow.errors import InputError
from radioshadow.io.formats import xandem

FIVE, TEN = samples.site_of(range(5)), samples.site_of(range(1, 11))


def test_span_an_absent_row_is_missing_and_minus_45_is_a_reading():
    truth = samples.made_up(5)
    truth.rss[0, 0, 0, 1] = -45
    lines = samples.as_span(truth, FIVE).splitlines(keepends=True)
    del lines[3]
    truth.rss[0, 0, 2] = np.nan
    assert_same(read("".join(lines), FIVE), truth)


def test_span_time_runs_on_past_midnight():
    truth = samples.made_up(5)
    truth = Recording(truth.times - 3600 + 86_397, truth.rss)
    assert_same(read(samples.as_span(truth, FIVE), FIVE), truth)


def test_span_nodes_are_found_by_id_whatever_the_order_of_the_site():
    truth = samples.made_up(5)
    found = read(samples.as_span(truth, FIVE), samples.site_of(range(4, -1, -1)))
    np.testing.assert_array_equal(found.rss, truth.rss[..., ::-1, ::-1])


@pytest.mark.parametrize("between", [";", "\t", '","', ".0,"])
def test_span_survives_a_spreadsheet(between):
    truth = samples.made_up(5)
    assert_same(read(samples.as_span(truth, FIVE).replace(",", between), FIVE), truth)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("9,-50,-50,-50,-50,-50,1,0,0", "the receiver is not one of 0 to 4"),
        ("1,-50,-50,-50,-50,-50,1,61,0", "no such time of day"),
        ("1,-50,-50,-50,-50,1,0,0", "8 numbers, where the lines above have 9"),
        ("1,-50,x,-50,-50,-50,1,0,0", "'x' is not a number"),
    ],
)
def test_span_faults_name_their_line(row, cause):
    lines = samples.as_span(samples.made_up(5), FIVE).splitlines()
    lines[7] = row
    with pytest.raises(InputError, match=f"line 8: {cause}"):
        read("\n".join(lines), FIVE)


def test_listenx_timed_in_seconds_is_refused():
    truth = samples.made_up(5)
    with pytest.raises(InputError, match="must be in milliseconds"):
        read(samples.as_listenx(Recording(truth.times / 500, truth.rss), FIVE), FIVE)


def test_listenx_with_positive_readings_is_refused():
    with pytest.raises(InputError, match="positive"):
        read(samples.as_listenx(samples.made_up(5), FIVE).replace("-", ""), FIVE)


def test_listenx_of_another_mesh_is_not_taken_for_more_channels():
    text = samples.as_listenx(samples.made_up(4), samples.site_of(range(4)))
    with pytest.raises(InputError, match="channels 0, 1 and the model 0"):
        read(text, samples.site_of(range(3)), channels=["0"])


def test_xandem_a_corrupt_line_costs_only_itself(caplog):
    truth = samples.without_the_last_turn(samples.made_up(10))
    lines = samples.as_xandem(truth, TEN).splitlines(keepends=True)
    lines[13] = lines[13][:60] + "\n"
    truth.rss[1, 0, 2, :2] = truth.rss[0, 0, 2, 2:] = np.nan
    assert_same(read("".join(lines), TEN), truth)
    assert "corrupt lines, from line 14" in caplog.text


def test_xandem_follows_the_hop_order_and_the_node_numbers_of_the_log():
    truth = samples.without_the_last_turn(samples.made_up(10, ("11", "26", "16")))
    order = np.roll(np.arange(10), 3)
    found = read(samples.as_xandem(truth, TEN), samples.site_of(order + 1))
    expected = truth.on_channels(("11", "16", "26")).rss[:, :, order][..., order]
    np.testing.assert_array_equal(found.rss, expected)


def test_listenx_readings_are_not_carried_back_across_a_pause():
    truth = samples.made_up(5, ("0", "1"))
    truth.times[6:] += 60
    found = read(samples.as_listenx(truth, FIVE), FIVE)
    assert_same(found[:6], samples.without_the_last_turn(truth[:6]))


def test_xandem_newer_gateways_put_the_fields_elsewhere():
    report = xandem.parse_line("0,0,3,0,2,0,0,-41,1,127,-44,-45,-46,-47,-48,-49,-50,1700000000.5")
    assert report[:3] == (1700000000.5, "3", 1)
    np.testing.assert_array_equal(report.rss, [-41, np.nan, np.nan, *range(-44, -51, -1)])
