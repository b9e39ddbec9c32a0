"""The attacker who holds some nodes and runs an attack with them."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from radioshadow import limits
from radioshadow.arrays import Floats, Mask
from radioshadow.averages import mean_of_present
from radioshadow.data.frames import Frame, Recording
from radioshadow.data.labels import Point
from radioshadow.errors import InputError
from radioshadow.simulation.attacks.forgeries import ATTACKS, Attack, missing
from radioshadow.simulation.attacks.knowledge import Knowledge
from radioshadow.simulation.attacks.reach import Forgery, assert_budget, within_reach

DELAY = 95.0
MATTERS_DB, MATTERS_SECONDS = 2.0, 10.0
ENTRY_POINTS = "radioshadow.attacks"


def find_attack(attack: str | Attack) -> Attack:
    """The attack itself, or the one of that name: built in, or an installed package's."""
    if isinstance(attack, Attack):
        return attack
    if attack.lower() in ATTACKS:
        return ATTACKS[attack.lower()]
    installed = entry_points(group=ENTRY_POINTS)
    if attack not in installed.names:
        names = ", ".join([*ATTACKS, *sorted(installed.names)])
        raise InputError(f"there is no attack {attack!r}; choose from {names}")
    entry = installed[attack]
    try:
        found = entry.load()
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"{attack} is registered as {entry.value}, which fails: {error}"
        ) from error
    if not isinstance(found, Attack):
        raise InputError(f"{attack} is {entry.value}, which is no radioshadow.Attack")
    return replace(found, name=attack)


class Attacker:
    """Runs one attack a frame at a time, the same way for the same seed.

    `k` is the number of nodes taken, or dB for `noise`. The nodes, their gains and the replayed
    place are drawn anew for each frame unless `persistent`; naming `nodes` implies that.
    """

    def __init__(
        self,
        attack: str | Attack,
        k: float,
        knowledge: Knowledge,
        *,
        nodes: Sequence[int] | None = None,
        persistent: bool = False,
        delay: float = DELAY,
        seed: int = 0,
    ) -> None:
        self.attack, self.k, self.knowledge, self.delay = find_attack(attack), k, knowledge, delay
        name, self.size = self.attack.name, len(knowledge.positions)
        takes_nodes = self.attack.reach != "nothing"
        if not 0 <= k < np.inf or (takes_nodes and k % 1):
            raise InputError(f"{name} cannot be run with k = {k:g}")
        self.budget = int(k) if takes_nodes else 0
        if self.budget > self.size:
            raise InputError(f"{name} cannot take {k:g} nodes of a mesh that has {self.size}")
        if nodes is not None and len(set(nodes)) != self.budget:
            raise InputError(f"{name} takes {self.budget} nodes, but {len(set(nodes))} are named")
        self.named = nodes
        self.persistent = persistent or nodes is not None or self.attack.lasting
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
        wanted = self.attack.forge(self, Frame(frame.time, frame.rss.copy()), where)
        if wanted is None:
            return Forgery(frame.rss, np.zeros(self.size, bool))
        if np.shape(wanted) != frame.rss.shape:
            raise InputError(
                f"{self.attack.name} forged readings of shape {np.shape(wanted)}, and a frame is "
                f"[channel, rx, tx] of {frame.rss.shape}"
            )
        rss = within_reach(frame.rss, wanted, self.taken, self.attack.reach)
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
        self.memory: dict[str, Any] = {}
        """The attack's own notes, kept for as long as the nodes are."""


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
    attackers = sorted(attackers, key=lambda attacker: attacker.attack.forge is missing)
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


def lie_onsets(genuine: Recording, forged: Recording, liars: Mask) -> Floats:
    """When each liar's reports were first 2 dB off (RMS over 10 s); infinity for never."""
    squares = np.square(forged.rss - genuine.rss).swapaxes(1, 2).reshape(*liars.shape, -1)
    sums = np.cumsum(np.nan_to_num(mean_of_present(squares, axis=2)) * liars, axis=0, dtype=float)
    frames = math.ceil(MATTERS_SECONDS / max(genuine.period, limits.MIN_PERIOD))
    sums[frames:] -= sums[:-frames].copy()
    matters = sums / frames >= MATTERS_DB**2
    return np.where(matters.any(axis=0), genuine.times[matters.argmax(axis=0)], np.inf)


def _round_the_mesh(knowledge: Knowledge) -> np.ndarray:
    """Nodes by bearing from the middle, so that a run of them is a stretch of wall."""
    x, y = (knowledge.positions - knowledge.positions.mean(axis=0)).T
    return np.argsort(np.arctan2(y, x))
