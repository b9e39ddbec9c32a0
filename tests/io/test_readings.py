"""What boards give in place of a reading, from files, arrays and live sources alike."""

import io_samples as samples
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import radioshadow as rs
from radioshadow.data.frames import clean_readings
from radioshadow.service.ingest.receiver import Receiver
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.radio import Room

NAN = np.nan


@pytest.mark.parametrize(
    ("report", "meant"),
    [
        ([-50, 0, -128, 127, -3], [-50, NAN, NAN, NAN, -3]),
        ([-50, 7, 206, -9999, np.inf], [-50, NAN, NAN, NAN, NAN]),
        ([206, 180, 0, 128, 255], [-50, -76, NAN, NAN, NAN]),
        ([50, 76, 61, 0, 90], [NAN] * 5),
    ],
)
def test_a_report_is_cleaned_whatever_the_others_hold(report, meant):
    np.testing.assert_array_equal(clean_readings([report, [-60] * 5]), [meant, [-60] * 5])


@given(arrays(np.float32, (2, 3, 3), elements=st.floats(width=32) | st.integers(-300, 300)))
def test_only_dbm_is_left_and_the_input_is_untouched(rss):
    before, cleaned = rss.copy(), clean_readings(rss)
    np.testing.assert_array_equal(rss, before)
    assert cleaned.dtype == np.float32 and not ((cleaned >= 0) | (cleaned < -200)).any()
    np.testing.assert_array_equal(clean_readings(cleaned), cleaned)


def test_arrays_with_codes_train_and_locate_as_those_with_nan():
    room = Room(layouts.ring(12, 4))
    site, empty, labels = walks.empty(room, 40)
    visit = walks.stand(room, [(1.5, 2)], 10, start=20).recording
    for recording in (empty, visit):
        recording.rss[np.random.default_rng(0).random(recording.rss.shape) < 0.1] = NAN

    def coded(recording):
        rss = np.nan_to_num(recording.rss).astype(np.int16)
        rss[:, :, :6][rss[:, :, :6] == 0] = -128
        rss[:, :, 3] %= 256
        return rs.Recording(recording.times, rss)

    expected = list(rs.locate(rs.train(site, [empty], labels), visit))
    model = rs.train(site, [coded(empty)], labels)
    assert list(rs.locate(model, coded(visit))) == expected
    assert list(rs.locate(model, iter(coded(visit)))) == expected
    positive = rs.Recording(empty.times, -empty.rss)
    with pytest.raises(rs.InputError, match="most readings are positive"):
        rs.train(site, [positive], labels)
    with pytest.raises(rs.InputError, match="most readings are positive"):
        rs.locate(model, positive)


def test_a_live_report_loses_only_its_bad_readings():
    receiver = Receiver("yard")
    receiver.arrange(samples.site_of("abcd"), period=0.01)
    receiver.report("a", {"a": 0, "b": -50, "c": 12, "d": -128})
    receiver.report("b", {"a": 206, "c": 0})
    while not (found := receiver.next_frame()):
        pass
    np.testing.assert_array_equal(found[0].rss[0, :2], [[NAN, -50, NAN, NAN], [-50, NAN, NAN, NAN]])
    assert receiver.dropped == {"bad_reading": 1} and not receiver.shared
