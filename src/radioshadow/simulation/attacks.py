"""What nodes in an attacker's hands do to a frame, by name, and the attacker who holds them."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.averages import mean_of_present
from radioshadow.data.frames import Frame, Recording
from radioshadow.data.labels import Point
from radioshadow.errors import InputError

Reach = Literal["nothing", "reports", "links"]

WEAKEST_DBM, STRONGEST_DBM = -120, 0
ELSEWHERE = 0.75
"""A place further than this many metres from the person is another place."""
SAME_PLACE = 0.25
DELAY = 95.0


@dataclass(frozen=True)
class Knowledge:
    """What an attacker has to work with. Only the replays and the cloak need frames."""

    positions: Floats
    """Node coordinates `[node, 2]` in metres."""
    frames: Floats | None = None
    """Genuine frames `[frame, channel, rx, tx]` to replay."""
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

    def place_away_from(self, where: Point | None, rng: np.random.Generator) -> Floats:
        places = np.empty((0, 2)) if self.places is None else self.places
        usable = ~np.isnan(places[:, 0])
        if where is not None:
            usable &= ~(np.hypot(*(places - where).T) <= ELSEWHERE)
        if not usable.any():
            raise InputError(
                "the attack needs frames of a person elsewhere: see --labels, --elsewhere"
            )
        return np.asarray(places[rng.choice(np.flatnonzero(usable))])

    def frame_at(self, place: Floats, rng: np.random.Generator) -> Floats:
        assert self.frames is not None and self.places is not None
        nearby = np.flatnonzero(np.hypot(*(self.places - place).T) <= SAME_PLACE)
        return np.asarray(self.frames[rng.choice(nearby)])


class Forgery(NamedTuple):
    rss: Floats
    liars: Mask
    """The nodes that the attacker used on this frame, `[node]`."""


class Attacker:
    """Runs one attack a frame at a time, the same way for the same seed.

    `k` is the number of nodes taken, or dB for `noise`. The nodes, their gains and the replayed
    place are drawn anew for each frame unless `persistent`; naming `nodes` implies that.
    """

    def __init__(
        self,
        name: str,
        k: float,
        knowledge: Knowledge,
        *,
        nodes: Sequence[int] | None = None,
        persistent: bool = False,
        delay: float = DELAY,
        seed: int = 0,
    ) -> None:
        if name not in ATTACKS:
            raise InputError(f"there is no attack {name!r}; choose from {', '.join(ATTACKS)}")
        self.attack, self.k, self.knowledge, self.delay = ATTACKS[name], k, knowledge, delay
        self.size = len(knowledge.positions)
        takes_nodes = self.attack.reach != "nothing"
        if not 0 <= k < np.inf or (takes_nodes and k % 1):
            raise InputError(f"{name} cannot be run with k = {k:g}")
        self.budget = int(k) if takes_nodes else 0
        if self.budget > self.size:
            raise InputError(f"{name} cannot take {k:g} nodes of a mesh that has {self.size}")
        if nodes is not None and len(set(nodes)) != self.budget:
            raise InputError(f"{name} takes {self.budget} nodes, but {len(set(nodes))} are named")
        self.named = nodes
        self.persistent = persistent or nodes is not None
        self.rng = np.random.default_rng([seed, *name.encode()])
        self.history: deque[Frame] = deque()
        self._plan(np.zeros(self.size, bool))

    def forge(self, frame: Frame, where: Point | None = None, busy: Mask | None = None) -> Forgery:
        """The frame as the server would get it.

        `where` is the person, whom replays avoid. `busy` nodes are not drawn: others hold them.
        """
        busy = np.zeros(self.size, bool) if busy is None else busy
        if self.named is None and (not self.persistent or (self.taken & busy).any()):
            self._plan(busy)
        wanted = self.attack.forge(self, frame, where)
        if wanted is None:
            return Forgery(frame.rss, np.zeros(self.size, bool))
        held = held_links(self.taken, self.attack.reach)
        rss = np.where(held, whole_dbm(wanted), frame.rss)
        assert_budget(frame.rss, rss, self.taken, self.attack.reach, self.budget)
        return Forgery(rss, self.taken)

    def _plan(self, busy: Mask) -> None:
        if self.named is not None:
            chosen = np.array(self.named, int)
        elif self.attack.adjacent:
            chosen = np.roll(_round_the_mesh(self.knowledge), self.rng.integers(self.size))
        else:
            chosen = self.rng.permutation(self.size)
        self.taken = np.zeros(self.size, bool)
        self.taken[chosen[~busy[chosen]][: self.budget]] = True
        signs = self.rng.choice([-1, 1], self.size)
        self.gains = self.taken * signs * self.rng.integers(5, 16, self.size)
        self.decoy: Floats | None = None


def attack_recording(
    recording: Recording, attackers: Sequence[Attacker], truth: Floats | None = None
) -> tuple[Recording, Mask]:
    """A copy after each attacker in turn has had every frame, and who lied, `[frame, node]`.

    `truth` is the person's position `[frame, 2]` in metres, NaN for nobody. No attacker draws a
    node that another holds, and nodes die last, so that no forgery brings one back to life.
    """
    rss = recording.rss.copy()
    size = rss.shape[-1]
    named, wanted = np.zeros(size, bool), 0
    for attacker in attackers:
        if attacker.named is None:
            wanted += attacker.budget
        else:
            named |= attacker.taken
    wanted += int(named.sum())
    if wanted > size:
        raise InputError(f"together the attacks take {wanted} nodes of a mesh that has {size}")
    attackers = sorted(attackers, key=lambda attacker: attacker.attack.forge is _missing)
    liars = np.zeros((len(recording), size), bool)
    for index, frame in enumerate(recording):
        nobody = truth is None or np.isnan(truth[index, 0])
        where = None if truth is None or nobody else (truth[index, 0], truth[index, 1])
        busy = named
        for attacker in attackers:
            forgery = attacker.forge(frame, where, busy)
            frame, busy = Frame(frame.time, forgery.rss), busy | attacker.taken
            liars[index] |= forgery.liars
        rss[index] = frame.rss
    return Recording(recording.times, rss, recording.channels), liars


def held_links(taken: Mask, reach: Reach) -> Mask:
    """The readings `[rx, tx]` that an attack may change. Noise takes no node and reaches all."""
    links = ~np.eye(len(taken), dtype=bool)
    if reach == "nothing":
        return links
    return np.asarray(links & (taken[:, None] | (taken & (reach == "links"))))


def whole_dbm(rss: Floats) -> Floats:
    """Readings as a radio could have reported them."""
    return np.asarray(np.clip(np.rint(rss), WEAKEST_DBM, STRONGEST_DBM), np.float32)


def assert_budget(before: Floats, after: Floats, taken: Mask, reach: Reach, budget: int) -> None:
    """Fail unless at most `budget` nodes are taken and nothing else differs between the frames."""
    changed = (before != after) & ~(np.isnan(before) & np.isnan(after))
    if taken.sum() > budget or (changed & ~held_links(taken, reach)).any():
        raise AssertionError(f"the attack changed more than the {reach} of {budget} nodes")


def _round_the_mesh(knowledge: Knowledge) -> np.ndarray:
    """Nodes by bearing from the middle, so that a run of them is a stretch of wall."""
    x, y = (knowledge.positions - knowledge.positions.mean(axis=0)).T
    return np.argsort(np.arctan2(y, x))


def _unchanged(attacker: Attacker, frame: Frame, where: Point | None) -> None:
    return None


def _noise(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    return frame.rss + attacker.rng.normal(0, attacker.k, frame.rss.shape)


def _missing(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    return np.full_like(frame.rss, np.nan)


def _random(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    return attacker.rng.integers(-95, -35, frame.rss.shape, endpoint=True).astype(np.float32)


def _gain(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    return np.asarray(frame.rss + attacker.gains[:, None] + attacker.gains)


def _replay(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    decoy = attacker.decoy
    if decoy is None or (where is not None and np.hypot(*(decoy - where)) <= ELSEWHERE):
        decoy = attacker.decoy = attacker.knowledge.place_away_from(where, attacker.rng)
    return attacker.knowledge.frame_at(decoy, attacker.rng)


def _exaggerate(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    background = attacker.knowledge.background
    return background + 3 * (_replay(attacker, frame, where) - background)


def _cloak(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    frames = attacker.knowledge.empty_frames
    return np.asarray(frames[attacker.rng.integers(len(frames))])


def _stuck(attacker: Attacker, frame: Frame, where: Point | None) -> Floats:
    # Each link keeps the first value it had, so a packet lost at the start is not lost for good.
    first = attacker.history.pop().rss if attacker.history else frame.rss
    attacker.history.append(Frame(frame.time, np.where(np.isnan(first), frame.rss, first)))
    return attacker.history[-1].rss


def _delay(attacker: Attacker, frame: Frame, where: Point | None) -> Floats | None:
    history, then = attacker.history, frame.time - attacker.delay
    history.append(frame)
    while len(history) > 1 and history[1].time <= then:
        history.popleft()
    return history[0].rss if history[0].time <= then else None


@dataclass(frozen=True)
class Attack:
    summary: str
    reach: Reach
    forge: Callable[[Attacker, Frame, Point | None], Floats | None]
    """What the attacker would have every link read; None leaves the frame alone."""
    adjacent: bool = False


ATTACKS = {
    "clean": Attack("nothing is changed", "nothing", _unchanged),
    "noise": Attack("Gaussian noise of k dB on every link", "nothing", _noise),
    "dead": Attack("the nodes' links go missing", "links", _missing),
    "outage": Attack("adjacent nodes die together", "links", _missing, adjacent=True),
    "random-reports": Attack("reports are uniform in -95..-35 dBm", "reports", _random),
    "random-links": Attack("links are uniform in -95..-35 dBm", "links", _random),
    "gain": Attack("each node's links shift by ±(5..15) dB", "links", _gain),
    "stuck": Attack("reports freeze at their first values", "reports", _stuck),
    "delay": Attack("nodes replay their own earlier reports", "reports", _delay),
    "replay-reports": Attack("reports come from a person elsewhere", "reports", _replay),
    "exaggerate": Attack("that replay, its change from empty tripled", "reports", _exaggerate),
    "replay-links": Attack("links come from a person elsewhere", "links", _replay),
    "cloak": Attack("links come from the empty area", "links", _cloak),
}


class Case(NamedTuple):
    attack: str
    k: int
    target: float
    """The percentage of single frames on the SPAN split that should name the true cell."""


CASES = (
    Case("clean", 0, 99.5),
    Case("noise", 2, 99.5),
    Case("noise", 6, 99),
    Case("noise", 10, 97),
    Case("dead", 14, 99),
    Case("dead", 20, 95),
    Case("random-reports", 14, 99),
    Case("random-links", 8, 99),
    Case("random-links", 14, 98),
    Case("gain", 14, 99),
    Case("replay-reports", 7, 99),
    Case("replay-reports", 10, 95),
    Case("exaggerate", 10, 99),
    Case("replay-links", 4, 99),
    Case("replay-links", 7, 85),
    Case("cloak", 7, 98),
)
