"""Things that happened at a site."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "intrusion", "still", "ended", "occupied", "empty",
    "tamper", "dead", "deaf", "unheard", "blind", "unsure", "stale_background", "storage",
    "recovered", "armed", "disarmed", "vacuum", "background", "model", "started", "stopped",
    "broker",
    "care", "reminder", "acknowledged", "resolved", "paused", "summary", "test", "deleted",
]  # fmt: skip
ABOUT_PEOPLE = (
    "intrusion", "still", "ended", "occupied", "empty",
    "care", "reminder", "acknowledged", "resolved", "summary",
)  # fmt: skip
GOOD_NEWS = {"recovered", "resolved", "acknowledged", "summary", "test"}
ABOUT_THE_MESH = ("tamper", "dead", "deaf", "unheard", "blind", "storage", "recovered")


@dataclass(frozen=True)
class Event:
    time: float
    kind: Kind
    message: str
    subject: str | None = None
    """The node or zone that it concerns."""
    alert: bool = False
    """Whether it is sent out as a notification."""
    id: int = 0
    """Given by the store; it rises with every event."""

    @property
    def loggable(self) -> str:
        """Logs travel, so only what concerns the mesh is spelt out, never where people are."""
        if self.kind in ABOUT_THE_MESH:
            return self.message
        return f"{self.kind} (GET /api/events says more)"
