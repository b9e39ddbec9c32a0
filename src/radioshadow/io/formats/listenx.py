"""listenx output: a frame a line, by channel, transmitter and receiver, then milliseconds."""

import re
from collections.abc import Iterator

import numpy as np

from radioshadow import limits
from radioshadow.data.frames import Recording
from radioshadow.data.site import Site
from radioshadow.io.formats.number_rows import number_rows
from radioshadow.io.hopping import realigned
from radioshadow.io.source import Source

STRONGEST = -10
"""Anything above this, normally 127, stands for a missing reading."""


def recognises(line: str) -> bool:
    return bool(re.fullmatch(r"\s*+(?:-?\d++(?:\.\d*+)?\s++){6,}\d++(?:\.\d*+)?\s*", line))


def read(source: Source, site: Site) -> Iterator[Recording]:
    return realigned(_as_logged(source, site))


def _as_logged(source: Source, site: Site) -> Iterator[Recording]:
    nodes = len(site.nodes)
    tx, rx = np.nonzero(~np.eye(nodes, dtype=bool))
    for lines, rows in number_rows(source, recognises):
        channels, left_over = divmod(rows.shape[1] - 1, len(tx))
        if left_over or not channels:
            raise source.error(
                f"{rows.shape[1] - 1} readings do not fit the site's {nodes} nodes, "
                f"which make {len(tx)} links on each channel",
                lines[0],
            )
        if channels > limits.MAX_CHANNELS:
            raise source.error(f"{channels} channels are over the limit of {limits.MAX_CHANNELS}")
        logged = rows[:, :-1].clip(-1e9, 1e9)
        readings = np.where((logged > STRONGEST) & (logged <= 0), np.nan, logged)
        times = rows[:, -1] / 1000
        if (wrong := np.abs(times) > limits.MAX_TIME).any():
            raise source.error("the time is too large to be milliseconds", lines[wrong.argmax()])
        if len(times) > 3 and np.median(np.abs(np.diff(times))) < limits.MIN_PERIOD:
            raise source.error("the last column barely advances; it must be in milliseconds")
        rss = np.full((len(rows), channels, nodes, nodes), np.nan, np.float32)
        rss[:, :, rx, tx] = readings.reshape(len(rows), channels, -1)
        yield Recording(times, rss, tuple(map(str, range(channels))))
