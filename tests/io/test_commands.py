"""`train`, `locate` and `check` on a simulated room."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

from radioshadow.data.frames import Recording
from radioshadow.data.labels import Labels
from radioshadow.io.atomic import replacing
from radioshadow.io.formats.native import write_recording
from radioshadow.io.labels_file import write_labels
from radioshadow.io.model_file import load_model
from radioshadow.io.site_file import write_site
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.radio import Room

SITE = layouts.ring(12, 4.0)
SPOT = layouts.floor_spots(SITE)[1]
ROOM = Room(SITE, channels=3, seed=1)
SURVEY = walks.survey(ROOM, frames=8, empty_frames=40)
VISIT = walks.stand(ROOM, [SPOT], 12, start=500).recording
FILES = ["survey.csv", "--site", "site.toml", "--labels", "labels.csv"]
TRAIN, CHECK = ["train", *FILES, "-o", "room.model"], ["check", *FILES]
LOCATE = ["locate", "room.model", "visit.csv"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_site(SITE, "site.toml")
    write_labels(SURVEY.labels, SITE, "labels.csv")
    write_recording(SURVEY.recording, SITE, "survey.csv")
    write_recording(VISIT, SITE, "visit.csv")


def assert_at_the_spot(output):
    fixes = [json.loads(line) for line in output.splitlines()]
    assert [fix["time"] for fix in fixes] == VISIT.times.tolist()
    (person,) = fixes[-1]["people"]
    assert (person["x"], person["y"]) == pytest.approx(SPOT, abs=0.3)
    assert fixes[-1]["suspect"] == []


def test_train_then_locate(run, caplog):
    assert "12 nodes over 4.0 × 4.0 m, 3 channels" in run(*TRAIN)
    assert_at_the_spot(run(*LOCATE, "--json"))
    table, certificate, summary = run(*LOCATE).strip("\n").split("\n\n")
    heading, *rows = table.splitlines()
    assert "still favours" in certificate
    assert heading.split() == [
        "time",
        "state",
        "position",
        "(m)",
        "tolerates",
        "broadcast",
        "nodes",
    ]
    assert len(rows) == 12 and "occupied" in rows[-1]
    assert summary.startswith("12 frames: ")
    assert not caplog.records


def test_locate_answers_a_live_pipe_and_stops_quietly_when_nobody_listens(run, tmp_path):
    run(*TRAIN)
    command = [sys.executable, "-c", "from radioshadow.cli.app import main; main()"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*command, "locate", "room.model", "-", "--json"], **pipes) as process:
        process.stdin.write((tmp_path / "visit.csv").read_bytes())
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["time"] == VISIT.times[0]
        process.stdout.close()
        process.stdin.close()
        assert process.stderr.read() == b""


def test_several_recordings_train_as_one(run):
    run(*TRAIN)
    whole = load_model("room.model")
    write_recording(SURVEY.recording[:50], SITE, "survey.csv")
    write_recording(SURVEY.recording[50:], SITE, "rest.csv")
    run(*TRAIN, "rest.csv")
    np.testing.assert_array_equal(load_model("room.model").expected(SPOT), whole.expected(SPOT))


def test_recordings_that_share_a_clock_get_a_warning(run, caplog):
    write_recording(SURVEY.recording[:30], SITE, "other.csv")
    run(*TRAIN, "other.csv")
    assert "overlap in time" in caplog.text


def test_a_recording_on_some_of_the_models_channels_is_located(run, caplog):
    run(*TRAIN)
    write_recording(VISIT.on_channels(VISIT.channels[:0:-1]), SITE, "visit.csv")
    assert_at_the_spot(run(*LOCATE, "--json"))
    assert "using those that both have" in caplog.text


def test_a_node_that_the_model_lacks_is_refused_unless_skipped(run, tmp_path):
    run(*TRAIN)
    with (tmp_path / "visit.csv").open("a") as file:
        file.write(f"{VISIT.times[3]},{VISIT.channels[0]},0,router,-40\n")
    with pytest.raises(SystemExit, match=r"visit\.csv, line \d+: unknown node 'router'"):
        run(*LOCATE)
    assert_at_the_spot(run(*LOCATE, "--json", "--skip-unknown"))


def relabel(change):
    spans = [change(span) for span in SURVEY.labels.spans]
    write_labels(Labels(tuple(spans)), SITE, "labels.csv")


def move_labels(move):
    relabel(lambda span: replace(span, position=span.position and move(*span.position)))


def site_in_feet():
    nodes = [{"id": node.id, "x": node.x / 0.3048, "y": node.y / 0.3048} for node in SITE.nodes]
    write_site(SITE.model_copy(update={"units": "ft", "nodes": nodes, "zones": []}), "site.toml")


def positive_rss():
    path = Path("survey.csv")
    path.write_text(path.read_text().replace(",-", ","))


MISTAKES = {
    "recording in ms": (
        lambda: write_recording(
            replace(SURVEY.recording, times=SURVEY.recording.times * 1000), SITE, "survey.csv"
        ),
        "not milliseconds",
    ),
    "labels in ms": (
        lambda: relabel(lambda s: replace(s, start=s.start * 1000, end=s.end * 1000)),
        "labels seem to be in milliseconds",
    ),
    "labels in feet": (
        lambda: move_labels(lambda x, y: (x / 0.3048, y / 0.3048)),
        "feet for metres",
    ),
    "labels in metres": (site_in_feet, "read as m, but the site is in ft"),
    "x and y exchanged": (lambda: move_labels(lambda x, y: (y, x)), "x and y exchanged"),
    "positive rss": (positive_rss, "are positive"),
    "another clock": (
        lambda: relabel(lambda s: replace(s, start=s.start + 1e9, end=s.end + 1e9)),
        "match no frame",
    ),
}


@pytest.mark.parametrize("command", [TRAIN, CHECK], ids=lambda command: command[0])
@pytest.mark.parametrize("mistake", MISTAKES)
def test_mistaken_units_are_refused(command, mistake, run, tmp_path):
    make, cause = MISTAKES[mistake]
    make()
    with pytest.raises(SystemExit, match=rf"\Aerror: .*{cause}.*\Z"):
        run(*command)
    assert not (tmp_path / "room.model").exists()


@pytest.mark.parametrize(
    ("output", "cause"),
    [("survey.csv", "one of the inputs"), ("no/x", "does not exist"), ("pipe", "a device")],
)
def test_train_replaces_only_what_it_should(output, cause, run):
    os.mkfifo("pipe")
    with pytest.raises(SystemExit, match=cause):
        run("train", *FILES, "-o", output)


def test_an_interrupted_write_leaves_the_old_file_and_no_litter(tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "site.toml") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_check_passes_a_sound_recording(run):
    report = run(*CHECK, "--strict")
    assert "2.5 frames a second" in report and report.endswith("No problems found.\n")


def test_check_names_each_fault(run, tmp_path):
    times, rss = SURVEY.recording.times, SURVEY.recording.rss.copy()
    rss[:, :, 1] = rss[:, :, :, 1] = np.nan
    rss[:, :, 3] = np.nan
    rss[30:90, :, 5] = np.nan
    rss[:, :, 7] = np.nanmax(rss[:, :, 7, :], axis=0, initial=-99)
    rss[::2, :, 9] = np.nan
    write_recording(Recording(times, rss, VISIT.channels), SITE, "survey.csv")
    with (tmp_path / "survey.csv").open("a") as file:
        file.write(f"{times[3]},{VISIT.channels[0]},0,router,-40\n")
    report = json.loads(run(*CHECK, "--json"))
    assert [(remark["kind"], *remark["nodes"]) for remark in report["problems"]] == [
        ("unknown", "router"),
        ("silent", "1"),
        ("silent", "3"),
        ("silent", "5"),
        ("stuck", "7"),
    ]
    assert [remark["nodes"] for remark in report["notes"] if remark["kind"] == "lossy"] == [["9"]]
    with pytest.raises(SystemExit, match="1"):
        run(*CHECK, "--strict")


def test_check_does_not_miss_a_node_that_is_switched_off(run):
    nodes = [node.model_copy(update={"enabled": node.id != "4"}) for node in SITE.nodes]
    write_site(site := SITE.model_copy(update={"nodes": nodes}), "site.toml")
    write_recording(walks.empty(Room(site), 40).recording, site, "survey.csv")
    report = json.loads(run(*CHECK[:4], "--json"))
    assert not report["problems"] and "off" in [note["kind"] for note in report["notes"]]


def test_check_says_how_much_floor_is_watched_by_the_nodes_that_work(run):
    assert "% is watched" in run(*CHECK)
    whole = json.loads(run(*CHECK, "--json"))
    rss = SURVEY.recording.rss.copy()
    rss[..., :7, :] = rss[..., :7] = np.nan
    write_recording(replace(SURVEY.recording, rss=rss), SITE, "survey.csv")
    report = json.loads(run(*CHECK[:4], "--json"))
    assert report["watched"] < 0.6 < 0.9 < whole["watched"]
    assert "unwatched" in [note["kind"] for note in report["notes"]]


def test_swapped_nodes_are_named_by_check_and_by_train(run, caplog):
    nodes = [node.model_dump() for node in SITE.nodes]
    nodes[2]["id"], nodes[8]["id"] = "8", "2"
    write_site(SITE.model_copy(update={"nodes": nodes}), "site.toml")
    assert "nodes 8 and 2 seem swapped" in run(*CHECK)
    run(*TRAIN)
    assert "nodes 8 and 2 seem swapped" in caplog.text


def test_the_version_is_printed(run):
    assert run("--version") == f"radioshadow {version('radioshadow')}\n"
