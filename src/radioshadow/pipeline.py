"""The pipeline: background elimination, guard, localizer, tracker, Fix."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from radioshadow import tracking
from radioshadow.arrays import Arrays, Floats, Mask
from radioshadow.background import Background, Drift, measure_background
from radioshadow.errors import InputError
from radioshadow.fix import FalsifiedLink, Fix, Person, State
from radioshadow.frames import Frame, Recording
from radioshadow.guard.stage import Guard, Report
from radioshadow.guard.verdict import Verdict
from radioshadow.likeness import Sifter, Sighting
from radioshadow.links.model import flatten
from radioshadow.localizers.consensus import Consensus
from radioshadow.localizers.evidence import Evidence, Localizer
from radioshadow.localizers.learned import Learned
from radioshadow.localizers.rti import Tomography
from radioshadow.model import Model

BLIND_SHARE = 0.03  # a frame with less of the calibrated links says nothing
SURVEY_REACH = 0.4  # metres; further than this from every spot, a classifier has no answer
UNDISTURBED_VARIANCE = 0.7  # dB²; drift is followed on links that a person disturbs less
LEAST_CONFIDENCE = 0.4  # of a lone frame's probability must lie near its answer
MOST_UNWATCHED, CONFIDENCE_IF_UNWATCHED = 0.42, 0.95
MOVEMENT_WORTH = 12.0

Answer = tuple[State, list[tracking.Estimate]]


@dataclass(frozen=True, eq=False)
class Step:
    """One frame's Fix, with the working that led to it."""

    fix: Fix
    rss: Floats
    change: Floats
    """The background-eliminated readings `[channel, rx, tx]`, in dB."""
    believed: Mask
    trust: Floats
    """From 0 to 1 for each node."""
    _model: Model
    _residual: Floats
    _maps: tuple[Floats, ...]

    @cached_property
    def heat(self) -> Floats:
        """This frame's evidence for a person in each cell `[y, x]` of the grid, from 0 to 1."""
        links = self._model.links
        heat = np.zeros(len(links.grid.centres))
        for evidence in self._maps:
            # Spots fit far better than cells, so the cells are shaded among themselves.
            cells = evidence[links.spot_count :]
            heat = np.maximum(heat, 0.8 * np.exp((cells - cells.max()) / 3) * (np.ptp(cells) > 0))
            np.maximum.at(heat, links.place_cells, np.exp((evidence - evidence.max()) / 3))
        return heat.reshape(links.grid.shape)

    @cached_property
    def falsified_links(self) -> tuple[FalsifiedLink, ...]:
        """The readings that were not believed and are at least 3 dB from what was expected."""
        ids, channels = self._model.site.ids, self._model.channels
        return tuple(
            FalsifiedLink(channels[c], ids[rx], ids[tx], round(float(self._residual[c, rx, tx]), 1))
            for c, rx, tx in np.argwhere(~self.believed & (np.abs(self._residual) >= 3))
        )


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
        self._tracker = tracking.Tracker(model.links, model.period)
        self._fewest_readings = max(BLIND_SHARE * model.links.calibrated.sum(), 2)

    def step(self, frame: Frame) -> Step:
        model = self._model
        self._check_shape(frame.rss.shape)
        seconds = self._advance_clock(frame.time)
        rss = np.ascontiguousarray(frame.rss, np.float32)
        change = rss - model.background.mean - self._drift.offset

        report = self._guard.check(rss, change, flatten(self._drift.unrest), seconds)
        verdict = report.verdict
        blind = np.count_nonzero(report.believed) < self._fewest_readings
        evidence, clear = (Evidence(0.0, ()), False) if blind else self._weigh(change, report)
        if self._track:
            state, people = self._follow(report, evidence, clear, blind, seconds)
        else:
            state, people = self._judge_alone(verdict, evidence, clear)

        fix = Fix(
            frame.time,
            state,
            tuple(self._person(found) for found in people),
            dead=tuple(f.node for f in report.findings if f.reason == "silent"),
            suspect=tuple(f.node for f in report.findings if f.reason != "silent"),
            tolerates=self._certify(verdict, state, people),
            findings=report.findings,
        )
        maps = evidence.maps if evidence.presence > 0 else ()
        return Step(fix, rss, change, report.believed, report.trust, model, verdict.residual, maps)

    def memory(self) -> Arrays:
        """What the pipeline has learnt since it started: trust, background and drift."""
        background = self._model.background
        return {**self._guard.trust.memory(), **vars(background), "drift": self._drift.offset}

    def restore(self, memory: Arrays) -> None:
        """Take up from a `memory` of a pipeline with the same model."""
        for name, own in self.memory().items():
            if name not in memory or memory[name].shape != own.shape:
                raise InputError(f"the saved {name} does not fit this model")
        self._start_from(
            replace(self._model, background=Background(memory["mean"], memory["spread"]))
        )
        self._drift.offset = memory["drift"]
        self._guard.trust.restore(memory)

    def rebase(self, recording: Recording) -> None:
        """Take a new background from frames in which the area is empty, and trust all nodes anew."""
        self._check_shape(recording.rss.shape[1:])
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
            raise InputError(
                f"the frame's channels, receivers and senders number {shape}; the model's {expected}"
            )

    def _advance_clock(self, time: float) -> float:
        """Seconds since the last frame; a clock that stalls or runs back counts one period."""
        last, self._time = self._time, time
        return time - last if last is not None and time > last else self._model.period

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

    def _judge_alone(self, verdict: Verdict, evidence: Evidence, clear: bool) -> Answer:
        if evidence.presence <= 0:
            return ("empty" if clear and not (self._guarded and verdict.shaded) else "unknown"), []
        people = [tracking.estimate(self._model.links, places) for places in evidence.maps]
        confidence = max(person.confidence for person in people)
        if self._guarded and verdict.presence > 0 and verdict.flimsy:
            return "unknown", []
        # Faint echoes are all that tells one place on an unwatched floor from another.
        guessing = confidence < CONFIDENCE_IF_UNWATCHED and verdict.unwatched > MOST_UNWATCHED
        return (
            ("unknown", []) if guessing or confidence < LEAST_CONFIDENCE else ("occupied", people)
        )

    def _follow(
        self, report: Report, evidence: Evidence, clear: bool, blind: bool, seconds: float
    ) -> Answer:
        verdict, presence = report.verdict, evidence.presence
        sighting = self._sifter.sift(verdict, [found.position for found in self._tracker.people])
        if self._guarded and sighting in (Sighting.DOUBTFUL, Sighting.FURNITURE):
            presence = 0.0
        elif sighting is Sighting.MOVEMENT and presence > 0:
            presence += MOVEMENT_WORTH
        state, people = self._tracker.update(presence, clear, blind, evidence.maps, seconds)
        if not blind:
            self._follow_background(report, sighting, people, seconds)
        return state, people

    def _follow_background(
        self, report: Report, sighting: Sighting, people: list[tracking.Estimate], seconds: float
    ) -> None:
        """Learn from trusted links that no one may be standing in, so no still person fades."""
        verdict, links = report.verdict, self._model.links
        residual, scene = verdict.residual, verdict.outcome.occupied.scene
        trusted = ~report.doubted
        usable = np.isfinite(residual) & ~verdict.falsified & trusted & trusted[:, None]
        places = {int(found.belief.argmax()) for found in people}
        if people and sighting in (Sighting.PERSON, Sighting.MOVEMENT):
            places.update(scene.places)
        elif sighting is not Sighting.NOTHING:
            residual = verdict.scorer.expect(scene.with_people())[0].reshape(usable.shape)
        if sighting is Sighting.FURNITURE:
            disturbed = residual**2 > 9 * verdict.scorer.quiet.reshape(usable.shape)
            self._drift.discount(residual, usable & disturbed)
        for place in places:
            _, variance = links.body_effect(place, scene.space)
            usable &= (variance < UNDISTURBED_VARIANCE).reshape(usable.shape)
        if (shared := verdict.scorer.shifts.shared) is not None:
            residual = residual + shared.reshape(usable.shape[1:])
        self._drift.follow(residual, usable, seconds)

    def _certify(
        self, verdict: Verdict, state: State, people: list[tracking.Estimate]
    ) -> int | None:
        if state == "unknown" or len(people) > 1 or not self._guarded:
            return None
        return verdict.tolerates(people[0].position if people else None)

    def _person(self, found: tracking.Estimate) -> Person:
        site = self._model.site
        x, y, radius = (
            round(v / site.metres_per_unit, 3) for v in (*found.position.tolist(), found.radius)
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
    pipeline = Pipeline(model, track, guard)
    return (pipeline.step(frame).fix for frame in frames)
