"""Scoring a model on labelled recordings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np

from radioshadow.data.fix import Fix
from radioshadow.data.frames import Frame, Recording
from radioshadow.data.labels import Labels
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.evaluation import metrics
from radioshadow.evaluation.occupancy import Occupancy, PeopleScores, ZoneScores
from radioshadow.model.trained import Model
from radioshadow.pipeline import locate
from radioshadow.progress import Progress, silent


@dataclass(frozen=True)
class Evaluation(metrics.Scores):
    """The figures of `Scores` are of the frames with at most one person; the rest are of all."""

    accused: dict[str, float]
    people: tuple[PeopleScores, ...]
    zones: dict[str, ZoneScores]


def evaluate(
    model: Model,
    recordings: Recording | Iterable[Iterable[Frame]],
    labels: Labels | Sequence[Labels],
    track: bool = True,
    guard: bool = True,
    progress: Progress = silent,
) -> Evaluation:
    """Locate in each recording, and score the frames that every person's labels cover."""
    runs = [recordings] if isinstance(recordings, Recording) else recordings
    fixes = chain.from_iterable(locate(model, frames, track, guard) for frames in runs)
    everyone = [labels] if isinstance(labels, Labels) else labels
    return score_fixes(fixes, everyone, model.site, progress)


def score_fixes(
    fixes: Iterable[Fix], everyone: Sequence[Labels], site: Site, progress: Progress = silent
) -> Evaluation:
    outcomes, occupancy, alone = [], [], []
    for batch, _ in metrics.labelled_batches(fixes, everyone[0], "Evaluating", progress):
        times = np.array([fix.time for fix in batch])
        labelled, places = zip(*(labels.at(times) for labels in everyone), strict=True)
        if (covered := np.all(labelled, axis=0)).any():
            scored, truth = list(compress(batch, covered)), np.stack(places, axis=1)[covered]
            occupancy.append(Occupancy.of(scored, truth, site))
            outcomes.append(metrics.compare(scored, np.fmax.reduce(truth, axis=1), site))
            alone.append(np.isfinite(truth[..., 0]).sum(1) <= 1)
    if not outcomes:
        raise InputError("no frame is covered by every person's labels; label absences too")
    whole, rows, single = (
        metrics.concatenate(outcomes),
        metrics.concatenate(occupancy),
        np.hstack(alone),
    )
    scores = metrics.score(metrics.Outcomes(*(column[single] for column in vars(whole).values())))
    return Evaluation(
        **vars(scores),
        accused=metrics.accused(whole, site),
        people=rows.by_head_count(),
        zones=rows.by_zone(site),
    )
