"""The Bayes filter: who is where, carried from frame to frame.

A frame that repeats the last one is the same evidence again, and shows that nobody in view has
moved. So belief takes a step only when the readings change. That is why a still person never
fades, and why a moved chair never adds up to a person.
"""

import math

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.compiled import compiled
from radioshadow.inference import kernels
from radioshadow.inference.causes import Causes
from radioshadow.inference.likelihood import Explanation, FrameLikelihood, Scene
from radioshadow.inference.motion import Motion
from radioshadow.inference.search import MOST_PEOPLE, Outcome, Search
from radioshadow.inference.track import Track
from radioshadow.model.links import LinkModel

SURE_SECONDS = 8.0  # a track that was seen for less may have been a mistake
STALE_FRAMES = 5  # of evidence, after which the background stays stale
STEADY_FRAMES = 5  # that are averaged
LASTING_NOISE = 0.4  # the share of a link's variance that no averaging removes
LONGEST_STEP = 10.0  # seconds; over a longer gap nobody is assumed to have gone further
GONE = 0.05  # the probability at which a track is dropped


class Filter:
    """`someone` is the prior probability that anybody is there."""

    def __init__(self, links: LinkModel, motion: Motion, someone: float) -> None:
        self._links, self._motion, self._parameters = links, motion, links.parameters
        self.tracks = [Track(motion.anywhere * someone)]
        self.scene = Scene(space=links.usual_space, baseline=len(links.baselines) - 1)
        """The people whom the last frame showed."""
        self.staleness = 0.0
        """The evidence, in frames, that the background holds a person. Enough of it stays."""
        self.novel = False
        """Whether the last frame's readings had changed."""
        self._newcomer = Track(motion.anywhere * links.parameters.another_person)
        self._entering = Track(motion.entries)
        self._anchor = np.zeros((2, *links.quiet.shape), np.float32)
        self._previous: Floats | None = None
        self._still_seconds, self._steady_frames = 0.0, 0
        self._recent: Floats = self._anchor

    def update(self, frame: FrameLikelihood, seconds: float, small_movers: bool) -> Outcome:
        """Predict if the frame is novel, and give every track its look. `review` comes next."""
        guide = self._guide(frame)
        view = frame.view(guide, level=0)
        self.novel = _is_novel(view, self._anchor, self._parameters.novelty)
        self._still_seconds += seconds
        for track in self.tracks:
            # Other people's movements are no news of someone who is out of sight.
            if self.novel and (track.cell is not None or not track.confirmed):
                self._predict(track, min(self._still_seconds, max(seconds, 1.0), LONGEST_STEP))
            track.observed = False
        self._still_seconds *= not self.novel
        if (steadier := self._steadied(frame, guide)) is not None:
            frame, guide = steadier, steadier.explain(self.scene)
        followed = any(track.confirmed for track in self.tracks)
        causes = Causes(frame, self._previous, self.novel, small_movers, followed)
        outcome = Search(frame, causes, guide, self.scene).run(self.tracks, self._newcomer)
        self.scene, self._previous, self._newcomer = outcome.people, view[0], self._entering
        if outcome.best.white == len(frame.model.whites) - 1:
            # It takes so much noise that the readings may as well be junk.
            for track in self.tracks:
                track.observe(np.zeros_like(track.look))
                track.cell = None
            self.scene = self.scene.of(())
            outcome = outcome._replace(people=self.scene, disturbed=True, stale=False)
        if self.staleness < STALE_FRAMES:
            self.staleness = max(self.staleness + (1 if outcome.stale else -0.25), 0)
        # Whoever went back to that place would now look like the empty area.
        return outcome._replace(stale=True) if self.staleness >= STALE_FRAMES else outcome

    def coast(self, seconds: float) -> None:
        """Pass over a frame that says nothing."""
        self._still_seconds += seconds
        for track in self.tracks:
            track.unseen_seconds += seconds

    def review(self, seconds: float) -> None:
        """Confirm people, let belief leave the places that stay ruled out, and drop who is gone."""
        kept, spare = [], False
        for track in self.tracks:
            if track.cell is not None:
                self._credit(track, seconds)
            else:
                track.unseen_seconds += seconds
                self._fade(track, seconds)
                gone = track.probability < GONE and track.unseen_seconds > 1
                if gone if track.confirmed else spare:
                    continue
                spare |= not track.confirmed
            kept.append(track)
        self.tracks = kept

    @property
    def people(self) -> list[Track]:
        """The tracks of those who are probably on the floor, seen or not."""
        on_floor = self._links.on_floor
        return [
            it
            for it in self.tracks
            if it.confirmed and it.probability * (it.belief @ on_floor) > 0.2
        ]

    def whereabouts(self) -> Floats:
        """`[person, 3]`: the x, y and probability of everyone who is believed to be there."""
        rows = np.zeros((MOST_PEOPLE, 3), np.float32)
        for row, track in zip(rows, self.people, strict=False):
            row[:] = *self._links.places[track.peak], track.probability
        return rows

    def recall(self, whereabouts: Floats) -> None:
        people = []
        for x, y, probability in whereabouts[whereabouts[:, 2] > 0].tolist():
            there = np.arange(len(self._links.places)) == self._links.nearest_cell((x, y))
            people.append(Track(self._motion.spread(there * probability, 2.0), confirmed=True))
            people[-1].seen_seconds, people[-1].bound = math.inf, self._motion.marked
            people[-1].indoors = self._links.site.outline is not None
        self.tracks = people or self.tracks

    def _guide(self, frame: FrameLikelihood) -> Explanation:
        """The frame explained by the last one's scene, over the baseline that suits it."""
        guide = frame.explain(self.scene)
        if len(self._links.baselines) == 1:
            return guide
        view, other = frame.view(guide), self.scene._replace(baseline=1 - self.scene.baseline)
        fits = [kernels.total_fit(view, frame.effect(it)) for it in (self.scene, other)]
        self.scene = other if fits[1] > fits[0] else self.scene
        return frame.explain(self.scene)

    def _steadied(self, frame: FrameLikelihood, guide: Explanation) -> FrameLikelihood | None:
        """While nothing changes, the mean of recent frames: the same evidence, with less noise."""
        plain = (
            guide.readings is frame.readings and guide.white <= 1 and not frame.newly_aside(guide)
        )
        self._steady_frames = self._steady_frames + 1 if plain and not self.novel else 0
        if self._steady_frames < 2:
            self._recent = frame.readings.copy()
            return None
        share = 1 / min(self._steady_frames, STEADY_FRAMES)
        readings = _blend(self._recent, frame.readings, share)
        quiet = frame.quiet.copy()
        quiet[0] *= max(share, LASTING_NOISE)
        return FrameLikelihood(frame.model, readings, quiet, frame.penalties)

    def _predict(self, track: Track, seconds: float) -> None:
        motion, there = self._motion, track.probability
        moved = motion.spread(track.belief, seconds) * motion.lingering
        moved *= motion.staying / moved.sum()
        track.expect(there * moved + (1 - there) * motion.entries)

    def _credit(self, track: Track, seconds: float) -> None:
        """Note that the frame showed this person."""
        links, sure = self._links, self._parameters.sure
        track.confirmed |= track.probability > sure
        track.unseen_seconds, track.against = 0.0, None
        track.seen_frames += 1
        track.seen_seconds += seconds
        track.bound = self._motion.marked and track.seen_seconds > SURE_SECONDS
        if links.site.outline and track.confirmed and not track.indoors:
            track.indoors = bool(track.belief @ links.on_floor > sure)
        if track.confirmed and track.absent > 1e-3:
            track.expect(track.belief)

    def _fade(self, track: Track, seconds: float) -> None:
        """By a way out, an upright person's absence is enough. Elsewhere they may be lying down."""
        parameters, motion = self._parameters, self._motion
        if track.against is None:
            upright, gone = track.look, track.look < -parameters.ruled_out
        else:
            upright, gone = track.against[0], track.against[1] < -parameters.ruled_out
        gone |= motion.ways_out & (upright < (-0.5 if motion.marked else -parameters.ruled_out))
        fading = math.expm1(-min(seconds, LONGEST_STEP) / parameters.forget_seconds)
        track.expect(np.maximum(track.present * (1 + fading * gone), track.absent * motion.entries))


@compiled
def _blend(recent: Floats, readings: Floats, share: float) -> Floats:
    """Move the `recent` readings towards these, and return them for the links that these have."""
    blended = readings.copy()
    for side in range(2):
        for c in range(readings.shape[1]):
            for p in range(readings.shape[2]):
                if readings[2 + side, c, p]:
                    step = readings[side, c, p] - recent[side, c, p]
                    recent[side, c, p] += step * (share if recent[2 + side, c, p] else 1.0)
                    recent[2 + side, c, p], blended[side, c, p] = 1, recent[side, c, p]
    return blended


@compiled
def _is_novel(view: Floats, anchor: Floats, enough: float) -> bool:
    """Whether the view is further from the last novel one than noise would take it.

    `anchor` holds each pair's value then, and 1 if it had one.
    """
    _, channels, pairs = view.shape
    total = count = np.float32(0)
    for c in range(channels):
        for p in range(pairs):
            known = anchor[1, c, p] * np.float32(view[2, c, p] > 0)
            squared = (view[0, c, p] - anchor[0, c, p]) ** 2 / (np.float32(2) * view[1, c, p])
            total += known * (min(squared, np.float32(25)) - np.float32(1.2))
            count += known
    novel = total > enough * np.sqrt(max(float(count) / 45, 1.0))
    for c in range(channels):
        for p in range(pairs):
            if view[2, c, p] > 0 and (novel or not anchor[1, c, p]):
                anchor[0, c, p], anchor[1, c, p] = view[0, c, p], 1
    return bool(novel)
