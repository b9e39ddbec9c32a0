"""What is really wrong with each node, from all that the service knows."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from radioshadow.data.fix import Fix, Reason
from radioshadow.data.frames import Frame
from radioshadow.data.site import Site
from radioshadow.service.ingest.receiver import Receiver

RECONNECT_SECONDS = 30.0
"""ESPHome tries a lost broker again every 10 s, and the first try may come too early."""
QUIET_SECONDS = 5.0

Cause = Reason | Literal["flood", "shared_id", "source_down"]


@dataclass(frozen=True)
class Trouble:
    cause: Cause
    detail: str


@dataclass(frozen=True)
class Surroundings:
    """What the service knows and a Fix does not."""

    period: float
    troubles: dict[str, Trouble] = field(default_factory=dict)
    quiet: tuple[str, ...] = ()
    """Nodes that have not reported for some seconds, though they may not count as dead yet."""
    source_down: bool = False
    reconnecting: bool = False
    """The source was lost so lately that the nodes may not be back yet."""
    disk_faults: tuple[str, ...] = ()


def node_troubles(fix: Fix, site: Site, receiver: Receiver) -> dict[str, Trouble]:
    """A node that is muted or cut off looks silent to the pipeline, so the receiver's word wins."""
    troubles = {it.node: Trouble(it.reason, it.detail) for it in fix.findings}
    troubles |= dict.fromkeys(receiver.flooding, Trouble("flood", "it floods the broker"))
    troubles |= dict.fromkeys(receiver.shared, Trouble("shared_id", "several boards share its id"))
    if not receiver.connected:
        down = Trouble("source_down", "the broker, or whatever brings its reports, is down")
        troubles = dict.fromkeys(site.ids, down)
    return {it.id: troubles[it.id] for it in site.nodes if it.enabled and it.id in troubles}


class MeshWatch:
    """Follows when each node last reported, and when the source was last down."""

    def __init__(self, receiver: Receiver) -> None:
        self._receiver = receiver
        self._reported: dict[str, float] = {}
        self._source_lost = -math.inf
        self._was_down = False

    def check_source(self) -> None:
        """Call this between frames too: a broker can restart within one."""
        self._was_down |= not (self._receiver.connected or self._receiver.ended)

    def observe(self, frame: Frame, fix: Fix, site: Site, disk_faults: list[str]) -> Surroundings:
        now, receiver = frame.time, self._receiver
        self.check_source()
        if self._was_down:
            self._source_lost, self._was_down = now, False
        reporting = np.isfinite(frame.rss).sum(axis=(0, 2)).tolist()
        self._reported = {
            node.id: now if reports else self._reported.get(node.id, now)
            for node, reports in zip(site.nodes, reporting, strict=False)
            if node.enabled
        }
        return Surroundings(
            receiver.period,
            node_troubles(fix, site, receiver),
            tuple(node for node, last in self._reported.items() if now - last >= QUIET_SECONDS),
            source_down=not receiver.connected,
            reconnecting=now - self._source_lost < RECONNECT_SECONDS,
            disk_faults=tuple(disk_faults),
        )
