"""Where the person really was."""

import logging
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.errors import InputError
from radioshadow.limits import MAX_TIME

log = logging.getLogger(__name__)

Point = tuple[float, float]
OVERHANG = 20
"""Labels that last this many times longer than their recording may be in milliseconds."""
UNIX_TIMES = 1e9
"""Times from here on are taken for Unix time, and shown as dates."""
ZONE_SPREAD = 26 * 3600
"""The most by which two time zones differ, in seconds."""


def moment(time: float) -> str:
    """A time for a message. Its file may have given seconds or a date, so Unix time gets both."""
    seconds = f"{time:.13g} s"
    if not UNIX_TIMES <= time <= MAX_TIME:
        return seconds
    return f"{seconds} ({datetime.fromtimestamp(time).astimezone().isoformat(timespec='seconds')})"


@dataclass(frozen=True)
class Span:
    """Someone stood at `position` or walked from it to `destination` (metres); None is nobody."""

    start: float
    end: float
    position: Point | None = None
    destination: Point | None = None


@dataclass(frozen=True)
class Labels:
    spans: tuple[Span, ...]

    def at(self, times: Floats) -> tuple[Mask, Floats]:
        """Which times are labelled, and the position at each (NaN for nobody or no label).

        Where two spans touch, the shared instant belongs to the later one.
        """
        labelled = np.zeros(len(times), bool)
        positions = np.full((len(times), 2), np.nan)
        for span, inside in self._frames_by_span(times):
            labelled[inside] = True
            if span.position is None:
                positions[inside] = np.nan
            else:
                way = np.subtract(span.destination or span.position, span.position)
                share = (times[inside] - span.start) / ((span.end - span.start) or 1.0)
                positions[inside] = span.position + share[:, None] * way
        return labelled, positions

    def empty_spans(self) -> "Labels":
        """Only the times when nobody was there, which is all that a survey-free model needs."""
        return Labels(tuple(span for span in self.spans if span.position is None))

    def check_against(self, times: Floats) -> None:
        """Refuse labels that are on another clock than these frames; warn of doubtful ones."""
        if not self.spans or not len(times):
            raise InputError(f"there are no {'frames' if self.spans else 'labels'} to learn from")
        start, end = min(s.start for s in self.spans), max(s.end for s in self.spans)
        ranges = (
            f"the labels run from {moment(start)} to {moment(end)} "
            f"and the frames from {moment(times.min())} to {moment(times.max())}"
        )
        unused, unused_in_milliseconds = self._unused(times), self._unused(times * 1000)
        covered, covered_in_milliseconds = self.at(times)[0], self.at(times * 1000)[0]
        if len(unused_in_milliseconds) < len(unused) / 2 and covered_in_milliseconds.sum() > 2:
            raise InputError(f"the labels seem to be in milliseconds, not seconds: {ranges}")
        if len(unused) == len(self.spans):
            raise InputError(
                f"the labels match no frame: {ranges}{_clock_hint(start, times.min())}"
            )
        period = np.median(np.diff(np.sort(times))) if len(times) > 1 else 0
        if unused := [span for span in unused if span.end - span.start >= period]:
            log.warning(
                f"{len(unused)} of {len(self.spans)} labelled spans match no frame; "
                f"the first runs from {moment(unused[0].start)} to {moment(unused[0].end)}"
            )
        elif end - start > OVERHANG * np.ptp(times) and (covered != covered_in_milliseconds).any():
            log.warning(f"are the labels in milliseconds? They must be in seconds: {ranges}")

    def _unused(self, times: Floats) -> list[Span]:
        return [span for span, inside in self._frames_by_span(times) if not len(inside)]

    def _frames_by_span(self, times: Floats) -> list[tuple[Span, Ints]]:
        order = np.argsort(times, kind="stable")
        ordered = times[order]
        return [
            (
                span,
                order[ordered.searchsorted(span.start) : ordered.searchsorted(span.end, "right")],
            )
            for span in sorted(self.spans, key=lambda span: (span.start, span.end))
        ]


def _clock_hint(labels_start: float, frames_start: float) -> str:
    if (labels_start >= UNIX_TIMES) != (frames_start >= UNIX_TIMES):
        return "; only one of the two has dates, and labels must be on the recording's clock"
    if labels_start >= UNIX_TIMES and abs(labels_start - frames_start) <= ZONE_SPREAD:
        return "; are they in different time zones? A date without a zone is read as local time"
    return ""
