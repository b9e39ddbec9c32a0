"""What a survey teaches: each spot's fingerprint, and how the site as a whole behaves."""

from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.averages import mean_of_present, median_of_present
from radioshadow.model import body
from radioshadow.model.background import Background

SMOOTHING = 0.25  # metres; a frame also teaches the spots about this near to it
PRIOR_FRAMES = 1.0  # the physical model counts as this many frames at every spot
POSTURE = 0.12  # nobody stands the same way twice: a change repeats to within this share
CLEAR_DETOUR = 0.5  # metres; a body this far off a link leaves its average alone
FEWEST_CLEAR_SPOTS = 5
NOTABLE_OFFSET_DB = 0.4
BATCH = 1000  # frames
SLIPS = 0.15 * np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])  # metres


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
    restlessness: Floats
    """Each link's relative variance under disturbances that are nowhere near it; typically 1."""
    spaces: Ints
    """The kinds of `body.SURROUNDINGS` that this site may be; a survey narrows them to one."""


def no_fingerprints(nodes: Floats, background: Background) -> Fingerprints:
    nothing = np.zeros((0, *background.mean.shape), np.float32)
    baselines = np.zeros((1, *background.mean.shape), np.float32)
    restlessness = body.sensitivity(body.fade_levels(nodes, background.mean))
    spaces = np.array([body.SURROUNDINGS.index(s) for s in body.possible_spaces(background.mean)])
    return Fingerprints(np.zeros((0, 2)), nothing, nothing, baselines, restlessness, spaces)


def learn_fingerprints(
    nodes: Floats, background: Background, change: Floats, positions: Floats, spots: Floats
) -> Fingerprints:
    """Learn from frames of `change` with one person at `positions`; NaN is nobody."""
    count, seen, scatter = _moments(change, positions, spots)
    spot_bands = _bands_at(nodes, spots)
    clear = (body.BAND_DETOURS[spot_bands] > CLEAR_DETOUR) & (count > 0.5)
    baselines = _baselines(np.where(clear, seen, np.nan))
    seen -= baselines[-1]
    squares = seen**2 + scatter / np.maximum(count, 1e-6)

    fade = body.fade_levels(nodes, background.mean)
    quiet = background.spread**2
    restlessness = _restlessness(np.where(clear, squares - quiet, np.nan), body.sensitivity(fade))

    def physical(space: int, bands: Ints = spot_bands) -> list[Floats]:
        tables = body.body_effect(body.SURROUNDINGS[space], nodes, fade)
        return [np.take_along_axis(table.astype(np.float32), bands, 0) for table in tables]

    def misfit(space: int) -> float:
        """Over some spots, each allowed its own noise and a body a little off the mark."""
        some = slice(None, None, len(spots) // 24 + 1)
        costs = []
        for slip in SLIPS:
            mean, variance = physical(space, _bands_at(nodes, spots[some] + slip))
            error = squares[some] - 2 * seen[some] * mean + mean**2
            for noise in (0.2, 1.0):
                total = variance + quiet + noise * restlessness
                cost = count[some] * (np.log(total) + np.minimum(error / total, 16))
                costs.append(cost.sum(axis=(1, 2, 3)))
        return float(np.min(costs, axis=0).sum())

    space = min(range(len(body.SURROUNDINGS)), key=misfit)
    prior_mean, prior_variance = physical(space)
    # The mean is barely shrunk: a spot's own multipath is what the survey is for.
    mean = (count * seen + 0.2 * PRIOR_FRAMES * prior_mean) / (count + 0.2 * PRIOR_FRAMES)
    variance = (scatter + PRIOR_FRAMES * (prior_variance + quiet + 1)) / (count + PRIOR_FRAMES)
    variance = variance * (1 + 1 / (count + PRIOR_FRAMES)) + (POSTURE * mean) ** 2
    added = np.maximum(variance - quiet, 0)
    return Fingerprints(spots, mean, added, baselines, restlessness, np.array([space]))


def _bands_at(nodes: Floats, points: Floats) -> Ints:
    return np.array([body.bands(nodes, point) for point in points])[:, None]


def _moments(change: Floats, positions: Floats, spots: Floats) -> tuple[Floats, Floats, Floats]:
    """Per spot and link: the weight of frames nearby, their mean and their summed squares."""
    count, total, squares = np.zeros((3, len(spots), *change.shape[1:]), np.float32)
    for start in range(0, len(change), BATCH):
        some = slice(start, start + BATCH)
        distance = np.linalg.norm(spots[:, None] - positions[some], axis=-1).astype(np.float32)
        weights = np.where(
            distance < 2.5 * SMOOTHING, np.exp(-0.5 * (distance / SMOOTHING) ** 2), 0
        )
        readings = np.nan_to_num(change[some])
        count += np.tensordot(weights, np.isfinite(change[some]).astype(np.float32), 1)
        total += np.tensordot(weights, readings, 1)
        squares += np.tensordot(weights, readings**2, 1)
    mean = total / np.maximum(count, 1e-6)
    return count, mean, np.maximum(squares - count * mean**2, 0)


def _baselines(clear_means: Floats) -> Floats:
    enough = np.isfinite(clear_means).sum(axis=0) >= FEWEST_CLEAR_SPOTS
    offset = np.where(enough, median_of_present(clear_means, axis=0), 0)
    notable = enough.any() and np.median(np.abs(offset[enough])) > NOTABLE_OFFSET_DB
    return np.array([0 * offset, offset] if notable else [0 * offset], np.float32)


def _restlessness(clear_excess: Floats, prior: Floats) -> Floats:
    """The variance of each link while the person was well clear of it, relative to the median."""
    both_ways = np.concatenate([clear_excess, clear_excess.swapaxes(-1, -2)])
    spots = np.isfinite(both_ways).sum(axis=0) / 2
    excess = np.maximum(mean_of_present(both_ways, axis=0), 0.1)
    measured = np.nan_to_num(excess / median_of_present(excess.ravel(), axis=0))
    blended: Floats = (spots * measured + FEWEST_CLEAR_SPOTS * prior) / (spots + FEWEST_CLEAR_SPOTS)
    return np.minimum(blended, 10).astype(np.float32)
