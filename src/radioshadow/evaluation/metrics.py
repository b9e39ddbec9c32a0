"""How good a run of fixes was, against the truth."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import compress, islice
from typing import Any, TypeVar

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask
from radioshadow.data.fix import Fix
from radioshadow.data.frames import Frame
from radioshadow.data.labels import Labels
from radioshadow.data.site import Site
from radioshadow.progress import Progress, silent

HALF_CELL = 0.4572
"""The true cell is the 3 ft square round the person."""
WRONG_BEYOND = 0.75
NO_POSITION_ERROR = 4.0
BATCH = 256

Timed = TypeVar("Timed", Fix, Frame)
Rows = TypeVar("Rows")


@dataclass(frozen=True)
class Outcomes:
    """The truth and the answer side by side, one row a frame, in metres."""

    truth: Floats
    """`[frame, 2]`, NaN for nobody."""
    found: Floats
    """The reported person nearest the truth, `[frame, 2]`, NaN for none."""
    people: Ints
    unknown: Mask
    tolerates: Ints
    """-1 where the fix made no claim."""
    suspect: Mask
    """`[frame, node]`."""
    tolerates_broadcast: Ints

    @property
    def present(self) -> Mask:
        return np.asarray(~np.isnan(self.truth[:, 0]))

    @property
    def occupied(self) -> Mask:
        return self.people > 0

    @property
    def empty(self) -> Mask:
        return ~self.occupied & ~self.unknown

    @property
    def accusing(self) -> Mask:
        return np.asarray(self.suspect.any(axis=1))

    @property
    def error(self) -> Floats:
        """Metres off; 4 for a person who was given no position, and NaN for nobody."""
        distance = np.hypot(*(self.found - self.truth).T)
        return np.where(self.present & ~self.occupied, NO_POSITION_ERROR, distance)

    @property
    def correct(self) -> Mask:
        """One person named, in the true cell; or `empty` when nobody was there."""
        in_cell = in_true_cell(self.found, self.truth)
        return np.where(self.present, in_cell & (self.people == 1), self.empty)

    @property
    def wrong(self) -> Mask:
        """The other state, or over 0.75 m off. `unknown` is neither correct nor wrong."""
        missed = ~self.unknown & (self.error > WRONG_BEYOND)
        return np.where(self.present, missed, self.occupied)

    def certified_against(self, reach: str) -> Ints:
        """How many nodes each answer claims to tolerate, of an attacker with this reach."""
        if reach == "links":
            return self.tolerates
        return np.maximum(self.tolerates, self.tolerates_broadcast)

    def wrong_despite(self, liars: int | Ints, reach: str = "links") -> Mask:
        """Wrong while claiming to tolerate that many liars: what the certificate rules out."""
        return self.wrong & (self.certified_against(reach) >= liars)


@dataclass(frozen=True)
class Scores:
    """Shares run from 0 to 1. A figure is None when no frame bears on it."""

    frames: int
    occupied_frames: int
    accuracy: float | None
    """Of frames with a person: one person named, in the true 3 ft cell."""
    mean_error_m: float | None
    median_error_m: float | None
    rmse_m: float | None
    presence: float | None
    """Of all frames: the state was right."""
    detected: float | None
    """Of frames with a person: `occupied`."""
    read_empty: float | None
    """Of frames with a person: `empty`."""
    false_alarms: float | None
    """Of frames with nobody: `occupied`."""
    unknown: float | None
    wrong: float | None
    accusing: float | None
    """Of all frames: some node was in `suspect`."""
    median_tolerates: float | None
    median_tolerates_broadcast: float | None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def compare(fixes: Iterable[Fix], truth: Floats, site: Site) -> Outcomes:
    """Line up fixes with where the person was in each, `[frame, 2]` in metres, NaN for nobody."""
    count, index = len(truth), {name: i for i, name in enumerate(site.ids)}
    found = np.full((count, 2), np.nan)
    people, tolerates, broadcast = np.zeros(count, int), np.full(count, -1), np.full(count, -1)
    unknown, suspect = np.zeros(count, bool), np.zeros((count, len(index)), bool)
    for row, (fix, where) in enumerate(zip(fixes, truth, strict=True)):
        if fix.people:
            places = np.array([(p.x, p.y) for p in fix.people]) * site.metres_per_unit
            found[row] = places[np.hypot(*(places - where).T).argmin()]
        people[row], unknown[row] = len(fix.people), fix.state == "unknown"
        tolerates[row] = -1 if fix.tolerates is None else fix.tolerates
        broadcast[row] = -1 if fix.tolerates_broadcast is None else fix.tolerates_broadcast
        suspect[row, [index[name] for name in fix.suspect]] = True
    return Outcomes(truth, found, people, unknown, tolerates, suspect, broadcast)


def compare_with_labels(
    fixes: Iterable[Fix], labels: Labels, site: Site, progress: Progress = silent
) -> Outcomes:
    """Like `compare`, for the fixes whose times the labels cover."""
    batches = labelled_batches(fixes, labels, "Evaluating", progress)
    return concatenate([compare(batch, truth, site) for batch, truth in batches])


def concatenate(parts: Iterable[Rows]) -> Rows:
    """Dataclasses whose fields are arrays with a row a frame, end to end."""
    parts = list(parts)
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return type(parts[0])(*map(np.concatenate, columns))


def labelled_batches(
    stream: Iterable[Timed], labels: Labels, task: str, progress: Progress
) -> Iterator[tuple[list[Timed], Floats]]:
    """The items that the labels cover and the truth at each, a few at a time to bound memory."""
    first = min((span.start for span in labels.spans), default=0.0)
    seconds = math.ceil(max((span.end for span in labels.spans), default=0.0) - first)
    items, times = iter(stream), []
    while batch := list(islice(items, BATCH)):
        times.append(np.array([item.time for item in batch]))
        labelled, truth = labels.at(times[-1])
        progress(task, max(int(batch[-1].time - first), 0), seconds)
        if labelled.any():
            yield list(compress(batch, labelled)), truth[labelled]
    labels.check_against(np.concatenate(times))
    progress(task, seconds, seconds)


def labelled_truth(times: Floats, labels: Labels) -> tuple[Mask, Floats]:
    """Which times the labels cover, and the truth at those."""
    labels.check_against(times)
    labelled, positions = labels.at(times)
    return labelled, positions[labelled]


def score(outcomes: Outcomes) -> Scores:
    present = outcomes.present
    errors = outcomes.error[present]
    mean_square = mean(errors**2)
    return Scores(
        frames=len(present),
        occupied_frames=int(present.sum()),
        accuracy=mean(outcomes.correct[present]),
        mean_error_m=mean(errors),
        median_error_m=median(errors),
        rmse_m=None if mean_square is None else mean_square**0.5,
        presence=mean(np.where(present, outcomes.occupied, outcomes.empty)),
        detected=mean(outcomes.occupied[present]),
        read_empty=mean(outcomes.empty[present]),
        false_alarms=mean(outcomes.occupied[~present]),
        unknown=mean(outcomes.unknown),
        wrong=mean(outcomes.wrong),
        accusing=mean(outcomes.accusing),
        median_tolerates=median(outcomes.tolerates[outcomes.tolerates >= 0]),
        median_tolerates_broadcast=median(
            outcomes.tolerates_broadcast[outcomes.tolerates_broadcast >= 0]
        ),
    )


def accused(outcomes: Outcomes, site: Site) -> dict[str, float]:
    """Each node that was ever in `suspect`, with the share of frames in which it was."""
    shares = zip(site.ids, outcomes.suspect.mean(axis=0).tolist(), strict=True)
    return {node: share for node, share in shares if share}


def in_true_cell(found: Floats, truth: Floats) -> Mask:
    return np.asarray((np.abs(found - truth) <= HALF_CELL).all(axis=1))


def mean(values: Floats | Ints | Mask) -> float | None:
    return float(np.mean(values)) if values.size else None


def median(values: Floats | Ints) -> float | None:
    return float(np.median(values)) if values.size else None
