"""Where the person really was."""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Mask

Point = tuple[float, float]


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
        """Which times are labelled, and the position at each (NaN for nobody or no label)."""
        labelled = np.zeros(len(times), bool)
        positions = np.full((len(times), 2), np.nan)
        for span in self.spans:
            inside = (times >= span.start) & (times <= span.end)
            labelled |= inside
            if span.position is not None:
                way = np.subtract(span.destination or span.position, span.position)
                share = (times[inside] - span.start) / ((span.end - span.start) or 1.0)
                positions[inside] = span.position + share[:, None] * way
        return labelled, positions
