"""Finding the scene that explains a frame with the fewest lying nodes."""

from dataclasses import dataclass
from itertools import product
from operator import attrgetter

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.inference.kernels import shortfall
from radioshadow.inference.peeling import JUNK, PLAUSIBLE
from radioshadow.inference.scoring import Explanation, FrameScorer, Scan, Scene
from radioshadow.model import body

MOST_PEOPLE = 3
PERSON_PRICE = 25.0  # what a further person must add to the score...
PERSON_SHARE = 0.25  # ...and at least this share of what each one before added
FAINTEST_SHADOW = -3.0  # below this a further "person" only flutters, as a fan does
CALM_LEVELS = 4  # of the noise ladder
PLAIN_SIGHT = 30.0  # a shadow that gains this much needs no help from scatter
NEXT_DOOR, OFF_SURVEY = 1.3, 0.45  # metres
NEW_SHADOW_DB = 4.0
ELBOW_ROOM = 0.55  # metres between two people

_score = attrgetter("score")


@dataclass(frozen=True)
class Outcome:
    empty: Explanation
    """The best explanation with nobody there."""
    occupied: Explanation
    """The best one with somebody."""
    gains: tuple[Floats, ...]
    """For each of those people, how well each place fits them, given the others."""
    singles: tuple[Explanation, ...]
    """Every explanation with one person that was tried."""


class Search:
    def __init__(self, scorer: FrameScorer) -> None:
        self.scorer, self.links = scorer, scorer.links
        self._tried: dict[Scene, Explanation] = {}
        self._scans: dict[tuple[Scene, int], Scan] = {}
        self.copied: list[Explanation] = []
        """The scenes that nodes may be copying; their lies follow `PLAUSIBLE`, in this order."""
        self._everything: Mask = np.ones(scorer.change.shape[1], bool)

    def run(self) -> Outcome:
        for baseline in range(len(self.links.baselines)):
            self.explain(Scene((), self.links.spaces[0], baseline))
        empty = self._best(0)
        views = [self._everything, empty.believed] if empty.liars else [self._everything]
        start = empty
        if empty.swamped:
            # Most nodes sending junk looks much like noise, until the few honest ones are heard.
            start = self.scorer.explain(empty.scene, levels=CALM_LEVELS)
            views = [start.believed]
        if self.links.spot_count:
            for believed in views:
                self._try_best_spot(self.scan(start.scene, start.noise), believed)
        if not self.links.spot_count or not self._best(1).flawless:
            self._try_cells(start, views)
        occupied, gains = self._settle(self._best(1))

        leader = max(self._best(0), occupied, key=_score)
        if self._may_be_collusion(leader):
            self._allow_for_copies(leader)
            occupied, gains = self._settle(self._best(1))
            if occupied.liars and self._missed_by_survey(occupied):
                self._forget_spots()
                occupied, gains = self._settle(self._best(1), moves=0)
        empty = self._best(0)
        singles = tuple(tried for tried in self._tried.values() if len(tried.scene.places) == 1)

        while len(occupied.scene.places) < MOST_PEOPLE and occupied.score > empty.score:
            each = (occupied.score - empty.score) / len(occupied.scene.places)
            crowd = self._add_person(occupied, max(PERSON_PRICE, PERSON_SHARE * each))
            if crowd is None:
                break
            occupied, gains = crowd
        return Outcome(empty, occupied, gains, singles)

    def explain(self, scene: Scene) -> Explanation:
        if scene not in self._tried:
            self._tried[scene] = self.scorer.explain(scene)
        return self._tried[scene]

    def scan(self, scene: Scene, noise: int) -> Scan:
        if (scene, noise) not in self._scans:
            self._scans[scene, noise] = self.scorer.scan(scene, noise)
        return self._scans[scene, noise]

    def _best(self, people: int) -> Explanation:
        return max([e for e in self._tried.values() if len(e.scene.places) == people], key=_score)

    def _try_best_spot(self, scan: Scan, believed: Mask) -> None:
        self.explain(scan.spot_scene(int((scan.spots @ believed.astype(np.float32)).argmax())))

    def _try_cells(self, empty: Explanation, views: list[Mask]) -> None:
        """The first kind of space; then a broad body if somebody is plain to see, or faint ones."""
        first, *others = (empty.scene._replace(space=space) for space in self.links.spaces)
        for believed in views:
            self._try_best_cell(first, empty.noise, believed)
        plain = (self._best(1).score - empty.score) * self.scorer.channel_weight > PLAIN_SIGHT
        for nobody in others:
            if plain == (body.SURROUNDINGS[nobody.space] is body.BROAD):
                found = self._try_best_cell(nobody, empty.noise, views[0] if plain else views[-1])
                # These models are loose enough to fit a stale calibration better than the person.
                if self.scorer.shadow(found, found.scene.places[0]) < FAINTEST_SHADOW:
                    del self._tried[found.scene]

    def _try_best_cell(self, nobody: Scene, noise: int, believed: Mask) -> Explanation:
        first = self.links.spot_count
        cell = int(self._gains(nobody, noise, believed)[first:].argmax())
        return self.explain(nobody.with_people(first + cell))

    def _gains(self, others: Scene, noise: int, believed: Mask) -> Floats:
        gains = self.scan(others, noise).gains(believed) - self.links.entry_prices
        for place in others.places:
            gains[self.links.distances_from(self.links.places[place]) < ELBOW_ROOM] = gains.min()
        return gains

    def _settle(self, start: Explanation, moves: int = 2) -> tuple[Explanation, tuple[Floats, ...]]:
        """Move each person to their best place, given the others, until none wants to move."""
        best = start
        for moves_left in range(moves * len(start.scene.places), -1, -1):
            maps = []
            for place in best.scene.places:
                others = best.scene.without(place)
                maps.append(self._gains(others, best.noise, best.believed))
                target = int(maps[-1].argmax())
                if moves_left and target != place:
                    moved = self.explain(others.with_people(*sorted((*others.places, target))))
                    if moved.score > best.score:
                        best = moved
                        break
            else:
                break
        return best, tuple(maps)

    def _may_be_collusion(self, leader: Explanation) -> bool:
        if leader.noise and self.links.spot_count:
            return True
        if any(self.links.beside_node[place] for place in leader.scene.places):
            return True
        return bool(leader.liars and (leader.lies * ~self.scorer.shifts.own.any(axis=0)).any())

    def _allow_for_copies(self, leader: Explanation) -> None:
        """Let nodes lie by copying a rival scene, and weigh the leading scenes again.

        Colluding nodes fit their false scene as well as honest ones fit the true one. Once either
        side may be called a copy of the other, what decides is how many nodes each must blame.
        """
        if self.links.spot_count:
            # The other side of the story is in the links that the leader fits worst.
            scan = self.scan(leader.scene.with_people(), leader.noise)
            self._try_best_spot(scan, leader.fit < self.scorer.lies.fits[PLAUSIBLE])
            hope = np.maximum(scan.spots, leader.fit).sum(axis=1)
            self.explain(scan.spot_scene(int(hope.argmax())))
            if leader.liars:
                self._try_best_spot(scan, ~leader.believed)
        leading: list[Explanation] = []
        for tried in sorted(self._tried.values(), key=_score, reverse=True):
            if tried.scene.places and len(leading) < 3 and not self._repeats(tried, leading):
                leading.append(tried)
        rivals = leading + [tried for tried in self._tried.values() if not tried.scene.places]
        self.scorer.allow_copies_of(rivals)
        self.copied = rivals
        self._tried.clear()
        for rival, baseline in product(rivals, range(len(self.links.baselines))):
            self.explain(Scene(rival.scene.places, rival.scene.space, baseline))

    def _missed_by_survey(self, spot: Explanation) -> bool:
        """Whether a spot's "liars" only see the person beside it, where no survey stood.

        A neighbour's fingerprint can outscore the physical model, but it lacks the new shadows.
        """
        links, place = self.links, spot.scene.places[0]
        if place >= links.spot_count:
            return False
        empty = self._best(0)
        unshadowed = np.maximum(spot.fit, empty.fit)
        weaker = self.scorer.expect(spot.scene)[0].mean(axis=0) < -NEW_SHADOW_DB
        for rival in self._tried.values():
            if rival.scene.places and rival.liars < spot.liars and rival.score > empty.score:
                to_spots = links.distances_from(links.places[rival.scene.places[0]])
                if (
                    to_spots[place] < NEXT_DOOR
                    and to_spots[: links.spot_count].min() > OFF_SURVEY
                    and shortfall(unshadowed, rival.fit, weaker) > 3.5 * self.scorer.prices.max()
                ):
                    return True
        return False

    def _forget_spots(self) -> None:
        for scene in list(self._tried):
            if scene.places and scene.places[0] < self.links.spot_count:
                del self._tried[scene]

    def _repeats(self, candidate: Explanation, others: list[Explanation]) -> bool:
        here = self.links.places[candidate.scene.places[0]]
        return any(
            np.hypot(*(self.links.places[other.scene.places[0]] - here)) < ELBOW_ROOM
            for other in others
        )

    def _add_person(
        self, current: Explanation, price: float
    ) -> tuple[Explanation, tuple[Floats, ...]] | None:
        # Nodes thrown out for a plausible story may just be seeing the next person.
        believed = current.not_junk
        if shortfall(current.fit, self.scorer.lies.fits[JUNK], believed) < price / 4:
            return None
        gains = self._gains(current.scene, current.noise, believed)
        place = int(gains.argmax())
        if gains[place] < price / 2:
            return None
        crowd = self.explain(current.scene.with_people(*sorted((*current.scene.places, place))))
        if crowd.score < current.score + price / 4:
            return None
        crowd, maps = self._settle(crowd)
        if crowd.score < current.score + price:
            return None
        real = all(self._stands_out(crowd, place, price) for place in crowd.scene.places)
        return (crowd, maps) if real else None

    def _stands_out(self, crowd: Explanation, place: int, price: float) -> bool:
        """Whether one of several people casts a shadow, and more than one node sees it."""
        residual, variance = self.scorer.expect(crowd.scene.without(place))
        absent = self.scorer.fit(residual, variance + self.scorer.noises[crowd.noise])
        gains = ((crowd.fit - absent) * crowd.believed).reshape(len(crowd.thrown), -1)
        best_witness = (gains.sum(axis=0) + gains.sum(axis=1)).max()
        seen_by_others = bool(gains.sum() - best_witness > price / 4)
        return seen_by_others and self.scorer.shadow(crowd, place) > FAINTEST_SHADOW
