"""Taking a new background while the service runs, when the area may not really be empty."""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Arrays, Floats
from radioshadow.averages import median_of_present
from radioshadow.data.frames import Recording
from radioshadow.errors import InputError
from radioshadow.model.intruders import find_intruders
from radioshadow.model.trained import Model
from radioshadow.pipeline import Pipeline
from radioshadow.service.alerts.events import Event
from radioshadow.service.storage.memory import remember
from radioshadow.step import Step

SECONDS, FRAMES = 5.0, 8
SHADOW_DB, SHADOW_LINKS = 3.0, 4
GONE_SHARE, GONE_SECONDS, GONE_FRAMES = 0.7, 2.0, 3
DOUBT_SECONDS = 3600.0


class SomeoneInsideError(InputError):
    """A refusal that the owner may overrule."""


class Rebaseline:
    """Takes a new background when asked, and goes back on it if someone was standing in it."""

    def __init__(self) -> None:
        self._sample: _Sample | None = None
        self._shadow: Shadow | None = None

    @property
    def under_way(self) -> bool:
        return self._sample is not None

    def begin(self, pipeline: Pipeline, force: bool, period: float) -> float:
        """Returns the seconds that it will take."""
        if pipeline.someone_inside and not force:
            raise SomeoneInsideError(
                "someone seems to be inside, and a new background would hide them; "
                "if you are sure that nobody is, force it from the dashboard or the API"
            )
        self._sample = _Sample(force)
        return max(SECONDS, FRAMES * period)

    def follow(self, step: Step, pipeline: Pipeline, model: Model) -> tuple[list[Event], Arrays]:
        """What happened, and the memory to go on from if the background has changed."""
        now = step.fix.time
        if (shadow := self._shadow) and now < shadow.expires and shadow.has_gone(step):
            self._shadow = None
            message = "Went back to the old background: someone was there for the new one."
            return [Event(now, "background", message, alert=True)], shadow.memory
        if (sample := self._sample) is None or not sample.add(step):
            return [], {}
        self._sample, shadow = None, sample.shadow(remember(pipeline, model))
        try:
            pipeline.rebase(sample.recording(model.channels), force=sample.force)
        except InputError as error:
            return [Event(now, "background", f"Kept the old background: {error}.", alert=True)], {}
        self._shadow, message = shadow, "Took a new background of the empty area."
        return [Event(now, "background", message)], remember(pipeline, model)


class _Sample:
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

    def shadow(self, memory: Arrays) -> "Shadow | None":
        """What the new background holds and the old did not, if it could be a body."""
        shift = median_of_present(np.stack([step.change for step in self._steps]), axis=0)
        weaker, stronger = (shift <= -SHADOW_DB).sum(), (shift >= SHADOW_DB).sum()
        if weaker < max(SHADOW_LINKS, 1.5 * stronger):
            return None
        depth = np.where(shift <= -SHADOW_DB, -shift, np.nan)
        return Shadow(depth, memory, self._steps[-1].fix.time + DOUBT_SECONDS)


@dataclass
class Shadow:
    """Someone standing still looks like a new piece of furniture, until they leave.

    The filter may notice that too, but only the service still has the background to go back to.
    """

    depth: Floats
    """The dB that each link `[channel, rx, tx]` lost; NaN for the links that it spared."""
    memory: Arrays
    """The pipeline's, from before the new background."""
    expires: float
    _frames: int = 0
    _since: float = 0.0

    def has_gone(self, step: Step) -> bool:
        left = np.abs(step.change - self.depth) / self.depth
        if heard := np.isfinite(left).sum():
            self._frames = self._frames + 1 if (left < 0.5).sum() >= GONE_SHARE * heard else 0
        if not self._frames:
            self._since = step.fix.time
        return self._frames >= GONE_FRAMES and step.fix.time - self._since >= GONE_SECONDS
