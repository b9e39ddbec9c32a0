"""The one way in which inner loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba
import numpy as np

Kernel = TypeVar("Kernel", bound=Callable[..., object])


def compiled(function: Kernel) -> Kernel:
    kernel = numba.njit(fastmath=True, nogil=True, error_model="numpy")(function)
    # With nowhere to write, each start compiles afresh. A cache is code, so /tmp will not do.
    with suppress(RuntimeError):
        kernel.enable_caching()
    return cast(Kernel, kernel)


@compiled
def missing(value: np.float32) -> bool:
    """`np.isnan`, which fast maths would optimise away."""
    return bool(np.float32(value).view(np.int32) & 0x7FFFFFFF > 0x7F800000)
