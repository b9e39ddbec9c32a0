"""What an attacker has to work with."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.averages import mean_of_present
from radioshadow.data.labels import Point
from radioshadow.errors import InputError

ELSEWHERE = 0.75
"""A place further than this many metres from the person is another place."""
SAME_PLACE = 0.25


@dataclass(frozen=True)
class Knowledge:
    """The mesh, and genuine frames for the attacks that replay or cloak."""

    positions: Floats
    """Node coordinates `[node, 2]` in metres."""
    frames: Floats | None = None
    """Genuine frames `[frame, channel, rx, tx]`, in time order."""
    places: Floats | None = None
    """Where the person was in each, `[frame, 2]` in metres; NaN for the empty area."""

    @cached_property
    def empty_frames(self) -> Floats:
        if self.frames is None or self.places is None or not np.isnan(self.places).any():
            raise InputError("the attack needs frames of the empty area: see --labels, --empty")
        return np.asarray(self.frames[np.isnan(self.places[:, 0])])

    @cached_property
    def background(self) -> Floats:
        return mean_of_present(self.empty_frames, axis=0)

    @cached_property
    def occupied(self) -> Ints:
        """The numbers of the frames with a person."""
        return np.flatnonzero([] if self.places is None else ~np.isnan(self.places[:, 0]))

    def number_away_from(self, where: Point | None, rng: np.random.Generator) -> int:
        """A frame, drawn at random, of a person who is not near `where`."""
        usable = self.occupied
        if where is not None and self.places is not None:
            usable = usable[np.hypot(*(self.places[usable] - where).T) > ELSEWHERE]
        if not len(usable):
            raise InputError(
                "the attack needs frames of a person elsewhere: see --labels, --elsewhere"
            )
        return int(rng.choice(usable))

    def place_away_from(self, where: Point | None, rng: np.random.Generator) -> Floats:
        number = self.number_away_from(where, rng)
        assert self.places is not None
        return np.asarray(self.places[number])

    def frame_at(self, place: Floats, rng: np.random.Generator) -> Floats:
        assert self.frames is not None and self.places is not None
        nearby = np.flatnonzero(np.hypot(*(self.places - place).T) <= SAME_PLACE)
        return np.asarray(self.frames[rng.choice(nearby)])
