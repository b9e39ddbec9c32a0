"""Authenticated readings: one challenge a round, and from each node one beacon that counts.

Say a round's closing challenge is sent at T. A node reports only beacons that it heard half a
period before it answers, and an answer counts only if it arrives sooner than that after T. So every
reading that counts is of a transmission before T, and every receiver listened until T. If a sender
transmitted at several powers, whoever heard a weaker copy also heard the strongest and so gives no
reading: those that remain are all of one transmission.
"""

import random
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic import ValidationError

from radioshadow.service.ingest.beacons import Answer, Challenge, Keys
from radioshadow.service.ingest.receiver import Receiver

DEFAULT_PERIOD = 0.5
ANSWER_WITHIN = 0.4
"""Periods. Under a half, to allow for packets that wait in a node's queue."""
LONGEST_ROUND = 2.4
"""Periods. A node remembers a beacon for three, and must until it has answered."""
CLOCK_SKEW = 5.0
"""Seconds by which the clocks of two listeners, such as `serve` and `record`, may differ."""
PLAIN_SECONDS = 60.0
"""Plain beacons are asked for until no board has sent a plain report for this long."""
TWIN_SECONDS = 120.0


class Memory(Protocol):
    def load(self, name: str, shape: Any, default: Any) -> Any: ...

    def set(self, name: str, value: Any) -> None: ...


@dataclass
class _Round:
    senders: dict[str, str]
    closed_by: Challenge
    deadline: float
    answers: dict[str, Answer] = field(default_factory=dict)


class Rounds:
    """Safe to call from any thread. `now` is on the monotonic clock.

    Of several listeners to one site, one sends the challenges and the others follow them.
    """

    def __init__(
        self, keys: Keys, receiver: Receiver, send: Callable[[str], object], memory: Memory | None
    ) -> None:
        self._keys, self._receiver, self._send, self._memory = keys, receiver, send, memory
        self._lock = threading.Lock()
        self._proven: set[str] = set(
            () if memory is None else memory.load("proven_keys", list[str], [])
        )
        self._open: tuple[Challenge, float] | None = None
        self._closed: _Round | None = None
        self._sent: deque[str] = deque(maxlen=16)
        self._next: float | None = None
        self._followed = 0.0
        self._plain_until = float("-inf")
        self._boards: defaultdict[str, deque[tuple[str, float]]] = defaultdict(
            lambda: deque(maxlen=3)
        )

    def tick(self, now: float) -> float:
        """Do what is due, and say when more will be."""
        site = self._receiver.site
        period = (site and site.frame_period) or DEFAULT_PERIOD
        with self._lock:
            if self._closed and now >= self._closed.deadline:
                self._release(now)
            if self._next is None:
                self._give_way(period, now)
            elif now >= self._next:
                challenge = self._keys.challenge(period, now < self._plain_until, time.time())
                self._sent.append(challenge.text)
                self._begin(challenge, now)
                self._send(challenge.text)
                self._next = now + period
            return min(self._next or now, self._closed.deadline if self._closed else now + period)

    def follow(self, payload: bytes, now: float) -> None:
        """A challenge came from the broker."""
        if (challenge := self._keys.read_challenge(payload)) is None:
            return self._receiver.drop("wrong_key", "a challenge")
        with self._lock:
            fresh = challenge.issued > max(self._followed, time.time() - CLOCK_SKEW)
            if fresh and challenge.text not in self._sent:
                self._followed = challenge.issued
                self._begin(challenge, now)
                self._give_way(challenge.period, now)
        return None

    def take_answer(self, rx: str, payload: bytes, now: float) -> None:
        if not self._keys.signed_by(rx, payload):
            return self._receiver.drop("wrong_key", rx)
        try:
            answer = Answer.model_validate_json(payload)
        except ValidationError:
            return self._receiver.drop("malformed", rx)
        with self._lock:
            closed = self._closed
            if not (closed and answer.challenge == closed.closed_by.text and now < closed.deadline):
                return self._receiver.drop("late", rx)
            closed.answers.setdefault(rx, answer)
            if not (boards := self._boards[rx]) or boards[-1][0] != answer.board:
                boards.append((answer.board, now))
        return None

    def take_plain(
        self, rx: str, heard: Mapping[str, float], channel: str | None, now: float
    ) -> None:
        """A report from a board that has no key. One that has shown its key cannot go back."""
        if self._is_proven(rx):
            return self._receiver.drop("unsigned", rx)
        site = self._receiver.site
        if site is None or site.index_of(rx) is not None:
            self._plain_until = now + PLAIN_SECONDS
        return self._receiver.report(rx, heard, channel)

    def _give_way(self, period: float, now: float) -> None:
        self._next = now + period * random.uniform(1.5, LONGEST_ROUND)

    def _begin(self, challenge: Challenge, now: float) -> None:
        if self._closed:
            self._release(now)
        senders = {}
        if self._open and now - self._open[1] <= LONGEST_ROUND * challenge.period:
            senders = self._keys.senders(self._open[0])
        self._closed = _Round(senders, challenge, now + ANSWER_WITHIN * challenge.period)
        self._open = challenge, now

    def _release(self, now: float) -> None:
        closed, self._closed = self._closed, None
        if not (closed and closed.answers):
            return
        if shown := {self._keys.fingerprints[rx] for rx in closed.answers} - self._proven:
            self._proven |= shown
            if self._memory is not None:
                self._memory.set("proven_keys", sorted(self._proven))
        if not closed.senders:
            return
        reports = _readings(closed)
        for rx, answer in closed.answers.items():
            plain = {tx: rss for tx, rss in answer.plain.items() if not self._is_proven(tx)}
            reports[rx] = plain | reports[rx]
            if self._has_twin(rx, now):
                reports[rx][rx] = 0.0  # A node that hears itself shares its id.
        self._receiver.report_round(reports)

    def _is_proven(self, name: str) -> bool:
        site = self._receiver.site
        if site and (index := site.index_of(name)) is not None:
            name = site.ids[index]
        return self._keys.fingerprints.get(name) in self._proven

    def _has_twin(self, rx: str, now: float) -> bool:
        """Whether two boards answer in turns. One that replaces another takes over just once."""
        boards = self._boards[rx]
        return (
            len(boards) == 3 and boards[0][0] == boards[2][0] and now - boards[2][1] < TWIN_SECONDS
        )


def _readings(closed: _Round) -> dict[str, dict[str, float]]:
    """What each node heard of the others' beacons.

    A receiver that missed a beacon would take a replay of it for the real one. So a beacon counts
    nowhere if its own sender heard it, or if most heard it twice; a few liars cannot say so.
    """
    reports: dict[str, dict[str, float]] = {rx: {} for rx in closed.answers}
    for tag, tx in closed.senders.items():
        heard = {rx: it.beacons[tag] for rx, it in closed.answers.items() if tag in it.beacons}
        once = {rx: rss for rx, rss in heard.items() if rss is not None}
        if tx not in heard and 2 * len(once) >= len(heard):
            for rx, rss in once.items():
                reports[rx][tx] = rss
    return reports
