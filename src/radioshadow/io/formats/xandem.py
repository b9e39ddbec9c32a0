"""The log of a Xandem gateway: chatter, then a line for each receiver on each channel."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from radioshadow import limits
from radioshadow.data.frames import Recording
from radioshadow.data.site import Site
from radioshadow.io.hopping import realigned, with_nodes
from radioshadow.io.source import Source

NODES = 10
MISSING = 127
OLD_GATEWAY_FIELDS = 23


class Report(NamedTuple):
    """One node's packet, sent on one channel. Nodes count from 0 here, and from 1 in the log."""

    time: float
    channel: str
    rx: int
    rss: list[float]
    """dBm from each of the ten nodes; NaN for a missing reading and for the receiver itself."""


def parse_line(line: str) -> Report | None:
    """The report on a data line, or None for chatter. A corrupt one raises `ValueError`.

    `site.numbered_from(1)` turns the report's node numbers into the site's.
    """
    fields = line.split(",")
    if len(fields) == OLD_GATEWAY_FIELDS:
        channel, receiver, readings = fields[6], fields[7], fields[11:21]
    elif line.startswith("z_score"):
        raise ValueError(f"{len(fields)} fields instead of {OLD_GATEWAY_FIELDS}")
    elif len(fields) >= 18:
        channel, receiver, readings = fields[2], fields[4], fields[7:17]
    else:
        return None
    time, rx = float(fields[-1]), int(receiver) - 1
    if not (0 <= rx < NODES and 0 <= int(channel) < 256 and 0 <= time <= limits.MAX_TIME):
        raise ValueError("the receiver, channel or time is out of range")
    rss = [math.nan if value == MISSING else float(value) for value in map(_byte, readings)]
    rss[rx] = math.nan
    return Report(time, str(int(channel)), rx, rss)


def _byte(field: str) -> int:
    if not -128 <= (value := int(field)) <= 255:
        raise ValueError("a reading is out of range")
    return value


def recognises(line: str) -> bool:
    try:
        return parse_line(line) is not None
    except ValueError:
        return False


def read(source: Source, site: Site) -> Iterator[Recording]:
    """A frame for each pass over the channels and receivers, at the time of its last line."""
    if len(site.nodes) != NODES:
        raise source.error(f"a Xandem log has {NODES} nodes, but the site has {len(site.nodes)}")
    numbers = np.argsort(site.numbered_from(1))
    for batch in realigned(_as_logged(source)):
        yield with_nodes(batch, numbers)


def _as_logged(source: Source) -> Iterator[Recording]:
    hops: tuple[str, ...] = ()
    waiting: list[list[Report]] = []
    previous = -math.inf
    for count, reports in enumerate(_passes(source)):
        channels = [report.channel for report in reports]
        if not set(channels) <= set(hops):
            hops = tuple(dict.fromkeys([*channels, *hops]))
        waiting.append(reports)
        if count == 0:
            continue  # the log may begin in mid-pass, short of some channels
        while waiting:
            previous, frame = _frame(waiting.pop(0), hops, previous)
            yield frame
    for reports in waiting:
        yield _frame(reports, hops, previous)[1]


def _frame(
    reports: list[Report], channels: tuple[str, ...], previous: float
) -> tuple[float, Recording]:
    rss = np.full((1, len(channels), NODES, NODES), np.nan, np.float32)
    for report in reports:
        rss[0, channels.index(report.channel), report.rx] = report.rss
    time = reports[-1].time
    if previous - 1 < time <= previous:  # a backlog is logged in one burst
        time = round(previous + 0.001, 3)
    return time, Recording(np.array([time]), rss, channels)


def _passes(source: Source) -> Iterator[list[Report]]:
    current: dict[tuple[str, int], Report] = {}
    channels: set[str] = set()
    last_channel, started = "", False
    for report in _reports(source):
        channels.add(report.channel)
        if len(channels) > limits.MAX_CHANNELS:
            raise source.error(f"there are more than {limits.MAX_CHANNELS} channels")
        wrapped = last_channel != report.channel == min(channels, key=int)
        if wrapped or (report.channel, report.rx) in current:
            # The gateway opens with a lone line that holds nothing.
            if started := started or any(np.isfinite(r.rss).any() for r in current.values()):
                yield list(current.values())
            current = {}
        current[report.channel, report.rx] = report
        last_channel = report.channel
    if current:
        yield list(current.values())


def _reports(source: Source) -> Iterator[Report]:
    for block in source.blocks():
        for number, line in block.lines():
            try:
                report = parse_line(line)
            except ValueError as error:
                source.warn("corrupt", f"leaving out corrupt lines, from line {number}: {error}")
            else:
                if report:
                    yield report
