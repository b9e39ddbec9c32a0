"""Taking a new background while the service runs, when the area may not really be empty."""

import numpy as np

from radioshadow.data.frames import Recording
from radioshadow.errors import InputError
from radioshadow.model.intruders import find_intruders
from radioshadow.step import Step

SECONDS, FRAMES = 5.0, 8


class SomeoneInsideError(InputError):
    """A refusal that the owner may overrule."""


class Rebaseline:
    """Gathers the frames for a new background."""

    def __init__(self, force: bool) -> None:
        self.force = force
        self._steps: list[Step] = []

    def add(self, step: Step) -> bool:
        """True once there are enough."""
        self._steps.append(step)
        return len(self._steps) >= FRAMES and step.fix.time - self._steps[0].fix.time >= SECONDS

    def recording(self, channels: tuple[str, ...]) -> Recording:
        rss = np.stack([step.rss for step in self._steps])
        if 2 * np.isfinite(rss).any(axis=(1, 2, 3)).sum() < len(rss):
            raise InputError("the mesh was silent")
        if find_intruders(rss):
            raise InputError("someone was moving in the area")
        return Recording(np.array([step.fix.time for step in self._steps]), rss, channels)
