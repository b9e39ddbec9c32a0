"""Noticing that somebody was there while the area was meant to be empty."""

import numpy as np

from radioshadow.arrays import Floats, Mask
from radioshadow.averages import median_of_present

DISTURBED_DB, DISTURBED_SIGMAS = 3.5, 4.0
DISTURBED_SHARE = 0.025  # of the links, over and above what a quiet frame has
FEWEST_PAIRS = 3
SHORTEST_VISIT = 2  # frames
MARGIN = 2  # frames on either side, for coming and going


def find_intruders(rss: Floats) -> list[slice]:
    """The runs of consecutive frames in which many links left their usual level together."""
    visited = _disturbed_frames(rss, usual=rss)
    # Someone who stood still for most of the time made the usual level, and it is the others
    # that stand out: but by being stronger, which a body seldom makes a link.
    if visited.sum() >= 3 and _mostly_stronger(rss[visited], rss[~visited]):
        others = _disturbed_frames(rss, usual=rss[visited])
        # Among echoes a walker strengthens links too, but leaves the rest of the frames alike.
        visited = others if others[~visited].mean() > 0.5 else visited
    edges = np.flatnonzero(np.diff(visited, prepend=False, append=False)).reshape(-1, 2)
    visits: list[slice] = []
    margin = MARGIN if len(rss) > 30 else 0
    for start, stop in edges.tolist():
        if stop - start >= min(SHORTEST_VISIT, margin):
            if visits and start - 5 * margin <= visits[-1].stop:
                start = visits.pop().start + margin
            visits.append(slice(max(start - margin, 0), min(stop + margin, len(rss))))
    left = len(rss) - sum(visit.stop - visit.start for visit in visits)
    return visits if left >= 3 else []


def _disturbed_frames(rss: Floats, usual: Floats) -> Mask:
    level = median_of_present(usual, axis=0)
    # Steps between frames measure the noise, whoever is standing where.
    noise = np.nan_to_num(median_of_present(np.abs(np.diff(rss, axis=0)), axis=0))
    moved = np.abs(rss - level) > np.maximum(DISTURBED_DB, DISTURBED_SIGMAS * noise)
    # A body moves both directions of a link; interference at one receiver does not.
    both = (moved & moved.swapaxes(2, 3)).sum(axis=(1, 2, 3))
    present = np.isfinite(rss - level)
    share = both / np.maximum((present & present.swapaxes(2, 3)).sum(axis=(1, 2, 3)), 1)
    excess = share - np.quantile(share, 0.1)
    plain = (excess > DISTURBED_SHARE) & (both >= 2 * FEWEST_PAIRS)
    # A visit includes the fainter frames next to it, as the person comes and goes.
    faint = excess > DISTURBED_SHARE / 5
    run = np.cumsum(~faint)
    disturbed: Mask = faint & np.isin(run, run[plain])
    return disturbed


def _mostly_stronger(odd: Floats, usual: Floats) -> bool:
    step = median_of_present(odd, axis=0) - median_of_present(usual, axis=0)
    stronger, weaker = (step > DISTURBED_DB).sum(), (step < -DISTURBED_DB).sum()
    return bool(stronger >= 2 * FEWEST_PAIRS and stronger > 1.5 * weaker)
