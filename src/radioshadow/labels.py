"""Where the person really was."""

import logging
from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.errors import InputError

log = logging.getLogger(__name__)

Point = tuple[float, float]
OVERHANG = 20
"""Labels that last this many times longer than their recording may be in milliseconds."""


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
            f"the labels run from {start:.13g} to {end:.13g} s "
            f"and the frames from {times.min():.13g} to {times.max():.13g} s"
        )
        unused, unused_in_milliseconds = self._unused(times), self._unused(times * 1000)
        covered, covered_in_milliseconds = self.at(times)[0], self.at(times * 1000)[0]
        if len(unused_in_milliseconds) < len(unused) / 2 and covered_in_milliseconds.sum() > 2:
            raise InputError(f"the labels seem to be in milliseconds, not seconds: {ranges}")
        if len(unused) == len(self.spans):
            raise InputError(f"the labels match no frame: {ranges}")
        period = np.median(np.diff(np.sort(times))) if len(times) > 1 else 0
        if unused := [span for span in unused if span.end - span.start >= period]:
            log.warning(
                f"{len(unused)} of {len(self.spans)} labelled spans match no frame; "
                f"the first runs from {unused[0].start:.13g} to {unused[0].end:.13g} s"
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
