"""Where sources put what they hear, and where frames come out."""

import logging
import math
import threading
import time
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.data.frames import ONE_CHANNEL, Frame, clean_readings, count_strays
from radioshadow.data.site import Site
from radioshadow.limits import MAX_NAME
from radioshadow.service.clock import Clock
from radioshadow.service.ingest.framer import Framer
from radioshadow.service.ingest.roster import HeardNode, Roster

log = logging.getLogger(__name__)

Drop = Literal[
    "malformed", "oversized", "retained", "unknown_node", "unknown_channel", "wrong_sender",
    "shared_id", "flood", "bad_reading", "late", "unsigned", "wrong_key",
]  # fmt: skip
IDLE = 0.25
"""The longest that anything here blocks, in seconds, so that stopping is prompt."""


@dataclass(frozen=True)
class Layout:
    """What the axes of a frame stand for."""

    site: Site
    channels: tuple[str, ...]


class Receiver:
    """Turns reports into frames on the server's clock. Safe to call from any thread."""

    def __init__(self, site_name: str) -> None:
        self.site_name = site_name
        self.clock = Clock()
        self.layout: Layout | None = None
        self.fixed_channels: tuple[str, ...] | None = None
        """The model's channels. Without them, channels are learnt from the reports."""
        self.connected = False
        self.ended = False
        """The source has no more to give."""
        self.accepted = 0
        self.dropped: Counter[Drop] = Counter()
        self.flooding: frozenset[str] = frozenset()
        self.shared: frozenset[str] = frozenset()
        self.unauthenticated: frozenset[str] = frozenset()
        """The site's nodes whose readings anyone in radio range could imitate."""
        self._changed = threading.Condition()
        self._roster = Roster()
        self._framer = Framer(1, np.ones(1, bool), 1.0, time.monotonic())
        self._reviewed = 0.0
        self._in_round: set[int] = set()
        self._tallies: deque[tuple[float, int]] = deque()
        self._sweep: tuple[Floats, float | None] | None = None
        self._swept = float("-inf")
        self._last_time = float("-inf")

    @property
    def site(self) -> Site | None:
        return self.layout.site if self.layout else None

    @property
    def period(self) -> float:
        return self._framer.period

    def heard(self) -> list[HeardNode]:
        with self._changed:
            return self._roster.heard(time.monotonic())

    def is_switched_off(self, name: str) -> bool:
        site = self.site
        return bool(
            site and (row := site.index_of(name)) is not None and not site.nodes[row].enabled
        )

    def arrange(
        self, site: Site, channels: tuple[str, ...] | None = None, period: float | None = None
    ) -> None:
        """Make frames for this site, given a model's channels and period if there is one."""
        with self._changed:
            self._roster.enrol(site)
            self.fixed_channels = channels
            layout = Layout(site, channels or self._roster.channels() or ONE_CHANNEL)
            self._lay_out(layout, site.frame_period or period or self.period)

    def drop(self, reason: Drop, what: str = "") -> None:
        """Count a message that is not used. Logged ever more rarely, so junk can't fill a disk."""
        self.dropped[reason] += 1
        if str(count := self.dropped[reason]).rstrip("0") == "1":
            log.warning("dropped %d so far as %s, lately: %.80r", count, reason, what)

    def report(
        self, rx: str, heard: Mapping[str, float], channel: str | None = None, signed: bool = False
    ) -> None:
        """Node `rx` heard these nodes, named by id or MAC, at these dBm."""
        if not (0 < len(rx) <= MAX_NAME and rx.isprintable()) or len(channel or "") > MAX_NAME:
            return self.drop("malformed", rx)
        if self.is_switched_off(rx):
            return None
        heard = self._cleaned(rx, heard)
        with self._changed:
            now = time.monotonic()
            layout = self.layout
            row = layout.site.index_of(rx) if layout else None
            if layout is None or row is None:
                itself = rx in heard
                self._roster.note(rx, channel, now, len(heard) - itself, itself, signed)
                return self.drop("unknown_node", rx) if layout else None
            readings = {layout.site.index_of(tx): rss for tx, rss in heard.items()}
            itself = readings.pop(row, None) is not None
            node = layout.site.nodes[row].id
            learning = self.fixed_channels is None and not self._roster.has_used(node, channel)
            self._roster.note(node, channel, now, len(heard) - itself, itself, signed)
            if node in self.shared:
                return self.drop("shared_id", node)
            if (plane := self._plane(layout, channel)) is None:
                known_channels = ", ".join(layout.channels)
                what = f"{node} names channel {channel or 'none'}; expected {known_channels}"
                return None if learning else self.drop("unknown_channel", what)
            self.accepted += 1
            known = {tx: rss for tx, rss in readings.items() if tx is not None}
            if self._framer.add(plane, row, known):
                self._changed.notify_all()
        return None

    def report_round(self, reports: Mapping[str, Mapping[str, float]]) -> None:
        """Authenticated reports of the same beacons. A frame holds one whole round, the newest:
        a mixture would let a sender give some receivers another power than the rest."""
        with self._changed:
            self._framer.forget(self._in_round)
            rows = map(self.site.index_of, reports) if self.site else ()
            self._in_round = {row for row in rows if row is not None}
            for rx, heard in reports.items():
                self.report(rx, heard, signed=True)

    def sweep(
        self, rss: Floats, ids: Sequence[str], channels: Sequence[str], at: float | None = None
    ) -> None:
        """A whole frame from a source that has whole frames, such as a replay.

        It waits for the one before to be taken, so that none is merged or lost. `at` is its time
        on `clock`, for a source that runs faster than life.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._sweep is None or self.ended)
            now = time.monotonic()
            for channel, counts in zip(channels, np.isfinite(rss).sum(2).tolist(), strict=True):
                for name, hears in zip(ids, counts, strict=True):
                    if hears:
                        self._roster.note(name, channel, now, hears, itself=False)
                        self.accepted += 1
            self._learn_channels()
            if self.layout:
                self._sweep, self._swept = (_rearranged(rss, ids, channels, self.layout), at), now
                self._changed.notify_all()

    def end(self) -> None:
        with self._changed:
            self.ended, self.connected = True, False
            self._changed.notify_all()

    def next_frame(self) -> tuple[Frame, Layout] | None:
        """The next frame, all NaN if the mesh was silent, or None if it is not due very soon."""
        give_up = time.monotonic() + IDLE
        with self._changed:
            while True:
                now = time.monotonic()
                self._review(now)
                # Whole frames come unevenly: only a clear gap between them is a silence.
                due = max(self._framer.due, self._swept + max(3 * self.period, 1.0))
                if self.layout and (self._sweep or now >= due):
                    return self._close(self.layout, now), self.layout
                if now >= give_up:
                    return None
                self._changed.wait((min(due, give_up) if self.layout else give_up) - now)

    def _cleaned(self, rx: str, heard: Mapping[str, float]) -> Mapping[str, float]:
        given = np.fromiter(heard.values(), np.float32, len(heard))
        if (rss := clean_readings(given)) is given:
            return heard
        for _ in range(count_strays(given, rss)):
            self.drop("bad_reading", f"{rx}: a value that is no dBm")
        return {tx: dbm for tx, dbm in zip(heard, rss.tolist(), strict=True) if not math.isnan(dbm)}

    def _close(self, layout: Layout, now: float) -> Frame:
        rss, at = self._sweep or (self._framer.close(now), None)
        self._sweep = None
        self._changed.notify_all()
        for index, node in enumerate(layout.site.nodes):
            if node.id in self.shared or not node.enabled:
                rss[:, index] = rss[:, :, index] = np.nan
        self._last_time = round(max(at or self.clock.now(), self._last_time + 0.001), 3)
        if at:  # Only then: a time that was merely rounded up would make the clock gain.
            self.clock.advance_to(at)
        return Frame(self._last_time, rss)

    def _lay_out(self, layout: Layout, period: float) -> None:
        old, self.layout = self.layout, layout
        enabled = layout.site.enabled
        same_axes = old and (old.site.ids, old.channels) == (layout.site.ids, layout.channels)
        if not (old and same_axes and (old.site.enabled == enabled).all()):
            self._framer = Framer(len(layout.channels), enabled, period, time.monotonic())
            self._sweep = None
        self._reviewed = 0.0
        self._changed.notify_all()

    def _plane(self, layout: Layout, channel: str | None) -> int | None:
        if channel is None:
            return 0 if len(layout.channels) == 1 else None
        if channel not in layout.channels:
            if self.fixed_channels == ONE_CHANNEL:  # Unnamed: it is whichever one the mesh uses.
                return 0 if self._roster.channels() == (channel,) else None
            self._learn_channels()
        channels = (self.layout or layout).channels
        return channels.index(channel) if channel in channels else None

    def _learn_channels(self) -> None:
        if self.layout and self.fixed_channels is None:
            channels = self._roster.channels() or ONE_CHANNEL
            if channels != self.layout.channels:
                self._lay_out(Layout(self.layout.site, channels), self.period)

    def _review(self, now: float) -> None:
        """Follow the rate at which the mesh really reports, and look at each node's conduct."""
        if self.layout is None or now - self._reviewed < 2 * IDLE:
            return
        self._reviewed = now
        measured, fixed = self._roster.period(now), self.layout.site.frame_period
        self._tallies.append((now, self.accepted))
        while len(self._tallies) > 2 and now - self._tallies[1][0] >= max(2.0, self.period):
            self._tallies.popleft()
        if measured and measured < self.period and not self._fills(self.layout, measured):
            measured = self.period
        self._framer.period = fixed or measured or self.period
        self._framer.may_close_early = not (fixed and measured and measured < 0.75 * fixed)
        enabled = {node.id for node in self.layout.site.nodes if node.enabled}
        heard = [it for it in self._roster.heard(now) if it.id in enabled]
        self.shared = frozenset(it.id for it in heard if it.shared)
        plain = [it.id for it in heard if it.authenticated is False]
        if news := [node for node in plain if node not in self.unauthenticated]:
            log.warning(
                "not authenticated, so any transmitter in range can imitate them: nodes %s. "
                "Flash the configs that provision writes, and set RADIOSHADOW_BEACON_KEYS_FILE",
                ", ".join(news),
            )
        self.unauthenticated = frozenset(plain)

    def _fills(self, layout: Layout, period: float) -> bool:
        """Whether the last seconds brought enough reports for this pace. A backlog's do not."""
        (then, before), (now, accepted) = self._tallies[0], self._tallies[-1]
        full = len(layout.channels) * int(layout.site.enabled.sum()) * max(now - then, 1.0) / period
        return accepted - before >= full / 4


def _rearranged(rss: Floats, ids: Sequence[str], channels: Sequence[str], layout: Layout) -> Floats:
    """Readings in the layout's order of channels and nodes, NaN where they have none for it."""
    if (tuple(ids), tuple(channels)) == (layout.site.ids, layout.channels):
        return rss.astype(np.float32)
    # Index -1 is the padding.
    padded = np.pad(rss.astype(np.float32), (0, 1), constant_values=np.nan)
    planes = [channels.index(name) if name in channels else -1 for name in layout.channels]
    place = {layout.site.index_of(name): index for index, name in enumerate(ids)}
    nodes = [place.get(index, -1) for index in range(len(layout.site.nodes))]
    return padded[np.ix_(planes, nodes, nodes)]
