"""Putting a channel-hopping mesh's readings on the channel on which they were taken.

In multi-Spin, and so in listenx and Xandem logs, the nodes transmit in the order of their numbers
and then all hop to the next channel. A node's packet tells what it has heard since its last one:
the nodes below it on this channel, and the nodes above it on the channel before.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from radioshadow.arrays import Ints
from radioshadow.data.frames import Recording

PAUSE = 10.0
"""Seconds between two frames beyond which the later one does not complete the earlier."""

Report = tuple[str, dict[str, float], str]
"""A receiver, the dBm at which it heard each transmitter, and the channel."""


def realigned(batches: Iterable[Recording]) -> Iterator[Recording]:
    """Frames as they were logged, with nodes by number and channels in hop order, put right.

    Each frame waits for the next, whose first channel holds half of its last.
    """
    held: Recording | None = None
    for batch in batches:
        if held is not None:
            earlier = held.on_channels(batch.channels)
            times, rss = np.append(held.times, batch.times), np.vstack([earlier.rss, batch.rss])
            batch = Recording(times, rss, batch.channels)
        if len(batch) > 1:
            yield _realigned(batch)[:-1]
        held = batch[-1:]
    if held is not None:
        yield _realigned(held)


def with_nodes(batch: Recording, order: Ints) -> Recording:
    """The same frames with the nodes in another order."""
    return Recording(batch.times, batch.rss[:, :, order[:, None], order], batch.channels)


def _realigned(logged: Recording) -> Recording:
    later = np.full_like(logged.rss, np.nan)
    later[:, :-1] = logged.rss[:, 1:]
    gaps = np.diff(logged.times)
    continued = np.flatnonzero((gaps >= 0) & (gaps <= PAUSE))
    later[continued, -1] = logged.rss[continued + 1, 0]
    heard_before_its_turn = np.tri(logged.rss.shape[-1], dtype=bool)
    rss = np.where(heard_before_its_turn, logged.rss, later)
    return Recording(logged.times, rss, logged.channels)


class LiveAligner:
    """The same for packets as they arrive, learning the hop order from them."""

    def __init__(self) -> None:
        self._last: tuple[int, str] | None = None
        self._predecessors: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._begun: dict[int, tuple[str, dict[str, float]]] = {}

    def reports(
        self, ids: Sequence[str], sender: int, rss: Sequence[float], channel: str
    ) -> Iterator[Report]:
        """The reports completed by a packet of node `ids[sender]`, with NaN for no reading."""
        if self._last and (channel != self._last[1] or sender <= self._last[0]):
            self._predecessors[channel][self._last[1]] += 1
        self._last = sender, channel

        def heard(part: slice) -> dict[str, float]:
            pairs = zip(ids[part], rss[part], strict=True)
            return {tx: value for tx, value in pairs if not math.isnan(value)}

        rows: defaultdict[str, dict[str, float]] = defaultdict(dict)
        if begun := self._begun.get(sender):
            rows[begun[0]] = begun[1]
        for previous, _ in self._predecessors[channel].most_common(1):
            rows[previous] |= heard(slice(sender + 1, None))
        self._begun[sender] = channel, heard(slice(sender))
        for row_channel, row in rows.items():
            yield ids[sender], row, row_channel
