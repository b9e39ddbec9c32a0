"""Averages that skip missing readings, quickly and without warnings when all are missing."""

import numpy as np

from radioshadow.arrays import Floats


def mean_of_present(values: Floats, axis: int) -> Floats:
    count = np.isfinite(values).sum(axis=axis, dtype=np.float32)
    mean: Floats = np.nansum(values, axis=axis) / np.where(count > 0, count, np.nan)
    return mean


def median_of_present(values: Floats, axis: int) -> Floats:
    ordered = np.sort(values, axis=axis)  # NaN sorts last
    count = np.isfinite(values).sum(axis=axis, keepdims=True)
    low = np.take_along_axis(ordered, np.maximum(count - 1, 0) // 2, axis)
    high = np.take_along_axis(ordered, count // 2, axis)
    median: Floats = np.squeeze((low + high) / 2, axis)
    return median
