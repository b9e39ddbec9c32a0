"""Checking the arrays that a classifier is loaded from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from radioshadow.arrays import Arrays


def stored(arrays: Arrays, name: str, shape: tuple[int | None, ...]) -> NDArray[Any]:
    """`arrays[name]`, if it is finite numbers in that shape. None is any length."""
    array = arrays[name]
    fits = array.ndim == len(shape) and all(
        length > 0 and wanted in (None, length)
        for wanted, length in zip(shape, array.shape, strict=True)
    )
    if not fits:
        raise ValueError(f"the classifier's {name} has the wrong shape, {array.shape}")
    if array.dtype.kind not in "fi" or not np.isfinite(array).all():
        raise ValueError(f"the classifier's {name} holds something other than finite numbers")
    return array
