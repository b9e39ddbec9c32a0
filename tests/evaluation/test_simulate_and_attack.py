import json
import re
from pathlib import Path

import numpy as np
import pytest

from radioshadow.cli.commands.attack import ATTACK_HELP
from radioshadow.errors import InputError
from radioshadow.io.labels_file import read_labels
from radioshadow.io.recordings import read_recording
from radioshadow.io.site_file import read_site
from radioshadow.simulation.attacks import ATTACKS

ATTACK = "attack test.csv --site site.toml -o out.csv"


def evaluate(run, recording="test.csv", options=""):
    line = f"evaluate room.model {recording} --labels test-labels.csv --json {options}"
    return json.loads(run(line))


@pytest.mark.parametrize(("environment", "channels"), [("outdoor", 1), ("indoor", 8), ("esp32", 1)])
def test_every_environment_reads_back_as_labelled_frames(run, environment, channels):
    run(f"simulate new --environment {environment} --nodes 8 --frames 30 --frames-per-spot 1")
    site = read_site("new/site.toml")
    recording = read_recording("new/test.csv", site)
    labelled, _ = read_labels("new/test-labels.csv", site).at(recording.times)
    assert recording.rss.shape[1:] == (channels, 8, 8)
    assert abs(len(recording) - 30) <= 1 and labelled.sum() >= 29


def test_the_seed_decides_the_files(run):
    for folder, seed in ("a", 1), ("b", 1), ("c", 2):
        run(f"simulate {folder} --nodes 4 --side 2 --frames 9 --people 2 --drift --seed {seed}")
    a, b, c = (Path(folder, "test.csv").read_bytes() for folder in "abc")
    assert a == b != c and Path("a/test-labels-2.csv").exists()


def test_simulate_replaces_files_only_when_forced(run):
    before = Path("train.csv").read_bytes()
    with pytest.raises(InputError, match="--force"):
        run("simulate . --nodes 4 --side 2")
    assert Path("train.csv").read_bytes() == before
    run("simulate . --nodes 4 --side 2 --force")
    assert len(read_site("site.toml").nodes) == 4


def test_a_survey_too_large_to_train_on_is_refused_before_any_file(run):
    with pytest.raises(InputError, match="--frames-per-spot"):
        run("simulate huge --side 100 --nodes 128")
    assert not Path("huge").exists()


def test_evaluate_scores_a_model_as_text_and_as_json(run):
    scores = evaluate(run, options="--no-track")
    assert (scores["frames"], scores["occupied_frames"]) == (60, 48)
    assert scores["accuracy"] > 0.95 and scores["mean_error_m"] < 0.2 and scores["presence"] > 0.95
    table = run("evaluate room.model train.csv test.csv --labels test-labels.csv --no-track")
    assert f"{scores['accuracy']:.1%}" in table and f"{scores['rmse_m']:.2f} m" in table


def test_evaluate_refuses_labels_of_another_time(run):
    with pytest.raises(InputError, match="match no frame"):
        run("evaluate room.model test.csv --labels train-labels.csv")


def test_the_help_names_every_attack():
    assert set(ATTACKS) - set(re.findall(r"[\w-]+", ATTACK_HELP)) == {"clean"}


def test_the_liars_that_attack_reports_are_the_ones_that_evaluate_finds(run):
    run(f"{ATTACK} -a Random-Links:2 -a dead@5 --same-nodes --liars liars.jsonl")
    lines = [json.loads(line) for line in Path("liars.jsonl").read_text().splitlines()]
    taken = set(lines[0]["liars"])
    assert len(lines) == 60 and len(taken) == 3 and set(lines[-1]["liars"]) == taken
    accused = evaluate(run, "out.csv")["accused"]
    assert {node for node, share in accused.items() if share > 0.5} == taken - {"5"}
    assert evaluate(run, "out.csv", "--no-guard")["accused"] == {}


@pytest.mark.parametrize("source", ["--labels test-labels.csv", "--elsewhere train.csv"])
def test_an_attacked_copy_differs_only_in_the_taken_reports(run, source):
    run(f"{ATTACK} -a replay-reports@2,7 {source}")
    site = read_site("site.toml")
    before, after = (read_recording(name, site).rss for name in ("test.csv", "out.csv"))
    changed = ~np.isclose(before, after, equal_nan=True)
    assert np.flatnonzero(changed.any(axis=(0, 1, 3))).tolist() == [2, 7]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-a melt:2", "no attack 'melt'"),
        ("-a gain", "NAME:K"),
        ("-a gain:nan", "k = nan"),
        ("-a gain:inf", "k = inf"),
        ("-a gain:1.5", "k = 1.5"),
        ("-a gain@99", "no node '99'"),
        ("-a gain:9 -a dead:9", "18 nodes of a mesh that has 16"),
        ("-a cloak:2", "empty area"),
        ("-a delay:2", "too short for --delay 95"),
        ("-a dead:2 --liars out.csv", "both"),
        ("-a dead:2 --liars test.csv", "one of the inputs"),
    ],
)
def test_a_bad_attack_names_the_cause_and_writes_nothing(run, options, cause):
    with pytest.raises(InputError, match=cause):
        run(f"{ATTACK} {options}")
    assert not Path("out.csv").exists()


def test_a_flat_is_simulated_with_what_else_moves_in_it(run, tmp_path):
    nuisances = "--with cat --with fan --with vacuum --with passer-by"
    run(f"simulate {tmp_path}/flat --flat --frames-per-spot 0 --frames 40 --crawling {nuisances}")
    site = read_site(tmp_path / "flat" / "site.toml")
    assert site.pets and site.walls and [zone.ignore for zone in site.zones].count(True) == 1
    recording = read_recording(tmp_path / "flat" / "test.csv", site)
    assert recording.rss.shape[1:] == (1, 16, 16)
    assert recording.period == pytest.approx(0.25, rel=0.05)
