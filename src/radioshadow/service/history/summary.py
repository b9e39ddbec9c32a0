"""A stretch of history in a few sentences."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

from radioshadow.service.history.local_time import LocalTime, duration
from radioshadow.service.history.presence import Condition
from radioshadow.service.history.spans import Span

CAUSES: dict[Condition, str] = {
    "down": "the service was off, or its record is gone",
    "blind": "the mesh was blind",
    "out_of_sight": "someone may have been out of sight",
    "unclear": "the readings were unclear",
    "stale_background": "the background was out of date",
}
MOST_TIMES = 4
"""More times than this are counted and not listed."""
SETTLED_SECONDS = 600
"""A shorter stay in bed neither begins nor ends a night."""
RETURN_SECONDS = 120
"""After a shorter break, it counts as the same time."""
TRIP_SECONDS = 30


def place(zone: str | None) -> str:
    return "outside any zone" if zone is None else f"in {zone}"


def summarise(spans: Sequence[Span], local: LocalTime | None) -> list[str]:
    """What could not be watched comes first. Without `local`, no times of day are given."""
    groups = defaultdict(list)
    for span in spans:
        groups[span.condition, span.zone].append(span)
    unwatched, watched = [], []
    for (condition, zone), group in sorted(groups.items(), key=lambda it: -_seconds(it[1])):
        total, times = duration(_seconds(group)), _times(group, local)
        if condition == "occupied":
            watched.append(f"{total} {place(zone)}, {times}.")
        elif condition == "empty":
            watched.append(f"{total} with nobody seen at home, {times}.")
        else:
            unwatched.append(f"Not watched for {total}, {times}: {CAUSES[condition]}.")
    return unwatched + watched or ["Nothing is recorded for this time."]


def describe_night(spans: Sequence[Span], bed: Collection[str], local: LocalTime) -> list[str]:
    """Going to bed, the trips out of it and getting up. A gap is neither a trip nor sleep."""
    in_bed = [span for span in spans if span.zone in bed]
    settled = [span for span in in_bed if span.seconds >= SETTLED_SECONDS]
    if not settled:
        return ["Nobody was seen to settle in bed."]
    first, last = settled[0].start, settled[-1].end
    elsewhere = [span for span in spans if not span.is_gap and span.zone not in bed]
    trips = []
    for one, other in pairwise(span for span in in_bed if first <= span.start < last):
        seen = any(one.end <= span.start < other.start for span in elsewhere)
        if seen and (away := other.start - one.end) >= TRIP_SECONDS:
            trips.append(f"{local.words(one.end)} for {duration(away)}")
    got_up = next((span for span in elsewhere if span.start >= last), None)
    return [
        f"In bed from {local.words(first)}.",
        f"Out of bed {_count(len(trips))}: {', '.join(trips)}."
        if trips
        else "No trip out of bed was seen.",
        f"Seen up at {local.words(got_up.start)}."
        if got_up and got_up.condition == "occupied"
        else f"Not seen up yet; last seen in bed at {local.words(last)}.",
    ]


def _seconds(spans: Sequence[Span]) -> float:
    return sum(span.seconds for span in spans)


def _count(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number} times")


def _times(spans: Sequence[Span], local: LocalTime | None) -> str:
    returns = (it.start for last, it in pairwise(spans) if it.start - last.end >= RETURN_SECONDS)
    starts = [spans[0].start, *returns]
    if local is None or len(starts) > MOST_TIMES:
        return _count(len(starts))
    return f"{_count(len(starts))} (from {', '.join(map(local.words, starts))})"
