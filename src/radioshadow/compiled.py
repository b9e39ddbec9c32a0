"""The one way in which inner loops are compiled.

Kernels are plain loops over scalars. Array expressions, assignment to a slice from an array, and
NumPy's sorts and sums take up to seconds each to compile, and allocate when they run.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar, cast

import numba
import numpy as np

Kernel = TypeVar("Kernel", bound=Callable[..., object])


def compiled(function: Kernel) -> Kernel:
    kernel = numba.njit(fastmath=True, nogil=True, error_model="numpy")(function)
    # With nowhere to write, each start compiles afresh. A cache is code, so /tmp will not do.
    with suppress(RuntimeError):
        kernel.enable_caching()
    # Nor may a full disk fail the call that has just been compiled.
    cache = vars(kernel)["_cache"]
    cache.save_overload = partial(_try_to_save, cache.save_overload)
    return cast(Kernel, kernel)


def _try_to_save(save: Callable[..., None], *overload: object) -> None:
    with suppress(OSError):
        save(*overload)


@compiled
def missing(value: np.float32) -> bool:
    """`np.isnan`, which fast maths would optimise away."""
    return bool(np.float32(value).view(np.int32) & 0x7FFFFFFF > 0x7F800000)
