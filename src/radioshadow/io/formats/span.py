"""SPAN Lab captures: a receiver's number, what it heard from every node, hour, minute, second."""

import re
from collections.abc import Iterator

import numpy as np

from radioshadow import limits
from radioshadow.arrays import Floats
from radioshadow.data.frames import Recording, without_self_links
from radioshadow.data.site import Site
from radioshadow.io.formats.number_rows import number_rows
from radioshadow.io.source import Source

DAY = 86_400


def recognises(line: str) -> bool:
    line = re.sub(r'"|\.0+\b', "", line)
    return bool(re.fullmatch(r" *\d+([,;\t] *(-\d+|0|127)){3,}([,;\t] *\d+){3}[,;\s]*", line))


def read(source: Source, site: Site) -> Iterator[Recording]:
    """Frames timed in seconds since midnight, the sweeps of each second spread evenly over it."""
    second, sweeps = 0.0, list[Floats]()
    for stamp, sweep in _inner_sweeps(source, site):
        if sweeps and stamp != second:
            yield _spread(second, sweeps)
            sweeps = []
        second = stamp
        sweeps.append(sweep)
        if len(sweeps) * limits.MIN_PERIOD > 1:
            raise source.error(f"{len(sweeps)} sweeps share one second; is its clock stuck?")
    if sweeps:
        yield _spread(second, sweeps)


def _spread(second: float, sweeps: list[Floats]) -> Recording:
    times = np.round(second + np.arange(len(sweeps)) / len(sweeps), 3)
    return Recording(times, without_self_links(np.stack(sweeps)[:, None]))


def _inner_sweeps(source: Source, site: Site) -> Iterator[tuple[float, Floats]]:
    """Each sweep and the second it began in, but for the first and last: those are partial."""
    nodes = len(site.nodes)
    order = np.array(site.numbered_from(0))
    sweep, began, previous, midnight = None, 0.0, -1, 0
    for lines, rows in number_rows(source, recognises):
        if rows.shape[1] != nodes + 4:
            raise source.error(
                f"readings of {rows.shape[1] - 4} nodes, but the site has {nodes}", lines[0]
            )
        receivers, readings = rows[:, 0], rows[:, 1:-3].clip(-1e9, 1e9)
        for cause, wrong in {
            f"the receiver is not one of 0 to {nodes - 1}": ~np.isin(receivers, range(nodes)),
            "no such time of day": ((rows[:, -3:] < 0) | (rows[:, -3:] > (23, 59, 60))).any(1),
        }.items():
            if wrong.any():
                raise source.error(cause, lines[wrong.argmax()])
        clocks = (rows[:, -3:] @ (3600, 60, 1)).tolist()
        by_site_order = readings[:, np.argsort(order)]
        for rx, heard, clock in zip(receivers.astype(int), by_site_order, clocks, strict=True):
            if rx <= previous:
                if sweep is not None:
                    yield began, sweep
                if midnight + clock < began - DAY / 2:
                    midnight += DAY
                sweep, began = np.full((nodes, nodes), np.nan, np.float32), midnight + clock
            if sweep is not None:
                sweep[order[rx]] = heard
            previous = rx
