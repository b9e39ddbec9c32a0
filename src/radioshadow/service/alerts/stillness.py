"""How long everyone present has stayed put."""

import math
from dataclasses import dataclass, field

from radioshadow.data.fix import Fix

STEP_METRES = 0.75
"""A person who stays this close to where they were has not moved."""
MOVED_SECONDS = 2.0


@dataclass
class Stillness:
    """A stray fix is no movement, and nor is dropping out of sight, as after a fall."""

    seconds: float = 0.0
    places: list[tuple[float, float]] = field(default_factory=list)
    """In metres."""
    away: float = 0.0

    def observe(self, fix: Fix, elapsed: float, metres_per_unit: float) -> None:
        if fix.state == "unknown":
            if fix.reason == "out_of_sight" and self.places:
                self.seconds += elapsed
            return
        places = [(it.x * metres_per_unit, it.y * metres_per_unit) for it in fix.people]
        stayed = bool(places) and all(
            any(math.dist(place, old) <= STEP_METRES for old in self.places) for place in places
        )
        self.seconds += elapsed
        self.away = max(self.away - elapsed, 0.0) if stayed else self.away + elapsed
        if self.away >= MOVED_SECONDS or not self.places:
            self.seconds, self.places, self.away = 0.0, places, 0.0
