"""The physical prior, a survey's correction to it, and the floor that it watches."""

from dataclasses import replace

import numpy as np
import pytest
from core_samples import FAR_CORNER, MIDDLE, WITH_ALCOVE, Home, square

from radioshadow.model import coverage
from radioshadow.model.fingerprints import Correction, Fingerprints
from radioshadow.model.parameters import Parameters


def test_a_body_shadows_the_link_that_it_stands_on_and_less_through_a_wall():
    def effect(place, **fields):
        links = coverage.planned_links(square(**fields))
        across = 0, 0, links.pairs.index[2, 10], links.nearest_cell(place)  # along y = 2.5
        return links.mean[across], links.variance[across]

    on, off = effect((2.5, 2.5)), effect((2.5, 3.5))
    assert on[0] < -3 and abs(off[0]) < 0.1 and on[1] > off[1] > 0
    assert effect((2.5, 3.5), walls=[{"from": (0, 3), "to": (5, 3)}])[1] < off[1] / 2


def test_what_a_survey_taught_fades_with_distance():
    parameters, nothing = Parameters(), np.zeros((1, 1, 2, 2))
    prints = Fingerprints(np.zeros((1, 2)), np.array([30.0]), nothing, nothing, nothing)
    steps = np.array([0, 1, 2, 10])
    correction = Correction(prints, np.outer(steps * parameters.survey_reach, (1, 0)), parameters)
    assert correction.mean(np.full((1, 1, 1), -6.0)).ravel() == pytest.approx(
        -6 * np.exp(-steps), abs=0.3
    )
    assert correction.certainty[0] > 0.95 and correction.certainty[-1] < 0.01


def test_a_surveyed_spot_expects_what_was_seen_there():
    home = Home(surveyed=True)
    spot = tuple(home.model.spots[5])
    seen = np.ma.masked_invalid(home.staying(spot, 20).rss).mean(axis=0)
    surveyed, free = (np.abs(it.expected(spot) - seen).mean() for it in (home.model, Home().model))
    assert surveyed < 0.6 * free


def test_floor_is_watched_where_links_cross_it():
    model = Home(square(**WITH_ALCOVE)).model
    middle, alcove, outside = model.grid.cells_of(np.array([MIDDLE, FAR_CORNER, (-0.6, 2.5)]))
    for _, on_floor, watched in (
        (model.grid, model.on_floor, model.watched),
        coverage.watched_floor(model.site),
    ):
        assert watched.flat[[middle, alcove, outside]].tolist() == [True, False, False]
        assert on_floor.flat[[middle, alcove, outside]].tolist() == [True, True, False]
    assert 0.4 < model.watched_share < 0.7
    stricter = replace(model, parameters=Parameters(ruled_out=20))
    assert stricter.watched_share < model.watched_share


def test_more_nodes_watch_more_floor():
    few, more, many = (coverage.watched_floor(square(n))[2].mean() for n in (4, 6, 16))
    assert few < more < many
