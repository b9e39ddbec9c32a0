"""Single readings on their way from a table's rows to frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Ints, Mask

NO_LINK = -1
"""The link of a row that only says that a frame took place."""


@dataclass(frozen=True)
class Readings:
    times: Floats
    links: Ints
    """`(channel * nodes + rx) * nodes + tx`, or `NO_LINK`."""
    rss: Floats

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, which: slice | Mask | Ints) -> "Readings":
        return Readings(self.times[which], self.links[which], self.rss[which])

    def in_time_order(self) -> "Readings":
        if (self.times[1:] >= self.times[:-1]).all():
            return self
        return self[np.argsort(self.times, kind="stable")]

    def receivers(self, nodes: int) -> Ints:
        return self.links // nodes % nodes


NOTHING = Readings(np.empty(0), np.empty(0, np.int32), np.empty(0, np.float32))


def concatenate(parts: Sequence[Readings]) -> Readings:
    parts = [part for part in parts if len(part)]
    if len(parts) < 2:
        return parts[0] if parts else NOTHING
    return Readings(
        np.concatenate([part.times for part in parts]),
        np.concatenate([part.links for part in parts]),
        np.concatenate([part.rss for part in parts]),
    )


def run_starts(values: Floats | Ints | Mask) -> Ints:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]])[: len(values)])
