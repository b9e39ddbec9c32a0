"""The `survey` command, with a simulated person who does as it says."""

import re

import numpy as np
import pytest
import shapely
from dashboard.rig import SITE, Mesh
from typer.testing import CliRunner

from radioshadow.cli.app import app
from radioshadow.data.labels import Labels, Span
from radioshadow.errors import InputError
from radioshadow.io.labels_file import read_labels
from radioshadow.io.model_file import load_model
from radioshadow.io.site_file import write_site
from radioshadow.service.ingest import sources
from radioshadow.service.setup import guide, held_out
from radioshadow.simulation import layouts


@pytest.fixture
def survey(tmp_path, monkeypatch):
    """Runs the command. Each answer is what to type and where the person then stands."""
    mesh = Mesh()
    write_site(SITE, tmp_path / "site.toml")
    monkeypatch.setattr(sources, "open_source", lambda _: mesh)
    monkeypatch.chdir(tmp_path)

    def run(answers, *options):
        def answer(prompt):
            typed, place = answers.pop(0)
            if typed is KeyboardInterrupt:
                raise typed
            mesh.people = [place] if place else []
            return typed

        monkeypatch.setattr("builtins.input", answer)
        words = "survey --source sim:// --site site.toml -o out --lead-in 1 --seconds 3"
        return CliRunner().invoke(app, [*words.split(), "--empty-seconds", "8", *options])

    return run


def test_a_survey_writes_what_train_reads_and_reports_a_held_out_error(survey, tmp_path):
    spots = [(1, 1), (2.2, 1.4), (3, 2), (2, 2)]
    result = survey(
        [
            ("s", None),
            ("", None),
            ("", spots[0]),
            ("50 50", None),
            ("2.2, 1.4", spots[1]),
            ("s", None),
            ("", spots[2]),
            ("", spots[3]),
            ("f", None),
        ]
    )
    assert result.exit_code == 0, result.exception
    for said in ("none of those", "not on the floor", "Stand at (3.00, 2.00) m"):
        assert said in result.output
    assert 0 < float(re.search(r"median error ([\d.]+) m", result.output)[1]) < 0.5
    labels = read_labels(tmp_path / "out/labels.csv", SITE)
    assert [span.position for span in labels.spans] == [None, *spots]
    assert len(load_model(tmp_path / "out/trained.model").spots) == 4
    assert "not empty" in str(survey([]).exception)


def test_ctrl_c_keeps_what_was_recorded_and_says_how_to_train_on_it(survey, tmp_path):
    result = survey([("", None), (KeyboardInterrupt, None)])
    assert isinstance(result.exception, InputError)
    assert "radioshadow train out/recording.csv --site out/site.toml" in result.output
    assert len(read_labels(tmp_path / "out/labels.csv", SITE).spans) == 1


def test_walks_are_planned_only_for_a_mesh_quick_enough_to_follow_them():
    spots = guide.plan_spots(SITE)
    quick, slow = (guide.plan_visits(SITE, spots, period, True, 8) for period in (0.4, 5))
    assert [task.kind for task in quick] == ["stand"] * 9 + ["walk"] * 2
    assert [(task.kind, task.seconds) for task in slow] == [("stand", 25)] * 9


@pytest.mark.parametrize("seed", range(5))
def test_spots_and_walks_keep_to_the_floor_and_clear_of_walls(seed):
    site = layouts.flat(seed=seed)
    floor, tasks = site.floor, guide.plan_visits(site, guide.plan_spots(site), 0.4, True, 8)
    assert [task.kind for task in tasks[-3:]] == ["stand", "walk", "walk"]
    for task in tasks:
        way = np.linspace(task.position, task.destination or task.position, 100)
        assert floor.contains(way, -0.1).all()
        assert (
            shapely.distance(shapely.multilinestrings(floor.walls), shapely.points(way)).min() > 0.1
        )
    for spot, cause in (site.walls[0].end, "in a wall"), ((9, 8), "not on the floor"):
        with pytest.raises(InputError, match=cause):
            guide.on_the_floor(spot, site)


def test_no_frame_is_both_taught_and_held_out_and_every_stop_is_held_out_once():
    labels = Labels((Span(0, 8), *(Span(10 * n, 10 * n + 8, (n, 1)) for n in range(1, 8))))
    times = np.arange(0, 80, 0.5)
    held_out_count = np.zeros(len(times))
    for trial in range(held_out.ONE_IN):
        taught, held = (part.at(times)[0] for part in held_out.split(labels, trial))
        assert not (taught & held).any()
        held_out_count += held
    assert np.array_equal(held_out_count, labels.at(times)[0] & (times > 6))
