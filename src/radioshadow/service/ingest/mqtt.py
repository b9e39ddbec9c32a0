"""Nodes that publish `{"<tx>": <dBm>, ...}` to `radioshadow/<site>/rss/<rx>[/<channel>]`,
or, if they have keys, their answers to challenges."""

import logging
import threading
import time
from collections import Counter
from functools import partial
from statistics import median_low

from paho.mqtt.client import MQTTMessage
from pydantic import StrictFloat, TypeAdapter, ValidationError

from radioshadow.service.ingest.beacons import ANSWER_START, Keys
from radioshadow.service.ingest.receiver import IDLE, Receiver
from radioshadow.service.ingest.rounds import Memory, Rounds
from radioshadow.service.mqtt.broker import Broker
from radioshadow.service.mqtt.topics import Topics
from radioshadow.service.url import Url

log = logging.getLogger(__name__)

MAX_PAYLOAD = 16_384
WINDOW = 1.0
QUOTA = 400
"""Messages that a node, or all strangers together, may send in a window. The rest are not read."""
OVERSIZED_WEIGHT = 20
MUTE_SECONDS = 30.0

_READINGS = TypeAdapter(dict[str, StrictFloat | None])


class MqttSource:
    simulated = False

    def __init__(self, url: Url) -> None:
        self.broker = Broker(url)
        self.memory: Memory | None = None
        """Where to keep which nodes have shown their keys."""
        self._keys = Keys.from_environment()

    def run(self, receiver: Receiver, stop: threading.Event) -> None:
        rounds = self._rounds(self._keys, receiver) if self._keys else None
        listener, pause = _Listener(self.broker, receiver, rounds), IDLE
        with self.broker:
            while not stop.wait(min(pause, IDLE)):
                receiver.connected = self.broker.connected
                listener.review()
                if rounds:
                    pause = rounds.tick(time.monotonic()) - time.monotonic()

    def _rounds(self, keys: Keys, receiver: Receiver) -> Rounds:
        topic = Topics(receiver.site_name).challenge
        rounds = Rounds(keys, receiver, partial(self.broker.publish, topic), self.memory)
        self.broker.handle(topic, lambda it: rounds.follow(bytes(it.payload), time.monotonic()))
        self.broker.subscribe([topic])
        return rounds


class _Listener:
    """Even unread, a flood would crowd others out on the way here. So while one lasts, the broker
    is asked for the site's other nodes one by one rather than for everything."""

    def __init__(self, broker: Broker, receiver: Receiver, rounds: Rounds | None) -> None:
        self._broker, self._receiver, self._rounds = broker, receiver, rounds
        self._prefix = f"{Topics(receiver.site_name).rss}/"
        self._lock = threading.Lock()
        self._counts: Counter[str | None] = Counter()
        self._window_ends = 0.0
        self._spellings: dict[str, str] = {}
        self._muted: dict[str | None, float] = {}
        self._filters: set[str] = set()
        broker.handle(self._prefix, self._receive)
        log.info("listening for reports on %s<node>", self._prefix)
        self.review()

    def review(self) -> None:
        now, site = time.monotonic(), self._receiver.site
        with self._lock:
            self._muted = {node: until for node, until in self._muted.items() if until > now}
            filters = {f"{self._prefix}#"}
            if self._muted and site:
                heeded = [node for node in site.ids if node not in self._muted]
                levels = [name for it in heeded for name in (it, self._spellings.get(it))]
                filters = {f"{self._prefix}{name}/#" for name in levels if name}
            self._receiver.flooding = frozenset(
                it.id for it in (site.nodes if site else ()) if it.enabled and it.id in self._muted
            )
        if filters != self._filters:
            self._broker.subscribe(filters, instead_of=self._filters)
            self._filters = filters

    def _receive(self, message: MQTTMessage) -> None:
        receiver, topic = self._receiver, message.topic
        rx, *channel = topic.removeprefix(self._prefix).split("/")
        oversized = len(message.payload) > MAX_PAYLOAD
        if receiver.is_switched_off(rx):
            self._admit(rx, 1)  # Unread, but muted like any other if it floods.
        elif message.retain:
            receiver.drop("retained", topic)
        elif not self._admit(rx, OVERSIZED_WEIGHT if oversized else 1):
            receiver.drop("flood", topic)
        elif oversized:
            receiver.drop("oversized", topic)
        elif self._rounds and message.payload.startswith(ANSWER_START):
            self._rounds.take_answer(rx, bytes(message.payload), time.monotonic())
        elif len(channel) > 1 or channel == [""] or (heard := _parse(message.payload)) is None:
            receiver.drop("malformed", topic)
        elif self._rounds:
            self._rounds.take_plain(rx, heard, channel[0] if channel else None, time.monotonic())
        else:
            receiver.report(rx, heard, channel[0] if channel else None)

    def _admit(self, rx: str, weight: int) -> bool:
        now, site = time.monotonic(), self._receiver.site
        node: str | None = rx
        with self._lock:
            if site:
                index = site.index_of(rx)
                node = None if index is None else site.nodes[index].id
                if node is not None:
                    self._spellings[node] = rx
            if now >= self._window_ends:
                self._counts.clear()
                self._window_ends = now + WINDOW
            self._counts[node] += weight
            if self._counts[node] <= QUOTA:
                return True
            if site and node not in self._muted:
                # After a stall every node's backlog arrives at once, and that is nobody's flood.
                others = [count for it, count in self._counts.items() if it != node]
                if len(others) < 2 or median_low(others) < QUOTA / 2:
                    log.warning("%s floods; muted for %g s", node or "a stranger", MUTE_SECONDS)
                    self._muted[node] = now + MUTE_SECONDS
            return False


def _parse(payload: bytes | bytearray) -> dict[str, float] | None:
    try:
        return {tx: rss for tx, rss in _READINGS.validate_json(payload).items() if rss is not None}
    except ValidationError:
        return None
