"""Cutting time-ordered readings into frames."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from radioshadow import limits
from radioshadow.arrays import Floats, Ints
from radioshadow.data.frames import Recording, gather
from radioshadow.data.site import Site
from radioshadow.io.cadence import Cadence, CadenceFinder
from radioshadow.io.ordering import Ordered
from radioshadow.io.readings import NO_LINK, NOTHING, Readings, concatenate, run_starts
from radioshadow.io.source import Source

BATCH_CELLS = 1 << 20
SLOW = 9.5
"""Seconds. A longer period could be the milliseconds of a mesh that sweeps 100 times a second."""
PAUSE = 0.55
"""The share of a period that must pass in silence to count as the pause between two sweeps."""
SLACK = 0.25
"""The share of a period by which a frame's end may move to fall in such a pause."""


def frame_readings(
    ordered: Ordered, site: Site, channels: Sequence[str], source: Source
) -> Iterator[Recording]:
    """Batches of frames, on the channels that are known by then. Silence makes no frames."""
    finder = CadenceFinder(len(site.nodes))
    cutter: _Instants | _Windows | None = None
    pending = NOTHING
    for readings, until in ordered:
        pending = concatenate([pending, readings])
        if not len(pending):
            continue
        if len(pending) > limits.MAX_WAITING_ROWS:
            raise source.error(f"over {limits.MAX_WAITING_ROWS:,} rows fall in one frame")
        if cutter is None:
            if (cadence := finder.find(pending, complete=until == math.inf)) is None:
                continue
            check_period(cadence, site, source)
            if cadence.period is None and len(pending) > 10 * len(np.unique(pending.links)):
                source.warn("period", "the time hardly ever changes; has it been rounded?")
            cutter = _cutter(cadence, site.frame_period)
        edges = cutter.cut(pending.times, until)
        yield from _batches(pending, edges, tuple(channels), len(site.nodes))
        pending = pending[int(edges[-1]) :]


class _Instants:
    """Each distinct time is a frame."""

    def cut(self, times: Floats, until: float) -> Ints:
        return np.append(run_starts(times), len(times))


class _Windows:
    """A frame a period, kept in step with the pauses between sweeps where there are any."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._opens = -math.inf

    def cut(self, times: Floats, until: float) -> Ints:
        """The first row of each complete frame, and the row after the last."""
        period = self._period
        resumptions = times[1:][np.diff(times) > PAUSE * period]
        lead = period * 1e-4  # keeps rounding from deciding which side of an edge a row is on
        edges = [0]
        while edges[-1] < len(times):
            if not self._opens <= times[edges[-1]] < self._opens + period:
                self._opens = times[edges[-1]] - lead
            closes = self._opens + period
            if closes + SLACK * period >= until:
                break
            nearest = resumptions.searchsorted(
                max(closes - SLACK * period, times[edges[-1]]), "right"
            )
            if nearest < len(resumptions) and resumptions[nearest] < closes + SLACK * period:
                closes = resumptions[nearest] - lead
            edges.append(max(int(times.searchsorted(closes)), edges[-1] + 1))
            self._opens = closes
        return np.array(edges)


def _cutter(cadence: Cadence, stated: float | None) -> _Instants | _Windows:
    """Sweeps stay whole, and are merged only if the site asks for clearly longer frames."""
    merged = stated is not None and stated > 1.5 * (cadence.period or stated)
    if cadence.declared or (cadence.shared and not merged):
        return _Instants()
    return _Windows(stated or cadence.period or limits.MAX_PERIOD)


def _batches(
    readings: Readings, edges: Ints, channels: tuple[str, ...], nodes: int
) -> Iterator[Recording]:
    channels = channels or ("0",)
    cells_a_frame = len(channels) * nodes * nodes
    size = max(1, BATCH_CELLS // cells_a_frame)
    for first in range(0, len(edges) - 1, size):
        bounds = edges[first : first + size + 1]
        rows = readings[int(bounds[0]) : int(bounds[-1])]
        frames = len(bounds) - 1
        cells = np.repeat(np.arange(frames) * cells_a_frame, np.diff(bounds))
        cells += np.maximum(rows.links, NO_LINK + 1)  # rows with no link hold no reading either
        began, ended = readings.times[bounds[:-1]], readings.times[bounds[1:] - 1]
        times = np.where(began == ended, began, np.round((began + ended) / 2, 6))
        yield Recording(
            times, gather((frames, len(channels), nodes, nodes), cells, rows.rss), channels
        )


def check_period(cadence: Cadence, site: Site, source: Source) -> None:
    period, stated = cadence.period, site.frame_period
    if period is None:
        return
    expected = limits.MAX_PERIOD if cadence.declared else stated or 0
    if period > max(limits.MAX_UNSTATED_PERIOD, 2 * expected):
        raise source.error(
            f"links repeat only every {period:.6g} s; time must be in seconds, not milliseconds "
            f"(for a mesh that is this slow, set frame_period in the site, "
            f"up to {limits.MAX_PERIOD:g})"
        )
    if period < limits.MIN_PERIOD and not expected:
        raise source.error(
            f"links repeat every {period:.3g} s, faster than the limit of {limits.MIN_PERIOD:g}; "
            "time must be in seconds (for a mesh that is this fast, set frame_period in the site)"
        )
    if period > SLOW and not expected:
        source.warn(
            "period",
            f"links repeat only every {period:.3g} s; is time in milliseconds? "
            "If the mesh is that slow, set frame_period in the site",
        )
    if stated and not cadence.declared and not stated / 100 < period < 2 * stated:
        source.warn(
            "period", f"frame_period is {stated:g} s, but links repeat every {period:.3g} s"
        )
