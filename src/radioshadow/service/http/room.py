"""What the page is told: the room, which seldom changes, and each frame in it."""

import hashlib
from functools import lru_cache
from typing import Any
from uuid import uuid4

from fastapi.sse import ServerSentEvent

from radioshadow.data.site import Site
from radioshadow.service.http.coverage import coverage_without
from radioshadow.service.http.views import server_sent, view_of
from radioshadow.service.monitor import Monitor
from radioshadow.service.setup.floorplan import FloorPlan


def version_of(site: Site | None) -> str:
    return hashlib.sha256(site.model_dump_json().encode()).hexdigest()[:16] if site else "none"


class Room:
    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self.floorplan = FloorPlan(monitor.folder.path, monitor.store)
        self.demo_attacks: list[dict[str, str]] | None = None
        """Set by the live demo, whose page then takes the place of set-up."""
        self._known: tuple[tuple[object, ...], str] = (), ""
        # However many browsers watch, a frame is packed once for each channel in view.
        self._view_of = lru_cache(maxsize=4)(view_of)

    @property
    def revision(self) -> str:
        """Changes whenever `describe` does, restarts included, so that the page asks again."""
        monitor = self.monitor
        facts = monitor.site, monitor.model, monitor.channels, self.floorplan.describe()
        if facts != self._known[0]:
            self._known = facts, uuid4().hex
        return self._known[1]

    def describe(self) -> dict[str, Any]:
        revision, monitor = self.revision, self.monitor
        model = monitor.model
        site = model.site if model else monitor.site
        grid = model and coverage_without(model)
        return {
            "revision": revision,
            "name": monitor.site_name,
            "simulated": monitor.simulated,
            "site": site and site.model_dump(exclude_none=True),
            "site_version": version_of(site),
            "channels": monitor.channels,
            "grid": grid,
            "floorplan": self.floorplan.describe(),
            "demo": self.demo_attacks,
        }

    def message(self, channel: int | None) -> ServerSentEvent:
        """The present moment, as a server-sent event."""
        monitor = self.monitor
        has_run, latest = monitor.frames > 0, monitor.latest
        model = monitor.model
        step = latest.step if latest.model is model else None
        failed = latest.step is None and (latest.model is model or latest.frame is None)
        if channel is not None and channel >= len(monitor.channels):
            channel = None
        return server_sent(
            {
                "view": step and self._view_of(step, channel),
                "stalled": model is not None and has_run and failed,
                "armed": monitor.armed,
                "connected": monitor.receiver.connected,
                "guarded": monitor.rules.guarded(site) if (site := monitor.site) else (),
                "alerts": [vars(alert) for alert in monitor.open_alerts],
                "unauthenticated": sorted(monitor.receiver.unauthenticated),
                "troubles": {node: vars(trouble) for node, trouble in monitor.troubles.items()},
                "revision": self.revision,
            }
        )
