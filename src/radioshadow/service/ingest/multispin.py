"""A multi-Spin listener on a serial port."""

import math
import struct
import threading
from collections.abc import Iterator

import serial

from radioshadow.errors import InputError
from radioshadow.io.hopping import LiveAligner, Report
from radioshadow.service.ingest.receiver import IDLE, Receiver
from radioshadow.service.ingest.source import numbered_ids
from radioshadow.service.url import Url

SUFFIX = b"\xef\xbe"
MISSING = 127
CHANNELS = range(11, 27)


class MultiSpinSource:
    """Nodes are known by their numbers, from 1. A site that has no such ids lists them in order."""

    simulated = False

    def __init__(self, url: Url) -> None:
        url.options("nodes", "baud")
        if not url.path:
            raise InputError("serial: name the port, as in serial:///dev/ttyACM0")
        self._device = url.path
        self._nodes = int(url.number("nodes", 0, 2, 255))
        self._baud = int(url.number("baud", 38400, 300, 4_000_000))

    def run(self, receiver: Receiver, stop: threading.Event) -> None:
        decoder = Decoder(self._ids(receiver))
        with serial.Serial(self._device, self._baud, timeout=IDLE, exclusive=True) as port:
            receiver.connected = True
            while not stop.is_set():
                for report in decoder.feed(port.read(port.in_waiting or 1)):
                    if report is None:
                        receiver.drop(
                            "malformed", f"bytes that are no frame of {decoder.nodes} nodes"
                        )
                    else:
                        receiver.report(*report)

    def _ids(self, receiver: Receiver) -> list[str]:
        if not (self._nodes or receiver.site):
            raise InputError("serial: with no site, give the number of nodes, as in ?nodes=10")
        return numbered_ids(receiver.site, self._nodes)


class Decoder:
    """Bytes to reports, each of one node on one channel."""

    def __init__(self, ids: list[str]) -> None:
        self.nodes, self._ids = len(ids), ids
        self._packet = struct.Struct(f"<2xB{self.nodes}bBx2s")
        self._buffer = b""
        self._skipped = 0
        self._aligner = LiveAligner()

    def feed(self, data: bytes) -> Iterator[Report | None]:
        """The reports that these bytes complete, and None for each frame's worth of junk."""
        buffer, start, size = self._buffer + data, 0, self._packet.size
        while start + size <= len(buffer):
            sender, *rss, channel, suffix = self._packet.unpack_from(buffer, start)
            # The suffix also occurs among readings and there is no checksum: all else must fit.
            if (
                suffix == SUFFIX
                and 1 <= sender <= self.nodes
                and channel in CHANNELS
                and sum(0 < value < MISSING for value in rss) <= self.nodes // 2
            ):
                heard = [math.nan if value == MISSING else value for value in rss]
                yield from self._aligner.reports(self._ids, sender - 1, heard, str(channel))
                start, self._skipped = start + size, 0
            else:
                if self._skipped % size == 0:
                    yield None
                start, self._skipped = start + 1, self._skipped + 1
        self._buffer = buffer[start:]
