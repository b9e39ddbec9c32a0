"""The simulator against the real captures, each on the same site and with the same labels."""

import numpy as np
import pytest

from radioshadow.io import datasets
from radioshadow.simulation import walks
from radioshadow.simulation.environments import INDOOR, OUTDOOR
from radioshadow.simulation.radio import Room


def statistics(recording, labels):
    labelled, truth = labels.at(recording.times)
    nobody = np.isnan(truth[:, 0])
    rss = np.ma.masked_invalid(recording.rss)
    quiet = rss[labelled & nobody]
    level = quiet.mean(axis=0)
    change = rss[~nobody] - level
    links = ~np.eye(rss.shape[-1], dtype=bool)
    return level.mean(), {
        "spread between links": level.std(),
        "noise of a link": np.ma.median(quiet.std(axis=0)),
        "difference between directions": (level - level.swapaxes(1, 2)).std(),
        "change that a person makes": np.sqrt((change**2).mean()),
        "share of links shadowed by 6 dB": (change < -6).mean(),
        "share of readings lost": quiet.mask[..., links].mean(),
    }


@pytest.mark.parametrize("name", ["span", "basement"])
def test_a_simulated_site_resembles_the_real_one(captures, name):
    if name == "span":
        split = datasets.span_split(captures)
        real, simulated = split.train, walks.survey(Room(split.site, OUTDOOR), 4, 100)
    else:
        real = datasets.basement(captures)
        simulated = walks.record(Room(real.site, INDOOR), real.labels)
    (level, wanted), (own_level, own) = (
        statistics(capture.recording, capture.labels) for capture in (real, simulated)
    )
    assert own_level == pytest.approx(level, abs=4)
    assert own == pytest.approx(wanted, rel=0.4)
