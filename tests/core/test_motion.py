import numpy as np
import pytest
from core_samples import DOOR, WITH_DOOR, square

from radioshadow.inference.motion import Motion
from radioshadow.model import coverage


def motion_in(**fields):
    links = coverage.planned_links(square(**fields))
    return links, Motion(links, coverage.watched(links))


def at(links, place):
    return np.eye(len(links.places))[links.nearest_cell(place)]


def wall(length):
    return [{"from": (2.47, -0.5), "to": (2.47, length)}]


@pytest.mark.parametrize("seconds", [0.05, 1, 10])
@pytest.mark.parametrize("jumps", [False, True])
def test_probability_is_kept(seconds, jumps):
    links, motion = motion_in(walls=wall(3), outline=[(0, 0), (5, 0), (5, 5), (0, 5)], **WITH_DOOR)
    belief = np.random.default_rng(0).dirichlet(np.full(len(links.places), 0.02))
    moved = motion.spread(belief, seconds, jumps)
    assert moved.sum() == pytest.approx(1) and moved.min() >= 0


def test_a_second_spreads_belief_by_the_pace():
    links, motion = motion_in()
    start = at(links, (2.5, 2.5))
    moved = motion.spread(start, 1, jumps=False)
    spread = np.sqrt(moved @ (links.places - start @ links.places) ** 2)
    assert spread == pytest.approx(links.parameters.pace, rel=0.1)


@pytest.mark.parametrize(("length", "crosses"), [(5.5, False), (3.5, True)], ids=["shut", "door"])
def test_a_wall_stops_belief_and_a_doorway_lets_it_through(length, crosses):
    links, motion = motion_in(walls=wall(length))
    belief = at(links, (2.2, 2.5))
    for _ in range(20):
        belief = motion.spread(belief, 1, jumps=False)
    beyond = belief[links.places[:, 0] > 2.47].sum()
    assert beyond > 0.03 if crosses else beyond == 0


def test_the_ways_out_are_the_marked_exits_or_else_the_edge():
    links, marked = motion_in(**WITH_DOOR)
    near = links.distances_from(DOOR) < links.parameters.exit_reach
    assert np.array_equal(marked.ways_out, near) and (marked.staying[~near] == 1).all()
    unmarked = motion_in()[1]
    assert unmarked.ways_out[links.nearest_cell((4.8, 2.5))]
    assert not unmarked.ways_out[links.nearest_cell((2.5, 2.5))]
