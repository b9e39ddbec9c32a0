import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from radioshadow.cli.app import app
from radioshadow.errors import InputError
from radioshadow.evaluation.scorecard.captures import Captures
from radioshadow.evaluation.scorecard.planned import twelve_of_span
from radioshadow.io.site_file import read_site, write_site
from radioshadow.model.coverage import watched_floor
from radioshadow.planning import rehearsal
from radioshadow.planning.forecast import Forecast
from radioshadow.planning.places import Choices
from radioshadow.planning.planner import Goal, plan_fewest, plan_for
from radioshadow.simulation import layouts

FLAT = layouts.flat()
ROOM = 'units = "ft"\noutline = [[0, 0], [16, 0], [16, 13], [0, 13]]\n'
SOCKETS = [(x, y) for x in (0, 5, 11, 16) for y in (0, 13)] + [(0, 6), (16, 6)]
WITH_SOCKETS = ROOM + "".join(f"[[sockets]]\nx = {x}\ny = {y}\n" for x, y in SOCKETS)


@pytest.fixture(autouse=True)
def short_walks(monkeypatch):
    monkeypatch.setattr(rehearsal, "MOST_FRAMES", 1)


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """Plans for a floor file of this text, and returns the report and the site."""
    monkeypatch.chdir(tmp_path)

    def plan(text, options):
        if text is not None:
            Path("floor.toml").write_text(text)
        line = f"plan floor.toml -o site.toml --json {options}".split()
        result = CliRunner().invoke(app, line, catch_exceptions=False)
        return json.loads(result.stdout), read_site("site.toml")

    return plan


def watched_share(site):
    _, on_floor, watched = watched_floor(site)
    return watched.sum() / on_floor.sum()


def places(site):
    return {(node.x, node.y) for node in site.nodes}


def test_planned_boards_stand_by_walls_and_watch_more_than_evenly_spaced_ones():
    found = plan_for(Choices.on_floor(FLAT), 10)
    site = found.site
    assert site.ids == tuple(str(n) for n in range(1, 11))
    assert site.model_dump(exclude={"nodes"}) == FLAT.model_dump(exclude={"nodes"})
    assert site.floor.contains(site.positions, -0.05).all()
    assert np.hypot(*(Choices.on_floor(FLAT).site.positions - FLAT.floor.exits).T).min() > 0.5
    assert found.watched == pytest.approx(watched_share(site))
    assert found.watched > watched_share(layouts.flat(10)) + 0.02


def test_the_fewest_boards_meet_the_goal_and_one_less_does_not(monkeypatch):
    monkeypatch.setattr("radioshadow.planning.search.STARTS", 3)
    choices = Choices.on_floor(FLAT)
    found = plan_fewest(choices, Goal(watched=0.9))
    assert found.watched >= 0.9 > plan_for(choices, len(found.site.nodes) - 1).watched


def test_a_board_is_essential_if_the_floor_is_less_watched_with_it_switched_off():
    found = Forecast(site := layouts.flat(10))
    worst = found.essential[0]
    nodes = [node.model_copy(update={"enabled": node.id != worst}) for node in site.nodes]
    without = watched_share(site.model_copy(update={"nodes": nodes}))
    assert found.watched - without == pytest.approx(found.lost_without[worst], abs=0.01)
    assert not Forecast(layouts.flat(30)).essential


def test_more_boards_find_the_room_more_often_and_tolerate_more_liars():
    few, many = Forecast(layouts.flat(6)), Forecast(layouts.flat(24))
    assert few.right_room < 0.8 < 0.95 < many.right_room
    assert few.liars == 0 < many.liars
    assert (np.isnan(many.right_room_map) == np.isnan(many.watched_map)).all()


def test_sockets_are_chosen_from_and_a_picture_is_drawn(plan, caplog):
    report, site = plan(WITH_SOCKETS, "--boards 8")
    assert report["boards"] == 8 and places(site) < set(SOCKETS) and site.units == "ft"
    assert report["watched"] == pytest.approx(watched_share(site))
    assert Image.open("site.png").width > 1000 and not caplog.records
    with pytest.raises(InputError, match="add --force"):
        plan(WITH_SOCKETS, "--boards 8")


def test_a_sites_nodes_are_chosen_from_or_kept_and_its_floor_stays(plan):
    write_site(ring := layouts.ring(8, 5), "floor.toml")
    _, fewer = plan(None, "--boards 3")
    assert set(fewer.nodes) < set(ring.nodes) and fewer.floor.area == 25
    more = plan_for(Choices.on_floor(ring, keep=True), 10).site
    assert more.nodes[:8] == ring.nodes and more.ids[8:] == ("8", "9")


def test_a_goal_out_of_reach_gives_the_best_there_is_and_an_error(plan):
    with pytest.raises(InputError, match="not met with 10 boards"):
        plan(WITH_SOCKETS, "--liars 9")
    assert places(read_site("site.toml")) == set(SOCKETS)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ('units = "m"', "", "floor.toml: give the floor's corners"),
        (WITH_SOCKETS, "--boards 11", "only 10 places for 11 boards"),
        (WITH_SOCKETS.replace("x = 16", "x = 160"), "", "socket #7 is over 1 m outside"),
        (WITH_SOCKETS.replace("y = 6\n", ""), "", "sockets #9: y is missing"),
        (WITH_SOCKETS.replace("sockets", "socket"), "", "did you mean sockets"),
        (ROOM + "[[sockets]]\nx = 1\ny = 1", "", "needs 3 to 128 places"),
        (ROOM.replace("[16, 0], [16, 13]", "[16, 13], [12, 0]"), "", "outline crosses itself"),
        (ROOM.replace("16", "1600"), "", "spans? 487.7 m"),
        (ROOM, "--keep", "no nodes to keep"),
    ],
    ids=lambda value: value[-25:],
)
def test_mistakes_are_named_and_nothing_is_written(plan, text, options, cause):
    with pytest.raises(InputError, match=cause):
        plan(text, options)
    assert not Path("site.toml").exists()


def test_on_span_the_planned_twelve_beat_random_ones_and_miss_where_unwatched(captures):
    *figures, unwatched, watched = twelve_of_span(Captures(captures), rivals=12)
    assert [figure.value >= 75 for figure in figures if figure.target] == [True, True]
    assert unwatched.value > watched.value + 20
