"""Whether labels fit a recording: the links that a person disturbs should pass where they stood."""

import logging

import numpy as np

from radioshadow.arrays import Floats
from radioshadow.averages import mean_of_present, median_of_present
from radioshadow.data.frames import Recording
from radioshadow.data.labels import Labels
from radioshadow.data.site import METRES_PER_UNIT, Site
from radioshadow.errors import InputError
from radioshadow.model.body import detours

log = logging.getLogger(__name__)

FOOT = METRES_PER_UNIT["ft"]
SAMPLE_FRAMES = 200
FEWEST_FRAMES = 5
FEWEST_PLACES = FEWEST_NODES = 6
"""Fewer can fit a misreading by chance, so they only get a warning."""
SHADOW = 0.2
"""Metres of detour, by way of the person, over which a link's disturbance fades."""
FACTOR, MARGIN = 1.3, 0.1
"""How far a misreading's correlation must exceed that of the labels as they stand."""


def check_labels(site: Site, recording: Recording, labels: Labels) -> None:
    """Refuse labels on another clock, in other units, or with x and y exchanged."""
    labels.check_against(recording.times)
    labelled, positions = labels.at(recording.times)
    rss = recording.rss
    nobody = np.isnan(positions[:, 0])
    empty, occupied = (
        frames[:: 1 + len(frames) // SAMPLE_FRAMES]
        for frames in (np.flatnonzero(labelled & nobody), np.flatnonzero(~nobody))
    )
    if not len(empty) or len(occupied) < FEWEST_FRAMES:
        return
    usual = median_of_present(rss[empty], axis=0)
    restlessness = mean_of_present(np.abs(rss[empty] - usual), axis=0)
    disturbance = mean_of_present(np.abs(rss[occupied] - usual) - restlessness, axis=1)

    stated = positions[occupied]
    other_units, scale = ("ft", FOOT) if site.units == "m" else ("m", 1 / FOOT)
    misreadings = {
        f"read as {other_units}, but the site is in {site.units}": stated * scale,
        "with x and y exchanged": stated[:, ::-1],
    }
    fits = {how: _fit(site, disturbance, places) for how, places in misreadings.items()}
    best = max(fits, key=fits.__getitem__)
    if fits[best] > FACTOR * max(_fit(site, disturbance, stated), 0) + MARGIN:
        doubt = f"the labelled positions fit the readings far better {best}"
        places = np.unique(stated.round(1), axis=0)
        if len(places) >= FEWEST_PLACES and len(site.nodes) >= FEWEST_NODES:
            raise InputError(doubt)
        log.warning(doubt)


def _fit(site: Site, disturbance: Floats, places: Floats) -> float:
    """The correlation between how disturbed each link is and how close it passes."""
    shadow = np.exp(-np.array([detours(site.positions, place) for place in places]) / SHADOW)
    read = np.isfinite(disturbance)
    if read.sum() < 2:
        return 0.0
    covariance = np.cov(shadow[read], disturbance[read])
    return float(covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1] + 1e-12))
