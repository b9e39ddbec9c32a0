"""A Xandem gateway's log, piped to standard input."""

import logging
import sys
import threading
from collections.abc import Iterator

from radioshadow.io.formats import xandem
from radioshadow.io.hopping import LiveAligner
from radioshadow.io.source import HEAD_LINES
from radioshadow.service.ingest.receiver import Receiver
from radioshadow.service.ingest.source import Pace, numbered_ids
from radioshadow.service.url import Url

log = logging.getLogger(__name__)

MAX_LINE = 4096
CATCH_UP = 1.05
"""A saved log plays just faster than it was written, so that a live one can never fall behind."""


class XandemSource:
    simulated = False

    def __init__(self, url: Url) -> None:
        url.options()

    def run(self, receiver: Receiver, stop: threading.Event) -> None:
        receiver.connected, pace = True, Pace(stop, CATCH_UP, leap=2.0)
        aligner, chatter = LiveAligner(), 0
        for line in _lines(receiver):
            try:
                report = xandem.parse_line(line)
            except ValueError as error:
                receiver.drop("malformed", str(error))
                continue
            chatter = 0 if report else chatter + 1
            if chatter == HEAD_LINES:
                log.warning("standard input is no Xandem log; for a recording, use replay://FILE")
            if report is None:
                continue
            if not pace.wait_for(report.time):
                return
            ids = numbered_ids(receiver.site, xandem.NODES)
            for rx, heard, channel in aligner.reports(ids, report.rx, report.rss, report.channel):
                if heard:  # The gateway writes a line for a dead node too.
                    receiver.report(rx, heard, channel)


def _lines(receiver: Receiver) -> Iterator[str]:
    # Not `sys.stdin` itself: a thread blocked on that makes the interpreter abort as it exits.
    with open(sys.stdin.fileno(), errors="replace", closefd=False) as stream:
        whole = True
        while line := stream.readline(MAX_LINE):
            began_whole, whole = whole, line.endswith("\n")
            if began_whole and whole:
                yield line
            elif began_whole:
                receiver.drop(
                    "oversized" if len(line) == MAX_LINE else "malformed", "an endless line"
                )
