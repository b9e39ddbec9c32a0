"""Background elimination: what the empty area reads."""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.averages import mean_of_present, median_of_present

ROUNDING_VARIANCE = 0.15  # dB², readings are whole dBm
PRIOR_FRAMES = 4  # a short calibration borrows this many frames' worth of the mesh's usual spread


@dataclass(frozen=True)
class Background:
    """Each link `[channel, rx, tx]` in the empty area; `mean` is NaN for a link never heard."""

    mean: Floats
    spread: Floats


def measure_background(rss: Floats) -> Background:
    """The background of empty frames, unmoved by a few wild readings."""
    middle = median_of_present(rss, axis=0)
    scale = 1.0 + 1.5 * median_of_present(np.abs(rss - middle), axis=0)
    deviation = np.clip(rss - middle, -4 * scale, 4 * scale)
    offset = mean_of_present(deviation, axis=0)
    variance = mean_of_present((deviation - offset) ** 2, axis=0)

    count = np.isfinite(rss).sum(axis=0)
    usual = np.nan_to_num(mean_of_present(variance.ravel(), axis=0))
    variance = (count * np.nan_to_num(variance) + PRIOR_FRAMES * usual) / (count + PRIOR_FRAMES)
    variance *= 1 + 2 / np.maximum(count, 1)  # both the mean and the spread are only estimates
    spread = np.sqrt(variance + ROUNDING_VARIANCE)
    return Background((middle + offset).astype(np.float32), spread.astype(np.float32))
