"""Who is reporting, how often, and on which channels."""

from collections import Counter, deque
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median_high, median_low

from radioshadow.data.fix import patience
from radioshadow.data.frames import in_channel_order
from radioshadow.data.site import Site
from radioshadow.limits import MAX_CHANNELS, MAX_UNSTATED_PERIOD

MAX_STRANGERS = 256
RECENT = 9
BURST = 0.005
"""Reports this many seconds apart were bunched on the way, and say nothing of the node's rate."""


@dataclass(frozen=True)
class HeardNode:
    id: str
    in_site: bool
    age: float
    """Seconds since its last report."""
    rate: float
    """Reports a second on each channel."""
    hears: int
    """How many other nodes its last report named."""
    shared: bool
    """Several boards report under this id."""
    authenticated: bool | None = None
    """Whether it proves its reports and beacons with a key. None until that is clear, and for
    replayed and simulated nodes."""


@dataclass
class _Reporter:
    last: float = 0.0
    hears: int = 0
    signed: deque[bool | None] = field(default_factory=lambda: deque(maxlen=RECENT))
    heard_itself: deque[bool] = field(default_factory=lambda: deque(maxlen=RECENT))
    arrivals: dict[str | None, deque[float]] = field(default_factory=dict)

    @property
    def _recent(self) -> deque[float]:
        return max(self.arrivals.values(), key=lambda times: (len(times), times[-1]))

    @property
    def period(self) -> float | None:
        """The usual gap between reports, whatever was lost on the way."""
        gaps = [later - earlier for earlier, later in pairwise(self._recent)]
        return median_low(gaps) if gaps else None

    @property
    def authenticated(self) -> bool | None:
        """A board that has a key sends a few plain reports before the first challenge."""
        return self.signed[-1] or (False if self.signed.count(False) == RECENT else None)

    @property
    def rate(self) -> float:
        times = self._recent
        return (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0.0


class Roster:
    """A bounded record of reporters. The site's own nodes are never pushed out by strangers."""

    def __init__(self) -> None:
        self._members: dict[str, _Reporter] = {}
        self._strangers: dict[str, _Reporter] = {}
        self._ids: frozenset[str] = frozenset()
        self._enabled: frozenset[str] = frozenset()

    @property
    def _working(self) -> list[_Reporter]:
        return [it for name, it in self._members.items() if name in self._enabled]

    def enrol(self, site: Site) -> None:
        everyone = self._strangers | self._members
        self._ids = frozenset(site.ids)
        self._enabled = frozenset(node.id for node in site.nodes if node.enabled)
        self._members = {name: it for name, it in everyone.items() if name in self._ids}
        self._strangers = {name: it for name, it in everyone.items() if name not in self._ids}

    def note(
        self,
        name: str,
        channel: str | None,
        now: float,
        hears: int,
        itself: bool,
        signed: bool | None = None,
    ) -> None:
        book = self._members if name in self._ids else self._strangers
        # Moving the entry to the end keeps the longest-silent stranger first in line to go.
        reporter = book[name] = book.pop(name) if name in book else _Reporter()
        if len(self._strangers) > MAX_STRANGERS:
            del self._strangers[next(iter(self._strangers))]
        reporter.last, reporter.hears = now, hears
        reporter.heard_itself.append(itself)
        reporter.signed.append(signed)
        if channel in reporter.arrivals:
            if now - reporter.arrivals[channel][-1] >= BURST:
                reporter.arrivals[channel].append(now)
        elif len(reporter.arrivals) < MAX_CHANNELS:
            reporter.arrivals[channel] = deque([now], maxlen=RECENT)

    def has_used(self, name: str, channel: str | None) -> bool:
        return name in self._members and channel in self._members[name].arrivals

    def period(self, now: float) -> float | None:
        """The interval at which most of the site's nodes report, once half of them have shown it.

        A median, so that no minority can speed the frames up or slow them down.
        """
        periods = [
            period
            for reporter in self._working
            if (period := reporter.period) and now - reporter.last < patience(period)
        ]
        if not periods or 2 * len(periods) < len(self._enabled):
            return None
        return min(median_high(periods), MAX_UNSTATED_PERIOD)

    def channels(self) -> tuple[str, ...]:
        """The channels that at least two of the site's nodes have named."""
        users = Counter(name for it in self._working for name in it.arrivals)
        named = [name for name, count in users.most_common(MAX_CHANNELS) if name and count > 1]
        return in_channel_order(named)

    def heard(self, now: float) -> list[HeardNode]:
        everyone = self._members | self._strangers
        peers = self._working or list(everyone.values())
        usual_rate = median_low([it.rate for it in peers] or [0.0])
        # No radio hears itself, but some firmware fills that slot in on every node.
        filled_in = 2 * sum(any(it.heard_itself) for it in peers) > len(peers)

        def shared(it: _Reporter) -> bool:
            lately = sum(it.heard_itself) >= 3 and now - it.last < patience(it.period or 0.0)
            return lately and (not filled_in or it.hears == 0 or it.rate > 1.6 * usual_rate > 0)

        return [
            HeardNode(
                name,
                name in self._ids,
                now - it.last,
                it.rate,
                it.hears,
                shared(it),
                it.authenticated,
            )
            for name, it in sorted(everyone.items(), key=lambda item: (len(item[0]), item[0]))
        ]
