"""The figures for where one person is: with a survey, part of one or none, and by zone."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, product

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.frames import Recording
from radioshadow.data.labels import Labels
from radioshadow.data.site import Zone
from radioshadow.evaluation.comparison.dataset import Dataset, labels_of_frames
from radioshadow.evaluation.metrics import Outcomes, compare_with_labels, concatenate
from radioshadow.evaluation.scorecard.basement import Mesh
from radioshadow.evaluation.scorecard.captures import Captures
from radioshadow.evaluation.scorecard.figure import (
    Figure,
    judged,
    mean_rmse,
    rmse,
    runs_of,
    share,
    staying,
)
from radioshadow.io.datasets.sets import EMPTY_AFTER
from radioshadow.pipeline import locate
from radioshadow.simulation.attacks import Attacker, attack_recording
from radioshadow.training import train

DRAWS = 5  # of the taken nodes
BORDER = 0.75
"""Metres from the border between two zones within which neither is the right one."""


def beyond_the_survey(captures: Captures) -> Iterator[Figure]:
    labels = captures.span.train.labels
    stands = {place: stand for place, stand in captures.stands.items() if place}
    for how, track in ("single frames", False), ("tracked", True):
        runs = [judged(captures.free, it, staying(at, len(it)), track) for at, it in stands.items()]
        yield _mean_error(f"survey-free, {how}: mean error", runs, 0.2)
    runs = []
    for place, stand in stands.items():
        others = Labels(tuple(span for span in labels.spans if span.position != place))
        runs.append(judged(captures.span_model(others), stand, staying(place, len(stand))))
    yield _mean_error("each position left out of the survey: mean error", runs, 0.3)


def eight_channels(captures: Captures) -> Iterator[Figure]:
    basement = captures.basement
    surveyed, free, walk = basement.surveyed.eight, basement.free.eight, basement.walk
    yield mean_rmse("trained out, run back: RMSE", [surveyed.clean], 0.345)
    for name, k, what in ("dead", 3, "dead"), ("delay", 2, "replaying from 95 s earlier"):
        runs = runs_of(surveyed.model, surveyed.data, [(name, k)], captures.seed, DRAWS)
        worst = max(rmse(run.outcomes) for run in runs)
        yield Figure(f"the same with {k} nodes {what}", worst, " m", "≤", 0.45)
    yield mean_rmse("the same unattacked, on single frames", [surveyed.single_frames], None)
    model = train(walk.site, [walk.recording[::2]], walk.labels)
    odd = compare_with_labels(locate(model, walk.recording[1::2]), walk.labels, walk.site)
    yield mean_rmse("trained on even frames, run on odd: RMSE", [odd], None)
    yield from _survey_free([free], rmse_target=0.75, detected=99, phantoms=0)


def one_channel(captures: Captures) -> Iterator[Figure]:
    """Errors are the mean over the channels."""
    surveyed, free = captures.basement.surveyed.singles, captures.basement.free.singles
    yield mean_rmse("trained out, run back: RMSE", (mesh.clean for mesh in surveyed), 0.441)
    yield mean_rmse("the same on single frames", (mesh.single_frames for mesh in surveyed), None)
    yield from _survey_free(free, rmse_target=1.0, detected=None, phantoms=0.5)


def _survey_free(
    meshes: list[Mesh], rmse_target: float, detected: float | None, phantoms: float
) -> Iterator[Figure]:
    yield mean_rmse("survey-free: RMSE", (mesh.clean for mesh in meshes), rmse_target)
    yield mean_rmse("the same on single frames", (mesh.single_frames for mesh in meshes), None)
    every = concatenate(mesh.clean for mesh in meshes)
    yield share("survey-free: walker detected", every.occupied[every.present], "≥", detected)
    yield share("survey-free: `occupied` afterwards", every.occupied[~every.present], "≤", phantoms)
    waits = [
        mesh.data.test.times[mesh.data.scored][~mesh.clean.empty].max() - EMPTY_AFTER
        for mesh in meshes
    ]
    yield Figure("survey-free: last not `empty`, after leaving", max(0, *waits), " s", "≤", 120)


def half_surveyed(captures: Captures) -> Iterator[Figure]:
    """The west half is surveyed and the east scored, and then the other way round."""
    basement = captures.basement
    for channels, meshes in basement.surveyed.by_channels.items():
        partly: list[Floats] = []
        not_at_all: list[Floats] = []
        for mesh, free in zip(meshes, basement.free.by_channels[channels], strict=True):
            data = mesh.data
            labelled, truth = data.train_labels.at(data.train.times)
            middle = np.nanmedian(free.data.truth[:, 0])
            for side in -1, 1:
                kept = labelled & ~(side * (truth[:, 0] - middle) > 0)
                labels = labels_of_frames(data.train.times, truth, kept)
                outcomes = Mesh(replace(free.data, train_labels=labels)).clean
                for errors, run in (partly, outcomes), (not_at_all, free.clean):
                    errors.append(run.error[side * (run.truth[:, 0] - middle) > 0])
        ratio = np.sqrt(np.mean(np.hstack(partly) ** 2) / np.mean(np.hstack(not_at_all) ** 2))
        yield Figure(
            f"{channels}: RMSE on the other half, against no survey", ratio, " ×", "≤", 1.1
        )


def self_surveyed(captures: Captures) -> Iterator[Figure]:
    """It learns from the way out, with only the empty spell labelled, and runs the way back."""
    meshes = captures.basement.surveyed.by_channels
    for channels, target in ("eight channels", 0.68), ("one channel", 0.85):
        before, after, poisoned = [], [], []
        for number, mesh in enumerate(meshes[channels]):
            data = replace(mesh.data, train_labels=mesh.data.train_labels.empty_spans())
            lived = data.train[~data.test_labels.at(data.train.times)[0]]
            # The liars begin once the background has been taken.
            calibration = data.train_labels.at(lived.times)[0]
            liars = Attacker("replay-walk", 2, data.knowledge, seed=100 * captures.seed + number)
            forged = attack_recording(lived, [liars])[0]
            forged.rss[calibration] = lived.rss[calibration]
            before.append(Mesh(data).clean)
            after.append(_self_surveyed(data, lived))
            poisoned.append(_self_surveyed(data, forged))
        untaught = mean_rmse(f"{channels}: RMSE before", before, None)
        yield untaught
        yield mean_rmse(f"{channels}: RMSE after", after, target)
        ratio = mean_rmse("", poisoned, None).value / untaught.value
        yield Figure(f"{channels}: taught beside two liars, against before", ratio, " ×", "≤", 1)


def _self_surveyed(data: Dataset, lived: Recording) -> Outcomes:
    return runs_of(train(data.site, [lived], data.train_labels, self_survey=True), data)[0].outcomes


def zones(captures: Captures) -> Iterator[Figure]:
    """The floor is cut in the middle from north to south, and then from east to west."""
    own, other = [], []
    for mesh, axis in product(captures.basement.free.singles, (0, 1)):
        data, (low, high) = mesh.data, mesh.data.site.reach
        middle = (low[axis] + high[axis]) / 2
        cut = np.arange(2) == axis
        halves = (
            _rectangle("low", *low, *np.where(cut, middle, high)),
            _rectangle("high", *np.where(cut, middle, low), *high),
        )
        model = train(data.site.model_copy(update={"zones": halves}), data.train, data.train_labels)
        offsets = data.truth[:, axis] - middle
        answers = zip(locate(model, data.test), offsets, strict=True)
        for fix, offset in compress(answers, np.abs(offsets) > BORDER):
            own.append(fix.zones.get("high" if offset > 0 else "low"))
            other.append(fix.zones.get("low" if offset > 0 else "high"))
    yield share("the walker's zone: `occupied`", [state == "occupied" for state in own], "≥", 90)
    yield share("the walker's zone: `empty`", [state == "empty" for state in own], "≤", 1)
    yield share("the other zone: `empty`", [state == "empty" for state in other], "≥", 70)


def _rectangle(name: str, left: float, bottom: float, right: float, top: float) -> Zone:
    return Zone(name=name, polygon=((left, bottom), (right, bottom), (right, top), (left, top)))


def _mean_error(name: str, runs: list[Outcomes], target: float) -> Figure:
    return Figure(name, float(concatenate(runs).error.mean()), " m", "≤", target)
