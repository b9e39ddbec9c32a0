from contextlib import suppress
from datetime import datetime
from itertools import pairwise

import io_samples as samples
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radioshadow.data.labels import Labels, Span
from radioshadow.errors import InputError
from radioshadow.io.labels_file import read_labels, write_labels

SITE = samples.site_of("abcd")
IN_FEET = SITE.model_copy(
    update={"units": "ft", "nodes": [{"id": n.id, "x": n.x * 4, "y": n.y * 4} for n in SITE.nodes]}
)
CLEAN = "start,end,x,y,x_end,y_end\n0,10,,,,\n10,20.5,1.5,2,,\n30,40,1,1,5,3\n"
TRUTH = Labels((Span(0, 10), Span(10, 20.5, (1.5, 2)), Span(30, 40, (1, 1), (5, 3))))
ROWS = CLEAN.splitlines(keepends=True)


def read(text, site=SITE):
    with samples.saved(text, "labels.csv") as path:
        return read_labels(path, site)


def test_each_time_gets_its_position():
    labelled, positions = TRUTH.at(np.array([35, 0, 10, 20.5, 25, 40]))
    assert labelled.tolist() == [True, True, True, True, False, True]
    nobody = [np.nan, np.nan]
    np.testing.assert_array_equal(positions, [[3, 2], nobody, [1.5, 2], [1.5, 2], nobody, [5, 3]])


SAME = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "european": CLEAN.replace(",", ";").replace(".", ","),
    "tabs under a title": "Survey\n\n" + CLEAN.replace(",", "\t"),
    "other titles": "Start (s), END ,X [m],Y [m],X End,end_y\n" + "".join(ROWS[1:]),
    "extra column": CLEAN.replace("\n", ",note\n"),
    "short rows": CLEAN.replace("10,,,,", "10,,").replace("2,,", "2").rstrip(),
    "unsorted with blank rows": ROWS[0] + ",,,,,\n\n".join(ROWS[:0:-1]),
    "utf-16": CLEAN.encode("utf-16"),
    "iso": CLEAN.replace("30,40", "1970-01-01T00:00:30Z,1970-01-01T01:00:40+01:00"),
}


@pytest.mark.parametrize("how", SAME)
def test_other_spellings_give_the_same_labels(how, caplog):
    assert read(SAME[how]) == TRUTH
    assert not caplog.records


def test_dates_are_read_as_spreadsheets_write_them():
    (span,) = read("start;end;x;y\n04.01.2027 13:00;2027/01/04 13:05;;").spans
    assert (span.start, span.end - span.start) == (datetime(2027, 1, 4, 13).timestamp(), 300)
    (span,) = read("start,end,x,y\n04/01/2027 13:00,13/01/2027 13:00,,").spans
    assert span.start == datetime(2027, 1, 4, 13).timestamp()


def test_labels_are_in_the_sites_units():
    assert read("start,end,x,y\n0,1,10,20", IN_FEET).spans[0].position == (3.048, 6.096)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("15,25,1,1", "overlaps the one on line 3"),
        ("60,50,1,1", "ends at 50 s, before it starts"),
        ("50,60,1,", "give both x and y"),
        ("50,60,,,1,1", "x and y are blank"),
        ("50,60,#N/A,#N/A", "x '#N/A' is not a number"),
        ("#REF!,60,1,1", "start '#REF!' is neither"),
        ("50,,1,1", "end is blank"),
        ("50,60", "does not have the header's 6 columns"),
        ("50,60,15,12", "far outside the nodes' area.*feet for metres"),
        ("1714000000000,1714000009000,1,1", "milliseconds"),
    ],
)
def test_a_bad_row_is_named_with_its_line(row, cause):
    with pytest.raises(InputError, match=rf"labels\.csv, line 5: .*{cause}"):
        read(f"{CLEAN}{row}\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        (ROWS[0], "no labels under the header"),
        (CLEAN.replace("x,y,", "x (ft),y (ft),"), "x is in ft, but the site is in m"),
        (CLEAN.replace("start", "start_ms"), "start is in ms"),
        (CLEAN.replace(",y,", ",z,"), "no y column"),
    ],
)
def test_a_bad_header_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_walk_cut_off_does_not_silently_become_a_stand(caplog):
    read(CLEAN.removesuffix(",5,3\n"))
    assert "line 4, the last, is short" in caplog.text


def test_metres_for_feet_get_a_warning(caplog):
    read(CLEAN + "50,60,4,4\n", IN_FEET)
    assert "are these in m?" in caplog.text


class TestAgainstTheFrames:
    times = np.arange(0, 45, 0.5)

    @pytest.mark.parametrize(
        "labels", [TRUTH, Labels((Span(-5, 1e9),)), Labels((Span(0, 9), Span(9.1, 9.2)))]
    )
    def test_labels_may_overhang_or_fall_between_frames(self, labels, caplog):
        labels.check_against(self.times)
        assert not caplog.records

    def test_another_clock_is_refused(self):
        with pytest.raises(
            InputError, match=r"match no frame: .* 0 s to 40 s .* 1000 s to 1044\.5 s$"
        ):
            TRUTH.check_against(self.times + 1000)

    @pytest.mark.parametrize(
        ("row", "cause"),
        [
            ("2026-03-15T10:00+01:00,2026-03-15T10:01+01:00,,", "different time zones"),
            ("10:00:00,10:01:00,,", "only one of the two has dates"),
            ("0,60,,", "only one of the two has dates"),
        ],
    )
    def test_against_dated_frames_the_refusal_gives_dates_and_a_cause(self, row, cause):
        ten_utc = 1773568800
        with pytest.raises(InputError, match=rf"frames from {ten_utc} s \(2026-03-1.T.*{cause}"):
            read(f"start,end,x,y\n{row}\n").check_against(self.times + ten_utc)

    def test_milliseconds_are_refused(self):
        with pytest.raises(InputError, match="milliseconds"):
            Labels((Span(0, 10_000), Span(10_000, 20_000, (1, 1)))).check_against(self.times)

    def test_one_span_in_milliseconds_gets_a_warning(self, caplog):
        Labels((Span(0, 10_000),)).check_against(self.times)
        assert "in milliseconds?" in caplog.text

    def test_labels_of_a_longer_session_only_get_a_warning(self, caplog):
        Labels(tuple(Span(t, t + 30) for t in range(0, 3000, 30))).check_against(self.times[:20])
        assert "99 of 100 labelled spans match no frame" in caplog.text


POINT = st.tuples(*[st.integers(0, 600).map(lambda cm: cm / 100)] * 2)
PLACES = st.just(()) | st.tuples(POINT) | st.tuples(POINT, POINT)


@given(st.lists(st.floats(0, 2e9), min_size=2, unique=True).map(sorted), st.data())
def test_written_labels_read_back(times, data):
    pairs = pairwise(times)
    labels = Labels(tuple(Span(start, end, *data.draw(PLACES)) for start, end in pairs))
    with samples.saved("") as path:
        write_labels(labels, SITE, path)
        assert read_labels(path, SITE) == labels


@settings(max_examples=200)
@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text('019,;.:-"\n\0 eTZ#é', max_size=12))
def test_damage_never_crashes(at, length, text):
    with suppress(InputError):
        labels = read(CLEAN[:at] + text + CLEAN[at + length :])
        assert all(span.start <= span.end for span in labels.spans)
