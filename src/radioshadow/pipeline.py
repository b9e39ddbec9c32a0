"""The pipeline: readings → likelihood → filter → decision → Fix.

The node states and the background learn from each frame's best explanation, and shape the next
frame's likelihood.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from radioshadow.arrays import Arrays, Floats
from radioshadow.data.fix import Fix, Person, State
from radioshadow.data.frames import Frame, Recording, clean_readings
from radioshadow.errors import InputError
from radioshadow.inference import handover, kernels
from radioshadow.inference.certificate import Certifier
from radioshadow.inference.decision import Decision, Estimate, decide
from radioshadow.inference.drift import Drift
from radioshadow.inference.filter import Filter
from radioshadow.inference.guard import Guard
from radioshadow.inference.likelihood import FrameLikelihood, Likelihood
from radioshadow.inference.motion import Motion
from radioshadow.inference.search import Outcome
from radioshadow.inference.sight import Sight
from radioshadow.localizers.evidence import Localizer
from radioshadow.localizers.learned import Learned
from radioshadow.localizers.rti import Tomography
from radioshadow.model.background import Background, measure_background
from radioshadow.model.trained import Model
from radioshadow.step import Step, believed_readings

FEWEST_READINGS = 0.03  # a frame with a smaller share of the calibrated links says nothing


class Pipeline:
    """Locates people frame by frame.

    With `track` off every frame is judged alone, from a flat prior and with no memory.
    With `guard` off no node is set aside.
    """

    def __init__(self, model: Model, track: bool = True, guard: bool = True) -> None:
        self.vacuum_running = False
        """While this is set, something small that moves about alone is no person."""
        self._track, self._guarded = track, guard
        self._time: float | None = None
        self._start_from(model)

    def _start_from(self, model: Model) -> None:
        self._model = model
        self._links = links = model.links
        self._background = np.where(links.usable, model.background.mean, np.float32(np.nan))
        self._likelihood = Likelihood(links, self._guarded)
        self._sight = Sight(links)
        self._motion = Motion(links, self._sight.watched)
        self._certifier = Certifier(links, self._sight.watched)
        self._localizer = _localizer_of(model)
        self._guard = Guard(self._likelihood, model.background, alone=not self._track)
        self._drift = Drift(links)
        self._filter = Filter(links, self._motion, someone=0.5)
        self._state: State = "unknown"
        self._fewest_readings = max(FEWEST_READINGS * links.usable.sum(), 2)
        self._coast = max(links.parameters.coast_seconds, 1.5 * model.period)

    def step(self, frame: Frame) -> Step:
        self._check_shape(frame.rss.shape)
        links, guard, seconds = self._links, self._guard, self._advance_clock(frame.time)
        if not self._track:
            self._filter = Filter(links, self._motion, links.parameters.flat_prior)
            self._state = "unknown"
        rss = clean_readings(frame.rss).copy()  # A read-only array would need kernels of its own.
        change = rss - self._background - self._drift.offset
        live = guard.screen(rss, change, seconds)
        readings = kernels.split(live, links.pairs.ends)
        view, outcome = self._sight.without(guard.lost), None
        if np.count_nonzero(readings[2:]) < self._fewest_readings:
            self._filter.coast(seconds)
        else:
            likelihood = guard.likelihood(readings, self._drift.pair_unrest)
            outcome = self._infer(likelihood, live, view.leads, seconds)
            guard.learn(likelihood, outcome, self._drift.gains)
        blame, tracks = guard.judge(), self._filter.tracks
        decision = decide(
            links, tracks, outcome, view, self._motion.anywhere, self._state, self._coast
        )
        self._state = decision.state
        if outcome is not None and self._track and self._drift.due(seconds):
            self._follow_background(live, outcome, decision)

        tolerates, tolerates_broadcast = self._certify(change, outcome, decision)
        fix = Fix(
            frame.time,
            decision.state,
            tuple(map(self._person, decision.people)),
            blame.dead,
            blame.suspects,
            tolerates,
            blame.findings,
            decision.reason,
            {
                zone.name: state
                for zone, state in zip(links.site.zones, decision.zones, strict=True)
            },
            tolerates_broadcast,
        )
        beliefs = tuple(track.belief for track in tracks if track.cell is not None)
        best = outcome.best if outcome else None
        return Step(fix, rss, change, blame.trust, beliefs, self._model, live, best, self._guarded)

    @property
    def someone_inside(self) -> bool:
        """Whether a person is being tracked, or was and has not been seen to leave."""
        return bool(self._filter.people)

    def memory(self) -> Arrays:
        """A copy of what the pipeline has learnt: the background, node states and who is where."""
        learnt = vars(self._model.background) | self._drift.memory() | self._guard.memory()
        learnt["people"] = self._filter.whereabouts()
        learnt["staleness"] = np.array(self._filter.staleness)
        return {name: array.copy() for name, array in learnt.items()}

    def restore(self, memory: Arrays) -> None:
        """Take up from a `memory` of a pipeline with the same model."""
        own = self.memory()
        for name in own:
            if name not in memory or memory[name].shape != own[name].shape:
                raise InputError(f"the saved {name} does not fit this model")
        saved = {name: memory[name].astype(own[name].dtype) for name in own}
        if not all(np.array_equal(saved[it], own[it], equal_nan=True) for it in ("mean", "spread")):
            self._model = self._model.rebased(Background(saved["mean"], saved["spread"]))
        self._start_from(self._model)
        self._drift.restore(saved)
        self._guard.restore(saved)
        self._filter.recall(saved["people"])
        self._filter.staleness = float(saved["staleness"])

    def rebase(self, recording: Recording, force: bool = False) -> None:
        """Take a new background from frames of the empty area, and trust all nodes anew.

        That would erase whoever is there, so it is refused while `someone_inside`, unless forced.
        """
        self._check_shape(recording.rss.shape[1:])
        recording = recording.cleaned()
        if self.someone_inside and not force:
            raise InputError("someone is being tracked, so the area is not empty")
        if not np.isfinite(recording.rss).any():
            raise InputError("no readings arrived, so there is no new background to take")
        old, new = self._model.background, measure_background(recording.rss)
        # A few seconds show the level of a link, but not all of its moods.
        mean = np.where(np.isfinite(new.mean), new.mean, old.mean + self._drift.offset)
        self._start_from(self._model.rebased(Background(mean, np.maximum(old.spread, new.spread))))

    def accept_shift(self, node: str) -> None:
        """Take a node's present level for its usual one. People may be at home."""
        if (index := self._model.site.index_of(node)) is None:
            raise InputError(f"there is no node {node!r}")
        self._drift.accept(index, self._guard.accept_level(index))

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        expected = self._background.shape
        if shape != expected:
            raise InputError(f"a frame is [channel, rx, tx] of {shape}; the model's are {expected}")

    def _advance_clock(self, time: float) -> float:
        """Seconds since the last frame; a clock that stalls or runs back counts one period."""
        last, self._time = self._time, time
        return float(time - last) if last is not None and time > last else self._model.period

    def _infer(
        self, frame: FrameLikelihood, live: Floats, leads: Floats, seconds: float
    ) -> Outcome:
        outcome = self._filter.update(frame, seconds, self._links.site.pets or self.vacuum_running)
        localizer, tracks = self._localizer, self._filter.tracks
        if localizer is not None and self._guarded:
            believed = believed_readings(self._links, live, outcome.best)
            handover.behind_the_guard(localizer, np.where(believed, live, np.nan), tracks)
        elif localizer is not None:
            outcome = handover.on_its_own(localizer, live, tracks, outcome, leads)
        self._filter.review(seconds)
        return outcome

    def _follow_background(self, live: Floats, outcome: Outcome, decision: Decision) -> None:
        if outcome.stale:
            return
        links = self._links
        anyone = decision.anyone
        for track in (it for it in self._filter.tracks if it.fading):
            # Drift that is left to gather round them would come to look like a person.
            anyone = anyone - track.probability * track.belief * (
                1 - links.parameters.faintest_size
            )
        felt = links.felt(anyone, outcome.people.space)
        pairs, nodes = self._guard.beyond_doubt()
        best = outcome.best
        expected = best.effect[0] if outcome.people.cells else links.baselines[best.scene.baseline]
        residual = live - links.pairs.both_ways(expected)
        self._drift.learn(residual, best.gains, np.where(pairs, felt, np.inf), nodes)

    def _certify(
        self, change: Floats, outcome: Outcome | None, decision: Decision
    ) -> tuple[int | None, int | None]:
        """On the frame as received, since an attack can get honest nodes accused."""
        if decision.state == "unknown" or not self._guarded:
            return None, None
        if outcome is None:
            return 0, 0
        answers = [(person.x, person.y) for person in decision.people]
        cells = [
            self._links.stand_in(it, person.track.cell)
            for it, person in zip(answers, decision.people, strict=True)
        ]
        return self._certifier.certify(
            change, cells, answers, outcome.people.space, outcome.best.scene.baseline
        )

    def _person(self, found: Estimate) -> Person:
        site = self._model.site
        x, y, radius = (round(metres / site.metres_per_unit, 3) for metres in found[:3])
        return Person(x, y, site.zone_at(x, y), radius)


def _localizer_of(model: Model) -> Localizer | None:
    """None for `consensus`, which is the likelihood itself."""
    if model.classifier is not None:
        return Learned(model.classifier, model.spots, model.links, model.classifier_layout)
    return Tomography(model.links) if model.method == "rti" else None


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
