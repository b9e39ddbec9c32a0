"""From fixes to visits, and from visits to words."""

from itertools import pairwise

import numpy as np
import pytest
from care.parts import BATH, BED, BEDROOM, HALL, HOME, KITCHEN, fix_of, local
from care.routine import TIMEZONE
from hypothesis import given
from hypothesis import strategies as st

from radioshadow.service.history.local_time import LocalTime
from radioshadow.service.history.spans import SpanMaker, with_downtime
from radioshadow.service.history.summary import describe_night, summarise


def spans_of(*spells, start=1000.0, period=0.5):
    """Each spell is what is seen, or None for no fixes, and for how many seconds."""
    maker, spans, time = SpanMaker(), [], start
    for what, seconds in spells:
        for _ in range(round(seconds / period)):
            if what is not None:
                spans += maker.observe(fix_of(time, what), HOME, period)
            time += period
    spans = [span for span in spans + maker.open_spans() if span.seconds]
    return with_downtime(spans, spans[0].start, spans[-1].end) if spans else []


def outline(spans):
    return [(span.zone or span.condition, round(span.seconds / 5) * 5) for span in spans]


def test_a_trip_is_dated_from_when_it_began_and_flicker_leaves_no_trace():
    spans = spans_of(
        *[(BED, 29), (HALL, 1), (BED, 27), ("empty", 3), (BED, 25), ("unclear", 5), (BED, 30)],
        *[
            ((3, 5), 0.5),
            ((4.5, 5), 0.5),
            (HALL, 4),
            ((7, 4), 0.5),
            (BATH, 30),
            (BED, 8),
            (BATH, 2),
        ],
        *[([BATH, KITCHEN], 10), (BATH, 10), ((7, 4), 0.5), (HALL, 5), ("empty", 60)],
    )
    assert outline(spans) == [("bed", 120), ("hall", 5), ("bath", 60), ("hall", 5), ("empty", 60)]


@pytest.mark.parametrize("border", [(7, 1.5), (8.5, 3), (7, 3)])
def test_an_hour_on_a_border_is_one_visit(border):
    places = np.random.default_rng(0).normal(border, 0.25, (3600, 2))
    assert len(spans_of(*[(tuple(place), 1) for place in places.tolist()])) == 1


def test_settling_just_over_a_border_counts_in_the_end():
    assert outline(spans_of((KITCHEN, 60), ((8.5, 3.2), 120))) == [("kitchen", 60), ("bath", 120)]


def test_two_people_make_visits_side_by_side():
    spans = spans_of((BED, 30), ([BED, KITCHEN], 60), ([BATH, BED], 60))
    assert outline(spans) == [("bed", 150), ("kitchen", 60), ("bath", 60)]


def test_what_could_not_be_seen_is_a_gap_and_never_part_of_a_visit():
    spans = spans_of((BED, 30), ("blind", 30), (BED, 30), (None, 600), (BED, 30))
    assert outline(spans) == [("bed", 30), ("blind", 30), ("bed", 30), ("down", 600), ("bed", 30)]


@given(
    st.lists(
        st.tuples(
            st.sampled_from([BED, BEDROOM, HALL, (20, 20), "empty", "blind", "unclear", None]),
            st.sampled_from([0.5, 2, 5, 15]),
        ),
        max_size=30,
    )
)
def test_one_persons_spans_meet_end_to_end(spells):
    assert all(one.end == other.start for one, other in pairwise(spans_of(*spells)))


def test_a_night_in_words():
    trip = [(HALL, 20), (BATH, 260), (HALL, 20)]
    spans = spans_of(
        *[(BED, 7200), *trip, (BED, 3300), (None, 1800), (BED, 1800), *trip, (BED, 3300)],
        (KITCHEN, 600),
        start=local("2026-06-01 23:00:20"),
        period=5,
    )
    berlin = LocalTime(TIMEZONE)
    assert describe_night(spans, {"bed"}, berlin) == [
        "In bed from 23:00.",
        "Out of bed twice: 01:00 for 5 min, 03:00 for 5 min.",
        "Seen up at 04:00.",
    ]
    assert summarise(spans, berlin)[:2] == [
        "Not watched for 30 min, once (from 02:00): the service was off, or its record is gone.",
        "4 h 20 min in bed, 4 times (from 23:00, 01:05, 02:30, 03:05).",
    ]
