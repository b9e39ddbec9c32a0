"""Putting readings in time order while holding as few as possible.

Both orderings yield `(readings, until)`: sorted readings, with the promise that none to come is
earlier than `until`. Infinity ends a stretch of time, and the next may begin anywhere.
"""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from radioshadow import limits
from radioshadow.arrays import Floats
from radioshadow.io.readings import NO_LINK, NOTHING, Readings, concatenate, run_starts
from radioshadow.io.source import Source

Ordered = Iterator[tuple[Readings, float]]

FIRST_WINDOW = 2.0
WIDEST_WINDOW = 30.0
"""Seconds that a stream waits for late rows; the wait grows with the lateness seen."""
LONGEST_DOUBT = 1_000_000
"""Late rows in succession that are kept in case they turn out to be a new clock."""


class _Waiting:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._parts: list[Readings] = []

    def add(self, readings: Readings) -> None:
        self._parts.append(readings.in_time_order())
        if sum(map(len, self._parts)) > limits.MAX_WAITING_ROWS:
            raise self._source.error(
                f"over {limits.MAX_WAITING_ROWS:,} rows are out of order or share one time"
            )

    def release(self, until: float) -> tuple[Readings, float]:
        cuts = [(part, int(part.times.searchsorted(until))) for part in self._parts]
        self._parts = [part[cut:] if cut else part for part, cut in cuts if cut < len(part)]
        return concatenate([part[:cut] for part, cut in cuts if cut]).in_time_order(), until


def order_file(blocks: Iterable[Readings], earliest: Sequence[float], source: Source) -> Ordered:
    """Order a file exactly, knowing from a first pass the earliest time in each of its blocks."""
    still_to_come = np.minimum.accumulate([math.inf, *earliest[:0:-1]])[::-1]
    waiting = _Waiting(source)
    for until, block in zip(still_to_come.tolist(), blocks, strict=False):  # the file may grow
        waiting.add(block)
        yield waiting.release(until)


def order_stream(blocks: Iterable[Readings], nodes: int, source: Source) -> Ordered:
    """Order a stream within a window, and start afresh when its clock is set back."""
    stream = _Stream(nodes, source)
    for block in blocks:
        yield from stream.take(block)
    yield stream.finish()


class _Stream:
    def __init__(self, nodes: int, source: Source) -> None:
        self._nodes, self._source = nodes, source
        self._waiting = _Waiting(source)
        self._doubtful = NOTHING
        self._window = FIRST_WINDOW
        self._newest = self._released = -math.inf
        self._rows = self._dropped = 0
        self._reporting = np.zeros(nodes, bool)

    def take(self, block: Readings) -> Ordered:
        block = concatenate([self._doubtful, block])
        while True:
            settled, jumped = self._settled(block)
            self._accept(block[:settled])
            block = block[settled:]
            if not jumped:
                break
            yield self._waiting.release(math.inf)
            self._newest = self._released = -math.inf
        self._doubtful = block
        self._released = max(self._released, self._newest - self._window)
        yield self._waiting.release(self._released)

    def finish(self) -> tuple[Readings, float]:
        self._accept(self._doubtful)
        return self._waiting.release(math.inf)

    def _settled(self, block: Readings) -> tuple[int, bool]:
        """How many leading rows are on the present clock, and whether a new one follows them."""
        late = _lateness(block, self._newest) > self._window
        self._reporting[block[~late].receivers(self._nodes)] = True
        starts = run_starts(late).tolist()
        for start, end in zip(starts, [*starts[1:], len(block)], strict=False):
            if late[start] and end - start >= 3 and self._is_new_clock(block[start:end]):
                return start, True
        undecided = len(block) and late[-1] and len(block) - starts[-1] < LONGEST_DOUBT
        return starts[-1] if undecided else len(block), False

    def _is_new_clock(self, run: Readings) -> bool:
        """Whether late rows are the whole mesh carrying on, rather than stragglers."""
        behind = _lateness(run, -math.inf) > self._window
        run = run[: int(behind.argmax())] if behind.any() else run
        if run.times[-1] - run.times[0] < FIRST_WINDOW or len(np.unique(run.times)) < 3:
            return False
        if (run.links == NO_LINK).all():
            return True
        receivers = len(np.unique(run.receivers(self._nodes)))
        repeats = len(run) >= 2 * len(np.unique(run.links))
        return repeats and receivers > max(1, self._reporting.sum() // 2)

    def _accept(self, block: Readings) -> None:
        if not len(block):
            return
        lateness = _lateness(block, self._newest)
        within_reach = lateness <= WIDEST_WINDOW
        worst = float(lateness.max(where=within_reach, initial=0))
        self._window = min(max(self._window, 2 * worst), WIDEST_WINDOW)
        self._newest = max(self._newest, float(block.times.max()))
        usable = within_reach & (block.times >= self._released)
        self._rows += len(block)
        if not usable.all():
            self._dropped += int((~usable).sum())
            advice = "sort the rows by time, or give them as a file, where any order will do"
            if self._dropped > max(100, self._rows / 3):
                raise self._source.error(
                    f"the rows are too far out of order for a stream; {advice}"
                )
            self._source.warn("late", f"leaving out rows that come too late; {advice}")
            block = block[usable]
        self._waiting.add(block)


def _lateness(block: Readings, newest: float) -> Floats:
    """Seconds by which each row is behind the newest before it."""
    lateness: Floats = np.maximum(np.maximum.accumulate(block.times), newest) - block.times
    return lateness
