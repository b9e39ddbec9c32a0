"""The CWI captures: decoded multi-Spin packets, each a counter, receiver, readings and channel."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from radioshadow.data.frames import Recording, join, without_self_links
from radioshadow.data.site import Node, Site
from radioshadow.io.hopping import realigned

NAMES = ("empty", "standing", "walking", "crawling", "backpack")
CHANNELS = (11, 16, 21, 26)
NODES = 12
PERIOD = 0.215
STALE_LINES = 2
"""Each file opens with packets left from the run before."""
MISSING = 127
SECONDS_APART = 100.0
"""The files have no times. Each starts this long after the one before, so that none overlap."""


@dataclass(frozen=True)
class Activities:
    site: Site
    """Twelve nodes round a square. Their spacing was not published, and is taken as 1 m."""
    recordings: dict[str, Recording]
    """By name, which is the only ground truth: `empty`, or what one person was doing."""


def cwi(folder: Path) -> Activities:
    clockwise = (
        [(x, 3) for x in range(3)]
        + [(3, y) for y in range(3, 0, -1)]
        + [(x, 0) for x in range(3, 0, -1)]
        + [(0, y) for y in range(3)]
    )
    nodes = tuple(Node(id=str(n), x=x, y=y) for n, (x, y) in enumerate(clockwise, 1))
    recordings = {
        name: _read(Path(folder, "cwi", f"{name}.csv"), index * SECONDS_APART)
        for index, name in enumerate(NAMES)
    }
    return Activities(Site(name="cwi", units="m", nodes=nodes), recordings)


def _read(path: Path, start: float) -> Recording:
    lines = [line.strip("()") for line in path.read_text().splitlines()[STALE_LINES:]]
    whole = [line for line in lines if line.count(",") == NODES + 2]
    packets = np.loadtxt(whole, int, delimiter=",")
    counter, rx, readings = packets[:, 0], packets[:, 1] - 1, packets[:, 2:-1]
    channel = np.searchsorted(CHANNELS, packets[:, -1])
    turns = np.cumsum(np.diff(counter, prepend=counter[0]) % 2**16)
    frame = (channel[0] * NODES + rx[0] + turns) // (len(CHANNELS) * NODES)
    rss = np.full((frame[-1] + 1, len(CHANNELS), NODES, NODES), np.nan, np.float32)
    rss[frame, channel, rx] = np.where(readings == MISSING, np.nan, readings)
    times = np.round(start + PERIOD * np.arange(len(rss)), 3)
    logged = Recording(times, without_self_links(rss), tuple(map(str, CHANNELS)))
    return join(list(realigned([logged])))[1:-1]  # the first and last passes are partial
