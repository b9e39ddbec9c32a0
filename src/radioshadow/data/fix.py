"""The pipeline's answer for one frame. Lengths are in the site's units."""

from dataclasses import dataclass, field
from typing import Any, Literal

DEAD_SECONDS, DEAD_FRAMES = 10.0, 3

State = Literal["occupied", "empty", "unknown"]
Doubt = Literal["blind", "out_of_sight", "unclear", "stale_background"]
"""Why the state is `unknown`: too few links work; someone may be where no link watches; the
readings fit neither a person nor the empty area; the background was taken with someone in it."""
Reason = Literal["silent", "deaf", "unheard", "stuck", "shifted", "erratic", "contradicts"]


def patience(period: float) -> float:
    """How many seconds a silence may last before it means something."""
    return max(DEAD_SECONDS, DEAD_FRAMES * period)


@dataclass(frozen=True)
class Person:
    x: float
    y: float
    zone: str | None
    radius: float
    """The person is probably within this distance of (x, y)."""


@dataclass(frozen=True)
class Finding:
    """Why a node is dead or suspect."""

    node: str
    reason: Reason
    detail: str


@dataclass(frozen=True)
class FalsifiedLink:
    """A reading that the guard did not believe, and how far it was from what it expected."""

    channel: str
    rx: str
    tx: str
    off_by_db: float


@dataclass(frozen=True)
class Fix:
    time: float
    state: State
    people: tuple[Person, ...] = ()
    dead: tuple[str, ...] = ()
    suspect: tuple[str, ...] = ()
    tolerates: int | None = None
    findings: tuple[Finding, ...] = ()
    reason: Doubt | None = None
    zones: dict[str, State] = field(default_factory=dict, hash=False)
    tolerates_broadcast: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """The JSON object that `locate --json`, MQTT and the HTTP API carry."""
        return {
            "time": self.time,
            "state": self.state,
            "reason": self.reason,
            "people": [dict(vars(person)) for person in self.people],
            "zones": dict(self.zones),
            "dead": list(self.dead),
            "suspect": list(self.suspect),
            "tolerates": self.tolerates,
            "tolerates_broadcast": self.tolerates_broadcast,
            "findings": [dict(vars(finding)) for finding in self.findings],
        }
