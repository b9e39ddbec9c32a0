"""What a survey teaches: each spot's fingerprint, and which kind of space this is."""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.averages import median_of_present
from radioshadow.background import Background
from radioshadow.links import body

SMOOTHING = 0.25  # metres; a frame also teaches the spots about this near to it
PRIOR_FRAMES = 1.0  # the physical model counts as this many frames at every spot
POSTURE = 0.12  # nobody stands the same way twice: a change repeats to within this share
CLEAR_DETOUR = 0.5  # metres; a body this far off a link leaves its average alone
FEWEST_CLEAR_SPOTS = 5
NOTABLE_OFFSET_DB = 0.4


@dataclass(frozen=True)
class Fingerprints:
    spots: Floats
    """Surveyed places `[spot, 2]` in metres."""
    mean: Floats
    """The change `[spot, channel, rx, tx]` that a person there causes, in dB."""
    variance: Floats
    """The variance that they add."""
    baselines: Floats
    """How the empty area can look `[baseline, channel, rx, tx]`: as calibrated (zero) and, if
    things moved between calibration and survey, as it was during the survey."""
    spaces: Ints
    """The kinds of `body.SURROUNDINGS` that this site may be; a survey narrows them to one."""


def no_fingerprints(background: Background) -> Fingerprints:
    nothing = np.zeros((0, *background.mean.shape), np.float32)
    baselines = np.zeros((1, *background.mean.shape), np.float32)
    spaces = np.arange(len(body.SURROUNDINGS))
    return Fingerprints(np.zeros((0, 2)), nothing, nothing, baselines, spaces)


def learn_fingerprints(
    nodes: Floats, background: Background, change: Floats, positions: Floats, spots: Floats
) -> Fingerprints:
    """Learn from frames of `change` with one person at `positions`."""
    distance = np.linalg.norm(spots[:, None] - positions[None], axis=-1)
    weights = np.exp(-0.5 * (distance / SMOOTHING) ** 2).astype(np.float32)
    weights[distance > 2.5 * SMOOTHING] = 0
    readings = np.nan_to_num(change)
    count = np.tensordot(weights, np.isfinite(change).astype(np.float32), 1)
    seen = np.tensordot(weights, readings, 1) / np.maximum(count, 1e-6)
    scatter = np.tensordot(weights, readings**2, 1) - count * seen**2

    spot_bands = np.array([body.bands(nodes, spot) for spot in spots])[:, None]
    baselines = _baselines(np.where(count > 0.5, seen, np.nan), spot_bands)
    seen -= baselines[-1]

    fade = body.fade_levels(nodes, background.mean)
    priors = [
        [np.take_along_axis(table, spot_bands, 0) for table in body.body_effect(space, nodes, fade)]
        for space in body.SURROUNDINGS
    ]
    squares = seen**2 + scatter / np.maximum(count, 1e-6)
    space = int(np.argmin([_misfit(seen, squares, count, background, *prior) for prior in priors]))
    prior_mean, prior_variance = priors[space]

    # The mean is barely shrunk: a spot's own multipath is what the survey is for.
    mean = (count * seen + 0.2 * PRIOR_FRAMES * prior_mean) / (count + 0.2 * PRIOR_FRAMES)
    quiet = background.spread**2
    variance = (scatter + PRIOR_FRAMES * (prior_variance + quiet + 1)) / (count + PRIOR_FRAMES)
    variance = variance * (1 + 1 / (count + PRIOR_FRAMES)) + (POSTURE * mean) ** 2
    added = np.maximum(variance - quiet, 0)
    return Fingerprints(
        spots, mean.astype(np.float32), added.astype(np.float32), baselines, np.array([space])
    )


def _baselines(seen: Floats, spot_bands: Ints) -> Floats:
    clear = np.where(body.BAND_DETOURS[spot_bands] > CLEAR_DETOUR, seen, np.nan)
    enough = np.isfinite(clear).sum(axis=0) >= FEWEST_CLEAR_SPOTS
    offset = np.where(enough, median_of_present(clear, axis=0), 0)
    notable = enough.any() and np.median(np.abs(offset[enough])) > NOTABLE_OFFSET_DB
    return np.array([0 * offset, offset] if notable else [0 * offset], np.float32)


def _misfit(
    seen: Floats,
    squares: Floats,
    count: Floats,
    background: Background,
    mean: Floats,
    variance: Floats,
) -> float:
    """How badly a physical model fits the survey, at the diffuse noise that suits it best."""
    error = squares - 2 * seen * mean + mean**2
    totals = (variance + background.spread**2 + noise for noise in (0.25, 1.0, 4.0))
    return min(float((count * (np.log(v) + np.minimum(error / v, 16))).sum()) for v in totals)
