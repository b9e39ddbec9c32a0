"""A Xandem gateway's log, piped to standard input."""

import logging
import math
import sys
import threading
from collections.abc import Iterator

from radioshadow.io import xandem
from radioshadow.io.source import HEAD_LINES
from radioshadow.service.inlet import Inlet
from radioshadow.service.sources.source import Pace, numbered_ids
from radioshadow.service.url import Url

log = logging.getLogger(__name__)

MAX_LINE = 4096
CATCH_UP = 1.05
"""A saved log plays just faster than it was written, so that a live one can never fall behind."""


class XandemSource:
    simulated = False

    def __init__(self, url: Url) -> None:
        url.options()

    def run(self, inlet: Inlet, stop: threading.Event) -> None:
        inlet.connected, pace = True, Pace(stop, CATCH_UP, leap=2.0)
        chatter = 0
        for line in _lines(inlet):
            try:
                report = xandem.parse_line(line)
            except ValueError as error:
                inlet.drop("malformed", str(error))
                continue
            chatter = 0 if report else chatter + 1
            if chatter == HEAD_LINES:
                log.warning("standard input is no Xandem log; for a recording, use replay://FILE")
            if report is None:
                continue
            if not pace.wait_for(report.time):
                return
            ids = numbered_ids(inlet.site, xandem.NODES)
            heard = {tx: rss for tx, rss in zip(ids, report.rss, strict=True) if math.isfinite(rss)}
            if heard:  # The gateway writes a line for a dead node too.
                inlet.report(ids[report.rx], heard, report.channel)


def _lines(inlet: Inlet) -> Iterator[str]:
    # Not `sys.stdin` itself: a thread blocked on that makes the interpreter abort as it exits.
    with open(sys.stdin.fileno(), errors="replace", closefd=False) as stream:
        whole = True
        while line := stream.readline(MAX_LINE):
            began_whole, whole = whole, line.endswith("\n")
            if began_whole and whole:
                yield line
            elif began_whole:
                inlet.drop("oversized" if len(line) == MAX_LINE else "malformed", "an endless line")
