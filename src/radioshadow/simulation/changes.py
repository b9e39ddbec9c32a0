"""Changes to a mesh that are neither a person nor an attack. They apply to real frames too."""

from typing import Protocol

import numpy as np

from radioshadow.arrays import Floats


class Change(Protocol):
    def offset(self, time: float) -> Floats:
        """The dB to add to each link `[rx, tx]` at a time in seconds."""


class Drift:
    """Each node and link wanders smoothly from 0 at `start`, by up to so many dB either way."""

    def __init__(
        self,
        nodes: int,
        node_db: float = 2.0,
        link_db: float = 1.0,
        start: float = 0.0,
        seed: int = 0,
    ) -> None:
        rng = np.random.default_rng([seed, *b"drift"])
        self.start = start
        self.node_db = node_db * rng.choice([-1, 1], nodes)
        self.link_db = link_db * _both_ways(rng.choice([-1.0, 1.0], (nodes, nodes)))
        # Each reaches its furthest after 40 to 80 minutes, then comes back.
        self.node_rate = np.pi / 2 / rng.uniform(2400, 4800, nodes)
        self.link_rate = _both_ways(np.pi / 2 / rng.uniform(2400, 4800, (nodes, nodes)))

    def offset(self, time: float) -> Floats:
        elapsed = max(time - self.start, 0.0)
        node = self.node_db * np.sin(self.node_rate * elapsed)
        return np.asarray(node[:, None] + node + self.link_db * np.sin(self.link_rate * elapsed))


class Door:
    """A door or a chair moves at `time`, and a share of the links step by 3 to 8 dB for good."""

    def __init__(self, nodes: int, time: float, share: float = 0.1, seed: int = 0) -> None:
        rng = np.random.default_rng([seed, *b"door"])
        rx, tx = np.triu_indices(nodes, 1)
        moved = rng.permutation(len(rx))[: max(1, round(share * len(rx)))]
        step = np.zeros((nodes, nodes))
        step[rx[moved], tx[moved]] = rng.choice([-1, 1], len(moved)) * rng.uniform(3, 8, len(moved))
        self.time, self.step = time, _both_ways(step)

    def offset(self, time: float) -> Floats:
        return self.step * (time >= self.time)


def _both_ways(links: Floats) -> Floats:
    upper = np.triu(links, 1)
    return np.asarray(upper + upper.T)
