"""Each track's likelihood over the floor, given where the other people are.

For track k, with the others in their best cells,

    look_k(x) = [log p(frame | others, x) − log p(frame | others)] / temperature

The two scores are fitted in full at the best x, and the rest of the map is scanned under that fit.
"""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.inference import collusion
from radioshadow.inference.causes import Causes
from radioshadow.inference.likelihood import Explanation, FrameLikelihood, Scene
from radioshadow.inference.track import Track, weigh

MOST_PEOPLE = 3
IMPOSSIBLE = -1e3


class Outcome(NamedTuple):
    best: Explanation
    """With the people who are seen, or else with nobody."""
    people: Scene
    """Those people alone, and the kind of body and baseline that were found."""
    disturbed: bool
    """Whether nobody fits only with more than an empty area shows."""
    stale: bool
    """Whether what fits best is a shadow that has left the background."""
    spare: Floats
    """The look for one more person than are seen."""


class Search:
    """`guide` explains the frame by `scene`, which is the last frame's."""

    def __init__(
        self, frame: FrameLikelihood, causes: Causes, guide: Explanation, scene: Scene
    ) -> None:
        self._frame, self._links, self._causes = frame, frame.links, causes
        self._parameters = frame.links.parameters
        self._best, self._scene, self._contested = guide, scene, False
        # The receivers' own noise is independent from link to link, and needs no tempering.
        shared = 1 / (1 + float(frame.model.whites[guide.white]) / 9)
        self._temperature = 1 + (frame.links.temperature(scene.cells) - 1) * shared

    def run(self, tracks: list[Track], newcomer: Track) -> Outcome:
        """Give every track its look. Copies of `newcomer` are added as the tracks get used up."""
        seen = self._revisit([track for track in tracks if track.cell is not None], [])
        waiting = [track for track in tracks if track.cell is None and not track.observed]
        while True:
            if not waiting and len(tracks) < MOST_PEOPLE:
                waiting.append(newcomer.copy())
                tracks += waiting
            found, spare = self._look_for(waiting or [newcomer.copy()], seen)
            if found not in waiting:
                break
            waiting.remove(found)
            # Someone who was placed alone may have been drawn towards the newcomer.
            seen = [*self._revisit(seen, [found]), found]
        people = self._scene.of(_cells(seen))
        if missing := [track for track in tracks if track.confirmed and track.cell is None]:
            faint = self._faint_look(people)
            for track in missing:
                # With the exits marked, only they can end someone who was surely there.
                track.miss(0 * faint if track.bound else faint, self._parameters.lying_chance)
        best = self._frame.explain(people) if seen else self._causes.best(people)[0]
        usual = self._links.usual_space
        if (people.space, people.size) != (usual, 1) and (self._links.site.zones or not seen):
            # Someone else may disturb the links less than the last person did.
            gains = self._frame.scan(self._frame.view(best), best.scene, usual, 1.0)
            spare = np.maximum(spare, gains / np.float32(self._temperature))
        doubts = (False, False) if seen else self._causes.describe(best)
        return Outcome(best, people, *doubts, spare)

    def _revisit(self, seen: list[Track], fixed: list[Track]) -> list[Track]:
        """Place each of `seen` again, given the rest. Returns those who are still seen."""
        for track in list(seen):
            seen.remove(track)
            if self._look_for([track], seen + fixed)[0]:
                seen.append(track)
        return seen

    def _look_for(self, tracks: list[Track], others: list[Track]) -> tuple[Track | None, Floats]:
        """The one of `tracks` that the frame shows, if any, and the look that they all get."""
        frame, parameters, cells = self._frame, self._parameters, _cells(others)
        prior = np.maximum.reduce([t.present for t in tracks]) if tracks[1:] else tracks[0].present
        gains, cell = self._scan(self._best, cells, prior)
        followed, toll = tracks[0].cell is not None, 0.0
        doubtful = frame.newly_aside(self._best) or self._best.paid > 0
        if not cells:
            doubtful |= not followed and collusion.misfits(frame, self._best) is not None
            if gains[cell] > 0 or doubtful or followed or self._best.level:
                gains = self._fit_in_full(gains, cell, cells, prior, doubtful)
        elif gains[cell] > 0 or doubtful:
            lead = frame.explain(self._scene.of(cells)).score - self._causes.best(self._scene)[1]
            share = parameters.crowd_share * max(lead, 0) / len(cells)
            toll = parameters.crowd_penalty + share / self._temperature
            if gains[cell] > toll or doubtful or followed:
                gains = self._fit_in_full(gains, cell, cells, prior, doubtful)
        look = gains / np.float32(self._temperature)
        for track in tracks:
            # Nobody starts out in an ignored zone, or gets through an outer wall.
            barred = self._links.ignored if not track.confirmed else None
            barred = ~self._links.on_floor if track.indoors else barred
            track.observe(
                look if barred is None else np.where(barred, np.minimum(look, 0), look), toll
            )
        found = max(tracks, key=attrgetter("evidence"))
        found.cell = found.peak if found.shown else None
        self._best = frame.explain(self._scene.of(_cells([*others, found])))
        return (None if found.cell is None else found), look

    def _scan(
        self, guide: Explanation, others: tuple[int, ...], prior: Floats
    ) -> tuple[Floats, int]:
        """The gain from one more body in each cell, and the likeliest cell."""
        links, scene = self._links, self._scene
        gains = self._frame.scan(self._frame.view(guide), scene.of(others), scene.space, scene.size)
        for other in others:
            gains[links.near(other, self._parameters.elbow_room)] = IMPOSSIBLE
        return gains, weigh(prior, gains, 1 / self._temperature)[2]

    def _fit_in_full(
        self, gains: Floats, cell: int, others: tuple[int, ...], prior: Floats, doubtful: bool
    ) -> Floats:
        """Fit the scene with someone in `cell`, and scan again while that changes the view."""
        frame, guide, scanned = self._frame, self._best, self._scene

        def own_cell(it: Explanation) -> int:
            return next((it for it in it.scene.cells if it not in others), cell)

        def worth(it: Explanation) -> float:
            return it.score / self._temperature + float(np.log(prior[own_cell(it)] + 1e-300))

        found = self._explain_with(guide, others, cell)
        if doubtful:
            # The nodes that were set aside, or given a gain, may be those that see this person.
            trusting = guide._replace(states=frame.known, readings=frame.readings)
            other = self._explain_with(trusting, others, self._scan(trusting, others, prior)[1])
            found = max(found, other, key=worth)
        if not others and not self._contested:
            leader = max(found, frame.explain(self._scene.of(())), key=attrgetter("score"))
            if (odd := collusion.misfits(frame, leader)) is not None:
                self._contested = True
                found = max(collusion.rivals(frame, leader, found, odd), key=worth)
                self._causes.add_baselines()
        nobody, without = self._causes.best(self._scene)
        if others:
            nobody = frame.explain(self._scene.of(others))
            without = nobody.score
        for _ in range(2):
            if found.score <= without:
                break
            self._scene = found.scene
            if _same_view(guide, found) and scanned.of(()) == found.scene.of(()):
                break
            guide, scanned = found, found.scene
            gains, cell = self._scan(guide, others, prior)
            found = max(found, self._explain_with(guide, others, cell), key=worth)
        if found.score > without:
            return gains + np.float32(found.score - without - gains[own_cell(found)])
        if not others:
            self._scene = self._scene._replace(size=1.0, baseline=nobody.scene.baseline)
        if nobody is not guide or scanned.size != self._scene.size:
            gains = frame.scan(
                frame.view(nobody), nobody.scene, self._scene.space, self._scene.size
            )
        return np.minimum(gains, 0)

    def _explain_with(self, guide: Explanation, others: tuple[int, ...], cell: int) -> Explanation:
        """With one more person. The first sets the kind of body."""
        frame, scene = self._frame, self._scene.of(tuple(sorted({*others, cell})))
        if others:
            return frame.explain(scene)
        view = frame.view(guide)
        space, size, fit, shadow = frame.best_body(view, scene)
        self._causes.consider(view, scene, fit, shadow)
        return frame.explain(Scene(scene.cells, space, size, scene.baseline))

    def _faint_look(self, people: Scene) -> Floats:
        """The look for someone who has lain down, or who is what passes for a pet."""
        frame, plain = self._frame, self._frame.explain(people)
        gains = frame.scan(frame.view(plain), people, people.space, self._parameters.faintest_size)
        rival = plain.score if people.cells else self._causes.best(people)[1]
        gains -= np.float32(min(max(rival - plain.score, 0), max(gains.max(), 0)))
        return np.minimum(gains, 0) / np.float32(self._temperature)


def _cells(tracks: list[Track]) -> tuple[int, ...]:
    return tuple(sorted({track.cell for track in tracks if track.cell is not None}))


def _same_view(one: Explanation, other: Explanation) -> bool:
    return one is other or (
        one.white == other.white
        and one.level == other.level
        and one.states.tobytes() == other.states.tobytes()
        and (one.paid == other.paid == 0 or bool(np.abs(one.gains - other.gains).max() < 1))
    )
