"""The pipeline: background elimination, guard, localizer, tracker, Fix."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from radioshadow.arrays import Arrays, Floats
from radioshadow.data.fix import Fix, Person, State
from radioshadow.data.frames import Frame, Recording, clean_readings
from radioshadow.errors import InputError
from radioshadow.inference.alone import judge_alone
from radioshadow.inference.drift import Drift
from radioshadow.inference.estimate import Answer, Estimate
from radioshadow.inference.likeness import Sifter, Sighting
from radioshadow.inference.stage import Guard, Report
from radioshadow.inference.tracker import Tracker
from radioshadow.inference.verdict import Verdict
from radioshadow.localizers.consensus import Consensus
from radioshadow.localizers.evidence import Evidence, Localizer
from radioshadow.localizers.learned import Learned
from radioshadow.localizers.rti import Tomography
from radioshadow.model.background import Background, measure_background
from radioshadow.model.trained import Model
from radioshadow.step import Step

BLIND_SHARE = 0.03  # a frame with less of the calibrated links says nothing
SURVEY_REACH = 0.4  # metres; further than this from every spot, a classifier has no answer


class Pipeline:
    """Locates people frame by frame.

    With `track` off every frame is judged alone: no tracker, no memory of trust, no drift.
    With `guard` off every reading is believed.
    """

    def __init__(self, model: Model, track: bool = True, guard: bool = True) -> None:
        self._track, self._guarded = track, guard
        self._localizer = _localizer_of(model)
        self._time: float | None = None
        self._start_from(model)

    def _start_from(self, model: Model) -> None:
        self._model = model
        self._drift = Drift(model.background.mean.shape)
        self._guard = Guard(model.links, model.site.ids, self._guarded, remember=self._track)
        self._sifter = Sifter()
        self._tracker = Tracker(model.links, model.period)
        self._fewest_readings = max(BLIND_SHARE * model.links.calibrated.sum(), 2)

    def step(self, frame: Frame) -> Step:
        model = self._model
        self._check_shape(frame.rss.shape)
        seconds = self._advance_clock(frame.time)
        rss = np.ascontiguousarray(clean_readings(frame.rss))
        change = rss - model.background.mean - self._drift.offset

        report = self._guard.check(rss, change, self._drift.unrest, seconds)
        verdict = report.verdict
        blind = bool(np.count_nonzero(report.believed) < self._fewest_readings)
        blind |= self._guarded and verdict.best.swamped
        evidence, clear = (Evidence(0.0, ()), False) if blind else self._weigh(change, report)
        if self._track:
            state, people = self._follow(report, evidence, clear, blind, seconds)
        else:
            state, people = judge_alone(verdict, evidence, clear, self._guarded)

        fix = Fix(
            frame.time,
            state,
            tuple(map(self._person, people)),
            dead=tuple(f.node for f in report.findings if f.reason == "silent"),
            suspect=tuple(f.node for f in report.findings if f.reason != "silent"),
            tolerates=self._certify(verdict, state, people),
            findings=report.findings,
        )
        maps = evidence.maps if evidence.presence > 0 else ()
        return Step(fix, rss, change, report.believed, report.trust, model, verdict.residual, maps)

    def memory(self) -> Arrays:
        """A copy of what the pipeline has learnt since it started: trust, background and drift."""
        drift = {"drift": self._drift.offset, "unrest": self._drift.unrest}
        learnt = vars(self._guard.trust) | vars(self._model.background) | drift
        return {name: array.copy() for name, array in learnt.items()}

    def restore(self, memory: Arrays) -> None:
        """Take up from a `memory` of a pipeline with the same model."""
        own = self.memory()
        for name in own:
            if name not in memory or memory[name].shape != own[name].shape:
                raise InputError(f"the saved {name} does not fit this model")
        saved = {name: memory[name].astype(own[name].dtype) for name in own}
        background = Background(saved["mean"], saved["spread"])
        self._start_from(replace(self._model, background=background))
        self._drift.offset, self._drift.unrest = saved["drift"], saved["unrest"]
        self._guard.trust.restore(saved)

    def rebase(self, recording: Recording) -> None:
        """Take a new background from frames of the empty area, and trust all nodes anew."""
        self._check_shape(recording.rss.shape[1:])
        recording = recording.cleaned()
        if not np.isfinite(recording.rss).any():
            raise InputError("no readings arrived, so there is no new background to take")
        old, new = self._model.background, measure_background(recording.rss)
        # A few seconds show the level of a link, but not all of its moods.
        mean = np.where(np.isfinite(new.mean), new.mean, old.mean + self._drift.offset)
        background = Background(mean, np.maximum(old.spread, new.spread))
        self._start_from(replace(self._model, background=background))

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        expected = self._model.background.mean.shape
        if shape != expected:
            raise InputError(f"a frame is [channel, rx, tx] of {shape}; the model's are {expected}")

    def _advance_clock(self, time: float) -> float:
        """Seconds since the last frame; a clock that stalls or runs back counts one period."""
        last, self._time = self._time, time
        return float(time - last) if last is not None and time > last else self._model.period

    def _weigh(self, change: Floats, report: Report) -> tuple[Evidence, bool]:
        """The localizer's evidence, and whether the frame is enough to say `empty`."""
        verdict = report.verdict
        if not self._guarded:
            evidence = self._localizer.weigh(change, verdict)
            return evidence, evidence.presence <= 0 and verdict.covered
        if isinstance(self._localizer, Consensus) or self._beyond_localizer(verdict):
            return Consensus().weigh(change, verdict), verdict.clear
        masked = np.where(report.believed, change, np.float32(np.nan))
        return Evidence(verdict.presence, self._localizer.weigh(masked, verdict).maps), False

    def _beyond_localizer(self, verdict: Verdict) -> bool:
        """The other methods place exactly one person, and classifiers only where they trained."""
        places = verdict.best.scene.places
        if len(places) != 1:
            return True
        if self._model.classifier is None:
            return False
        offsets = self._model.spots - self._model.links.places[places[0]]
        return bool(np.linalg.norm(offsets, axis=1).min() > SURVEY_REACH)

    def _follow(
        self, report: Report, evidence: Evidence, clear: bool, blind: bool, seconds: float
    ) -> Answer:
        if blind:
            return self._tracker.update(Sighting.BLIND, evidence, clear, seconds)
        verdict, tracker = report.verdict, self._tracker
        if self._guarded:
            sighting = self._sifter.sift(verdict, tracker.people)
            if sighting is Sighting.NOTHING and tracker.state != "empty":
                clear = clear and not verdict.restless
                if tracker.last_place is not None and verdict.could_hide(tracker.last_place):
                    sighting = Sighting.HIDDEN
        else:
            # A classifier's odds are tame beside the link model's, so they are taken at their word.
            person = Sighting.PERSON if self._model.classifier is None else Sighting.TELLING
            sighting = person if evidence.presence > 0 else Sighting.NOTHING
        state, people = tracker.update(sighting, evidence, clear, seconds)
        self._drift.follow(report, sighting, people, seconds)
        return state, people

    def _certify(self, verdict: Verdict, state: State, people: list[Estimate]) -> int | None:
        if state == "unknown" or len(people) > 1 or not self._guarded:
            return None
        return verdict.tolerates((people[0].x, people[0].y) if people else None)

    def _person(self, found: Estimate) -> Person:
        site = self._model.site
        x, y, radius = (
            round(metres / site.metres_per_unit, 3) for metres in (found.x, found.y, found.radius)
        )
        return Person(x, y, site.zone_at(x, y), radius)


def _localizer_of(model: Model) -> Localizer:
    if model.classifier is not None:
        return Learned(model.classifier, model.spots, model.links)
    return Tomography(model.links) if model.method == "rti" else Consensus()


def locate(
    model: Model, frames: Iterable[Frame], track: bool = True, guard: bool = True
) -> Iterator[Fix]:
    """A Fix for each frame."""
    if isinstance(frames, Recording):
        frames = frames.cleaned()
        if not set(frames.channels) & set(model.channels):
            raise InputError(f"the model's channels are {model.channels}, not {frames.channels}")
        frames = frames.on_channels(model.channels)
    pipeline = Pipeline(model, track, guard)
    return (pipeline.step(frame).fix for frame in frames)
