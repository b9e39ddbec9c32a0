"""The demo's source: a simulated place whose person and nodes the visitor controls."""

import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.frames import Recording
from radioshadow.data.labels import Point
from radioshadow.errors import InputError
from radioshadow.model.trained import Model
from radioshadow.service.demo.person import Person
from radioshadow.service.demo.places import Place, PlaceName, survey_place
from radioshadow.service.ingest.receiver import Receiver
from radioshadow.simulation.attacks import ATTACKS, Attacker, attack_recording

NODE_ATTACKS = {n: a for n, a in ATTACKS.items() if a.reach != "nothing" and not a.lasting}
DELAY_SECONDS = 8.0
"""How far behind the `delay` attack's reports are: no longer than a visitor will wait."""


class Stage:
    """Its commands may come from any thread."""

    simulated = True

    def __init__(self, name: PlaceName) -> None:
        self._lock, self._sending = threading.RLock(), threading.Lock()
        self._surveyed = cache(survey_place)
        self._enter(self._surveyed(name))

    def move_to(self, name: PlaceName, use_model: Callable[[Model], object]) -> None:
        """No frame is sent meanwhile, so that none is judged by the other place's model."""
        place = self._surveyed(name)
        with self._sending:
            use_model(place.model)
            with self._lock:
                self._enter(place)

    def describe(self) -> dict[str, Any]:
        with self._lock:
            return {
                "place": self.place.name,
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
        due, receiver.connected = time.monotonic(), True
        while not stop.wait(due - time.monotonic()):
            with self._sending:
                room = self._room
                due = max(due + room.period, time.monotonic())
                receiver.sweep(self._next_readings(due), room.site.ids, room.channels)

    def _enter(self, place: Place) -> None:
        self.place, self._room, self._knowledge = place, place.room, place.knowledge
        self._person = Person(place.room)
        self._held: dict[int, str] = {}
        self._attackers: dict[str, Attacker] = {}
        self._noise = Attacker("noise", 0, place.knowledge)
        self.truth = self._person.position
        """Where the person was in the last frame sent."""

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
