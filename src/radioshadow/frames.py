"""Readings, grouped into frames: `[channel, rx, tx]` in dBm, NaN where there is none."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Frame:
    """One sweep of the mesh. `rss` is float32, and its diagonal is NaN."""

    time: float
    rss: Floats


@dataclass(frozen=True)
class Recording:
    """Frames in time order: `times[frame]` in seconds and `rss[frame, channel, rx, tx]`."""

    times: Floats
    rss: Floats
    channels: tuple[str, ...] = ("0",)

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Frame]:
        return map(Frame, self.times.tolist(), self.rss)

    def __getitem__(self, which: slice | Mask | Ints) -> "Recording":
        return Recording(self.times[which], self.rss[which], self.channels)

    @property
    def period(self) -> float:
        """The usual number of seconds between frames."""
        return float(np.median(np.diff(self.times))) if len(self) > 1 else 1.0
