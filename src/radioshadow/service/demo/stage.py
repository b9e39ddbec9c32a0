"""The demo's source: a simulated room whose person and nodes the visitor controls."""

import threading
import time
from typing import Any

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.frames import Recording
from radioshadow.data.labels import Point
from radioshadow.errors import InputError
from radioshadow.service.ingest.receiver import Receiver
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.attacks import ATTACKS, Attacker, Knowledge, attack_recording
from radioshadow.simulation.radio import Room

NODE_ATTACKS = {n: a for n, a in ATTACKS.items() if a.reach != "nothing" and not a.lasting}
HURRY = 1.4
"""Metres a second at which the person goes where the visitor points."""
PAUSE_SECONDS = 1.5
DELAY_SECONDS = 8.0
"""How far behind the `delay` attack's reports are: no longer than a visitor will wait."""
WALL_GAP = 0.3


class Person:
    """Strolls from one surveyed spot to the next, as favours the CNN, unless sent somewhere."""

    def __init__(self, room: Room) -> None:
        self._rng, self._spots = room.rng, layouts.floor_spots(room.site)
        nodes = room.site.positions
        self._floor = nodes.min(axis=0) + WALL_GAP, nodes.max(axis=0) - WALL_GAP
        self._place = self._goal = self._spots[len(self._spots) // 2 + 2]
        self._paused = 0.0
        self.present = self.strolling = True

    @property
    def position(self) -> Point | None:
        x, y = self._place.tolist()
        return (x, y) if self.present else None

    def send(self, goal: Point | None) -> None:
        """Walk to `goal` and stay there. Without one, leave the room."""
        if goal:
            self._goal = np.clip(goal, *self._floor)
            self._place = self._place if self.present else self._goal
        self.present, self.strolling = goal is not None, False

    def stroll(self, strolling: bool) -> None:
        self.present, self.strolling, self._goal = True, strolling, self._place

    def advance(self, seconds: float) -> None:
        way = self._goal - self._place
        left, stride = np.hypot(*way), seconds * (walks.SPEED if self.strolling else HURRY)
        self._place = self._goal if left <= stride else self._place + way * stride / left
        self._paused = 0.0 if left else self._paused + seconds
        if self.strolling and self._paused >= PAUSE_SECONDS:
            self._goal = self._next_spot()

    def _next_spot(self) -> Floats:
        in_line = (np.abs(self._spots - self._place) <= layouts.CELL / 2).sum(axis=1) == 1
        return np.asarray(self._rng.choice(self._spots[in_line] if in_line.any() else self._spots))


class Stage:
    """Its commands may come from any thread."""

    simulated = True

    def __init__(self, room: Room, knowledge: Knowledge) -> None:
        self._room, self._knowledge = room, knowledge
        self._lock = threading.RLock()
        self._person = Person(room)
        self._held: dict[int, str] = {}
        self._attackers: dict[str, Attacker] = {}
        self._noise = Attacker("noise", 0, knowledge)
        self.truth = self._person.position
        """Where the person was in the last frame sent."""

    def describe(self) -> dict[str, Any]:
        with self._lock:
            return {
                "person": self._person.position,
                "strolling": self._person.strolling,
                "held": self._held,
                "noise": self._noise.k,
            }

    def send_person(self, goal: Point | None) -> None:
        with self._lock:
            self._person.send(goal)

    def stroll(self, strolling: bool) -> None:
        with self._lock:
            self._person.stroll(strolling)

    def add_noise(self, decibels: int) -> None:
        self._noise = Attacker("noise", decibels, self._knowledge)

    def hold(self, node: int, attack: str | None) -> None:
        """Have one node run an attack, or with None give it back."""
        if not 0 <= node < len(self._room.site.nodes):
            raise InputError(f"there is no node number {node}")
        with self._lock:
            others = {other: name for other, name in self._held.items() if other != node}
            self._assign(others | ({node: _checked(attack)} if attack else {}))

    def take(self, attack: str, count: int) -> None:
        """Have so many more nodes run an attack: any at random, or the next along the wall."""
        with self._lock:
            free = [node for node in range(len(self._room.site.nodes)) if node not in self._held]
            if not NODE_ATTACKS[_checked(attack)].adjacent:
                self._room.rng.shuffle(free)
            self._assign(self._held | dict.fromkeys(free[:count], attack))

    def free_all(self) -> None:
        with self._lock:
            self._assign({})

    def run(self, receiver: Receiver, stop: threading.Event) -> None:
        room, due = self._room, time.monotonic()
        receiver.connected = True
        while not stop.wait(due - time.monotonic()):
            due = max(due + room.period, time.monotonic())
            receiver.sweep(self._next_readings(due), room.site.ids, room.channels)

    def _next_readings(self, now: float) -> Floats:
        with self._lock:
            self._person.advance(self._room.period)
            self.truth = where = self._person.position
            honest = Recording(np.array([now]), self._room.sample([where] if where else [])[None])
            # Noise comes first, so that a stuck or replayed reading stays what it is meant to be.
            attackers = [self._noise, *self._attackers.values()]
            forged, _ = attack_recording(honest, attackers, np.array([where]) if where else None)
            return np.asarray(forged.rss[0])

    def _assign(self, held: dict[int, str]) -> None:
        """Nodes with the same attack collude. Those left as they were keep their history."""
        attackers = {}
        for name in NODE_ATTACKS:
            if nodes := sorted(node for node in held if held[node] == name):
                old = self._attackers.get(name)
                attackers[name] = (
                    old
                    if old and old.named == nodes
                    else Attacker(
                        name, len(nodes), self._knowledge, nodes=nodes, delay=DELAY_SECONDS
                    )
                )
        self._held, self._attackers = held, attackers


def _checked(attack: str) -> str:
    if attack not in NODE_ATTACKS:
        raise InputError(f"there is no attack {attack!r}; choose from {', '.join(NODE_ATTACKS)}")
    return attack
