"""Links by pair of nodes. Radio is reciprocal, so a body does the same to both directions."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from radioshadow.arrays import Floats, Ints
from radioshadow.averages import mean_of_present

Value = TypeVar("Value", bound=np.generic)


class Pairs:
    def __init__(self, nodes: int) -> None:
        self.nodes = nodes
        self.ends: Ints = np.array(np.triu_indices(nodes, 1))
        """`[2, pair]`. A pair's first reading is reported by its first end."""
        one, other = self.ends
        self.index: Ints = np.zeros((nodes, nodes), np.intp)
        """`[rx, tx]`: the pair that each link belongs to."""
        self.index[one, other] = self.index[other, one] = np.arange(len(one))

    def average(self, links: Floats) -> Floats:
        """`[..., rx, tx]` to `[..., pair]`, from whichever directions are present."""
        one, other = self.ends
        both = np.stack([links[..., one, other], links[..., other, one]])
        return np.ascontiguousarray(mean_of_present(both, axis=0), np.float32)

    def both_ways(self, pairs: NDArray[Value]) -> NDArray[Value]:
        """`[..., pair]` to `[..., rx, tx]`. The diagonal means nothing."""
        return pairs.take(self.index, axis=-1)
