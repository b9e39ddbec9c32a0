"""Following people from frame to frame: a Bayes filter on the floor, and presence."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import permutations

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.fix import State
from radioshadow.inference.estimate import Answer, Estimate, estimate
from radioshadow.inference.likeness import Sighting
from radioshadow.localizers.evidence import Evidence
from radioshadow.model.links import LinkModel

PACES = ((0.75, 0.25), (0.25, 1.2))  # (share, metres a second): lingering and walking
JUMP = 1e-7  # the chance of being anywhere at all, so that a lost person is found again

SURE_PRESENCE, EXPECTED_PRESENCE = 12.0, 2.5
COAST_SECONDS, COAST_FRAMES = 3.0, 1.5
HIDDEN_PACE = 0.25  # coasting lasts four times longer for someone in a gap left by dead nodes
CONFIRM_FRAMES = 3


@dataclass
class Track:
    estimate: Estimate
    hits: int
    """Rises with each frame that shows this person and falls with each that does not."""
    confirmed: bool


class Tracker:
    def __init__(self, links: LinkModel, period: float) -> None:
        self._links = links
        # More channels give chance disturbances more to fit, as well as people.
        self._sure = SURE_PRESENCE * len(links.calibrated) ** 0.25
        self._coast = max(COAST_SECONDS, COAST_FRAMES * period)
        self.state: State = "unknown"
        self._was_empty = False  # and has been in view since
        self.last_place: int | None = None
        """Where somebody was, until the area is known to be empty."""
        self._tracks: list[Track] = []
        self._unsupported = 0.0  # seconds since a frame last bore out the state
        self._rising = self._clear_frames = 0.0
        self._blur = lru_cache(maxsize=64)(self._blur_matrices)

    def update(self, sighting: Sighting, evidence: Evidence, clear: bool, seconds: float) -> Answer:
        """`clear` is whether the frame is enough to say that nobody is there."""
        seen = sighting in (Sighting.PERSON, Sighting.TELLING) and evidence.presence > 0
        # Strong frames add up; weak ones, which a moved chair also gives, do not.
        expected = sighting is Sighting.TELLING or self.last_place is not None
        weak = EXPECTED_PRESENCE if expected else self._sure
        self._rising = max(self._rising + evidence.presence - weak, 0) if seen else 0
        self._update_state(sighting, seen, clear and sighting is not Sighting.HIDDEN, seconds)
        if self.state != "occupied":
            self._tracks = []
        elif seen:
            self._follow(evidence.maps, seconds)
        else:
            self._tracks = [
                Track(self._coasted(track.estimate, seconds), track.hits, track.confirmed)
                for track in self._tracks
            ]
        if self._tracks or self.state == "empty":
            self.last_place = self._tracks[0].estimate.place if self._tracks else None
        return self.state, self.people

    @property
    def people(self) -> list[Estimate]:
        return [track.estimate for track in self._tracks if track.confirmed]

    def _update_state(self, sighting: Sighting, seen: bool, clear: bool, seconds: float) -> None:
        """Entering a state takes more evidence than staying in it."""
        blind = sighting is Sighting.BLIND
        self._clear_frames = self._clear_frames + 1 if clear else 0
        fresh = self.state == "unknown" and not self._was_empty
        if seen and (self.state == "occupied" or self._rising > (0 if fresh else self._sure)):
            self.state, self._unsupported, self._rising = "occupied", 0.0, 0.0
        elif clear and (self.state != "occupied" or self._clear_frames >= CONFIRM_FRAMES):
            self.state, self._unsupported = "empty", 0.0
        else:
            self._unsupported += seconds * (HIDDEN_PACE if sighting is Sighting.HIDDEN else 1)
            if self._unsupported > self._coast or (blind and self.state == "empty"):
                self.state = "unknown"
        if self.state != "unknown" or blind:
            self._was_empty = self.state == "empty"

    def _follow(self, maps: tuple[Floats, ...], seconds: float) -> None:
        priors = [self._predict(track.estimate.belief, seconds) for track in self._tracks]
        tracks = []
        pairs = _pair_up(priors, maps)
        for index, track in enumerate(self._tracks):
            if index in pairs:
                found = estimate(self._links, maps[pairs[index]], priors[index])
                hits = min(track.hits + 1, CONFIRM_FRAMES + 1)
                tracks.append(Track(found, hits, track.confirmed or hits >= CONFIRM_FRAMES))
            elif track.hits > 1 and track.confirmed:
                tracks.append(Track(self._coasted(track.estimate, seconds), track.hits - 1, True))
        first = not self._tracks
        for index, evidence in enumerate(maps):
            if index not in pairs.values():
                tracks.append(Track(estimate(self._links, evidence), 1, first))
        if not any(track.confirmed for track in tracks):
            tracks[0].confirmed = True
        self._tracks = tracks

    def _coasted(self, last: Estimate, seconds: float) -> Estimate:
        prior = self._predict(last.belief, seconds)
        radius = last.radius + PACES[0][1] * min(seconds, self._coast)
        return replace(last, radius=radius, belief=prior / prior.sum())

    def _predict(self, belief: Floats, seconds: float) -> Floats:
        grid, cells = self._links.grid, self._links.place_cells
        floor = np.bincount(cells, belief, len(grid.centres)).reshape(grid.shape)
        down, across = self._blur(round(min(seconds, 30.0), 1))
        prior: Floats = (down @ floor @ across).sum(axis=0).ravel()[cells] + JUMP / len(cells)
        # One frame's errors are much like the last one's, so the past counts only by half.
        return np.sqrt(prior)

    def _blur_matrices(self, seconds: float) -> tuple[Floats, Floats]:
        """For each pace, where a person may get to along each axis of the floor."""
        grid = self._links.grid
        shares, speeds = np.array(PACES).T[:, :, None, None]
        reach = np.hypot(speeds * seconds, grid.spacing / 2)
        down, across = (
            np.exp(-0.5 * ((axis[:, None] - axis) / reach) ** 2) * grid.spacing / (2.5 * reach)
            for axis in (grid.ys, grid.xs)
        )
        # Far tails would only fill the sums with denormal numbers, which are slow.
        return shares * down * (down > 1e-9), across * (across > 1e-9)


def _pair_up(priors: list[Floats], maps: tuple[Floats, ...]) -> dict[int, int]:
    """Which map continues which track; three at most of each, so try every way."""
    if len(priors) == len(maps) == 1:
        return {0: 0}
    fit = [[np.log(prior @ np.exp(m - m.max())) for m in maps] for prior in priors]
    ways = [
        {track: found for track, found in enumerate(order[: len(priors)]) if found < len(maps)}
        for order in permutations(range(max(len(priors), len(maps))))
    ]
    return max(ways, key=lambda way: sum(fit[track][found] for track, found in way.items()))
