"""Boards that run the compiled firmware, and the air between them."""

import ctypes
import json
import shutil
from itertools import count

from radioshadow.service.ingest.beacons import ANSWER_START
from radioshadow.service.ingest.receiver import Receiver
from radioshadow.service.ingest.rounds import Rounds
from radioshadow.simulation import layouts

NODES = layouts.ring(6).model_dump()["nodes"]
IDS = ["1", "Küche 2", 'a"b\\ ${x} id(y)', "A4:CF:12:0B:33:7E", "5", "6"]
for node, name in zip(NODES, IDS, strict=True):
    node["id"] = name
ODD = layouts.ring(6).model_copy(update={"name": "Anna's loft: $1", "nodes": NODES})
EVERYONE, SENSITIVITY, TICK, PERIOD = b"\xff" * 6, -90, 10, 500
TRANSMIT = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
PUBLISH = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p)
REBOOT = ctypes.CFUNCTYPE(None)
serials = count(1)


def level(rx, tx):
    """Every link has a strength of its own, so that no reading can pass for another."""
    return -40 - 6 * rx - tx


def truth(rx, without=()):
    return {IDS[tx]: level(rx, tx) for tx in range(len(IDS)) if tx not in (rx, *without)}


class Board:
    def __init__(self, air, place, number=None, uptime=0):
        self.air, self.place, self.booted = air, place, air.now - uptime
        self.radio_works, self.reboots = True, 0
        # A library is loaded once for each file, and each board needs its own variables.
        copy = air.library.with_stem(f"board{next(serials)}")
        self.firmware = ctypes.CDLL(shutil.copy(air.library, copy))
        self.firmware.subscription.restype = ctypes.c_char_p
        self._hooks = TRANSMIT(self._transmit), PUBLISH(self._publish), REBOOT(self._reboot)
        self.firmware.boot(place, number or place, ctypes.c_uint32(uptime), *self._hooks)

    def tick(self):
        self.firmware.tick(ctypes.c_uint32(self.air.now - self.booted))

    def hear(self, packet, rssi, to=EVERYONE):
        self.firmware.hear(to, packet, len(packet), rssi)

    def challenge(self, text):
        self.firmware.deliver(text.encode())

    def _transmit(self, to, data, size):
        if self.radio_works:
            self.air.sent(self, ctypes.string_at(data, size), ctypes.string_at(to, 6))
        return not self.radio_works

    def _publish(self, topic, payload):
        self.air.publish(self, topic.decode(), payload)

    def _reboot(self):
        self.reboots += 1


class ReleasedBoard:
    """What the configs of release 0.1 do."""

    def __init__(self, air, place):
        self.air, self.place, self.heard = air, place, {}

    def tick(self):
        if self.air.now % (PERIOD // 2) == 0:
            self.air.sent(self, plain_beacon(self.place), EVERYONE)
        if self.air.now % PERIOD == 0:
            self.air.publish(self, None, json.dumps(self.heard).encode())
            self.heard = {}

    def hear(self, packet, rssi, to=EVERYONE):
        self.heard |= {name: rssi for tx, name in enumerate(IDS) if packet == plain_beacon(tx)}

    def challenge(self, text):
        pass


def plain_beacon(place):
    return f"{ODD.name}/{IDS[place]}".encode()


class Air:
    """`tamper(packet)` of a place is called in the stead of its broadcasts."""

    def __init__(self, library, publish):
        self.library, self.publish = library, publish
        self.now, self.tamper, self.log, self._planned = 0, {}, [], []
        self.boards = [Board(self, place) for place in range(len(IDS))]

    def sent(self, board, packet, to):
        self.log.append((board.place, packet))
        if board.place in self.tamper:
            self.tamper[board.place](packet)
        else:
            self.radiate(board.place, packet, to=to)

    def radiate(self, tx, packet, gain=0, to=EVERYONE, missed_by=()):
        for board in self.boards:
            rssi = level(board.place, tx) + gain
            if board.place not in (tx, *missed_by) and rssi >= SENSITIVITY:
                board.hear(packet, rssi, to)

    def shout(self, packet, missed_by=()):
        """An outsider, heard everywhere at a strength that no link has."""
        for board in self.boards:
            if board.place not in missed_by:
                board.hear(packet, -20)

    def after(self, milliseconds, action, *arguments, **options):
        self._planned.append((self.now + milliseconds, lambda: action(*arguments, **options)))

    def step(self):
        self.now += TICK
        for board in self.boards:
            board.tick()
        due = [action for when, action in self._planned if when <= self.now]
        self._planned = [it for it in self._planned if it[0] > self.now]
        for action in due:
            action()


class Memory(dict):
    set = dict.__setitem__

    def load(self, name, shape, default):
        return self.get(name, default)


class Counted(Receiver):
    """Keeps the readings that were let through."""

    def __init__(self):
        super().__init__(ODD.name)
        self.arrange(ODD)
        self.rounds, self.plain = [], []

    def report_round(self, reports):
        self.rounds.append(reports)

    def report(self, rx, heard, channel=None):
        self.plain.append((rx, heard))


class Bench(Air):
    """The boards and the service's rounds, on a clock that the test winds. `delays` are each
    place's milliseconds from the broker and to it."""

    def __init__(self, library, keys):
        super().__init__(library, self._upload)
        self.keys, self.memory, self.delays, self.uploads = keys, Memory(), {}, []
        self.restart_service()

    def restart_service(self):
        self.receiver = Counted()
        self.service = Rounds(self.keys, self.receiver, self._challenge, self.memory)

    def run(self, seconds):
        """The rounds that ended meanwhile."""
        before = len(self.receiver.rounds)
        for _ in range(round(1000 * seconds / TICK)):
            self.step()
            if self.service:
                self.service.tick(self.now / 1000)
        return self.receiver.rounds[before:]

    def settled(self, seconds=3):
        self.run(3)
        rounds = self.run(seconds)
        assert rounds
        return rounds

    def arrive(self, place, payload):
        if self.service and payload.startswith(ANSWER_START):
            self.service.take_answer(IDS[place], payload, self.now / 1000)
        elif self.service:
            self.service.take_plain(IDS[place], json.loads(payload), None, self.now / 1000)

    def _challenge(self, text):
        for board in self.boards:
            self.after(self.delays.get(board.place, (0, 0))[0], board.challenge, text)

    def _upload(self, board, topic, payload):
        self.uploads.append((board.place, payload))
        self.after(self.delays.get(board.place, (0, 0))[1], self.arrive, board.place, payload)
