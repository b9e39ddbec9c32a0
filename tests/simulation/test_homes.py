"""Walls, doorways, exits, and what moves without being a visitor."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from radioshadow.data.site import Wall
from radioshadow.errors import InputError
from radioshadow.simulation import bodies, layouts, movers, walks
from radioshadow.simulation.building import Building
from radioshadow.simulation.environments import HOME
from radioshadow.simulation.radio import Room

FLAT = layouts.flat()


def level(room, frames=30):
    return np.ma.masked_invalid(walks.empty(room, frames).recording.rss).mean(axis=(0, 1))


def disturbance(room, mover):
    """The mean squared change in dB, beyond that of the empty flat."""
    quiet = level(room, 100)
    moved, still = walks.record(room, mover), walks.empty(room, 100)
    loud, noise = (((each.recording.rss[:, 0] - quiet) ** 2) for each in (moved, still))
    return np.nanmean(loud.filled(np.nan)) - np.nanmean(noise.filled(np.nan))


def track(labels):
    times = np.linspace(labels.spans[0].start, labels.spans[-1].end, 2000)
    places = labels.at(times)[1]
    return places[~np.isnan(places[:, 0])]


@given(seed=st.integers(0, 10_000), nodes=st.integers(3, 40))
def test_a_flat_is_70_square_metres_of_three_rooms_with_its_nodes_and_spots_inside(seed, nodes):
    site = layouts.flat(nodes, seed)
    assert site.floor.area == pytest.approx(70, abs=0.1) and len(site.nodes) == nodes
    assert sum(shapely.Polygon(zone.polygon).area for zone in site.zones) == pytest.approx(
        site.floor.area
    )
    spots = layouts.floor_spots(site)
    assert site.floor.contains(site.positions).all() and site.floor.contains(spots, -0.2).all()
    assert {site.zone_at(*spot) for spot in spots} == {"living room", "kitchen", "bedroom"}


@settings(max_examples=15)
@given(seed=st.integers(0, 10_000), seconds=st.floats(2, 200))
def test_visitors_use_the_exit_and_nothing_passes_through_a_wall(seed, seconds):
    room = Room(layouts.flat(6, seed), HOME, seed=seed)
    floor = room.site.floor
    (visitor,) = walks.call_in(room, seconds, 1, standing=False, start=5.0)
    np.testing.assert_allclose(track(visitor)[[0, -1]], floor.exits[[0, 0]], atol=0.1)
    for labels in (visitor, movers.pet(room, seconds).labels, movers.vacuum(room, seconds).labels):
        places = track(labels)
        assert floor.contains(places).all()
        assert not floor.walls_between(places[:-1], places[1:]).any()
    assert not floor.contains(track(movers.passer_by(room, seconds).labels), 0.5).any()


def test_an_itinerary_stays_where_it_is_told_and_a_sealed_room_is_named():
    labels = walks.itinerary(Room(FLAT, HOME), [((8, 2), 0), ((2, 7), 30)])
    assert labels.spans[-1].position == (2, 7)
    assert labels.spans[-1].end - labels.spans[-1].start == pytest.approx(30, abs=0.002)
    sealed = FLAT.model_copy(update={"walls": [Wall(start=(0, 3), end=(10.5, 3))]})
    with pytest.raises(InputError, match=r"no doorway leads from \(8.0, 2.0\) to \(2.0, 7.0\)"):
        walks.itinerary(Room(sealed, HOME), [((8, 2), 0), ((2, 7), 30)])


def test_a_wall_weakens_the_links_that_cross_it():
    thick, none = (level(Room(FLAT, replace(HOME, wall_db=db), 8)) for db in (10, 0))
    crossed = FLAT.floor.walls_between(FLAT.positions[:, None], FLAT.positions)
    assert (thick - none)[crossed == 1].mean() < (thick - none)[crossed == 0].mean() - 4


def test_a_wall_mirrors_a_ray_at_equal_angles_and_a_body_there_is_felt():
    wall = Building(np.array([[(0.0, 0.0), (9.0, 0.0)]]), np.array([0.5]))
    points, lengths, left = wall.bounces(np.array([(1.0, 1.0), (5.0, 2.0), (3.0, -1.0)]))
    np.testing.assert_allclose(points[0, 1, 0], (7 / 3, 0), atol=1e-3)
    assert (lengths[0, 1, 0], left[0, 1, 0], left[0, 2, 0]) == (pytest.approx(5), 1, 0)

    site = layouts.ring(4, 6).model_copy(update={"walls": [Wall(start=(3, 1), end=(3, 5))]})
    bare = replace(HOME, echo=1e-9, floor_echo=0, body_echo=0, noise_db=0, flutter=0)
    for echo, felt in ((0.6, True), (0, False)):
        room = Room(site, replace(bare, wall_echo=echo, lost_packets=0, lost_reports=0), 8)
        assert (room.sample([(2.5, 2.5)]) != room.sample())[:, 0, 1].any() == felt


def test_smaller_and_further_movers_disturb_less():
    room = Room(FLAT, HOME)
    route = walks.stroll(room, 100)
    kinds = bodies.PERSON, bodies.CRAWLING, bodies.DOG, bodies.CAT, bodies.VACUUM
    felt = [disturbance(room, walks.Mover(route, body)) for body in kinds]
    assert felt == sorted(felt, reverse=True) and felt[-1] > 0
    assert 0 < disturbance(room, movers.passer_by(room, 60)) < felt[0] / 5
    assert 0 < disturbance(room, movers.fan((3, 2), 30)) < felt[0]


def test_a_node_that_is_switched_off_neither_hears_nor_is_heard():
    nodes = [node.model_copy(update={"enabled": node.id != "4"}) for node in FLAT.nodes]
    unheard = level(Room(FLAT.model_copy(update={"nodes": nodes}), HOME)).mask
    assert unheard[4].all() and unheard[:, 4].all() and unheard.sum() == 16 + 2 * 15
