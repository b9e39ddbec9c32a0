import json
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import radioshadow
from radioshadow.data.fix import Fix, Person
from radioshadow.data.frames import Frame
from radioshadow.data.labels import Labels, Span
from radioshadow.errors import InputError
from radioshadow.evaluation.audit import findings, report, sweep, trials
from radioshadow.evaluation.audit.sample import draw_sample
from radioshadow.evaluation.audit.walks import ATTACKERS, Walk, WalkCollector, attack_walk
from radioshadow.evaluation.metrics import compare
from radioshadow.io.labels_file import read_labels
from radioshadow.io.recordings import read_recording
from radioshadow.progress import silent
from radioshadow.simulation.attacks import ATTACKS, Attack, Attacker, Knowledge, attack_recording

AUDIT = "audit room.model test.csv --labels test-labels.csv"
HERE = (1.0, 1.0)


@pytest.fixture(scope="module")
def inputs(model, room_folder):
    recording = read_recording(room_folder / "test.csv", model.site)
    return model, recording, read_labels(room_folder / "test-labels.csv", model.site)


@pytest.fixture(scope="module")
def audited(inputs):
    return sweep.audit(*inputs, frames=6, jobs=1)


def test_every_attack_is_swept_and_enough_liars_win(audited):
    assert set(audited.attacks) == {n for n, a in ATTACKS.items() if not a.lasting} - {"clean"} | {
        "search",
        "search-broadcast",
    }
    assert audited.clean.accuracy > 0.95
    replay = audited.attacks["replay-links"]
    assert [point.k for point in replay] == [1, 2, 3, 4, 6, 8, 12]
    assert replay[0].accuracy > 0.8 and replay[-1].wrong > 0.8
    assert audited.worst_of_all.withstands < 6
    assert len(audited.floor) == 9 and min(c.median_tolerates for c in audited.floor) >= 1
    assert len({node.node for node in audited.reliance}) == 16
    assert audited.reliance[0].tolerance_lost > 0


def test_the_command_on_two_processes_finds_the_same(run, audited):
    printed = run(f"{AUDIT} --frames 6 --jobs 2")
    assert json.loads(Path("audit.json").read_text()) == audited.to_dict()
    assert "worst case" in printed and "a person is invented" in printed
    assert "<h1>Audit of simulated</h1>" in Path("audit.html").read_text()


def test_an_unguarded_network_meets_the_gradient_attacker_even_with_one_spot_labelled(run):
    train = "train train.csv --site site.toml --labels train-labels.csv"
    run(f"{train} --method be-cnn --preset quick -o room.model")
    header, _, one_spot, *_ = Path("test-labels.csv").read_text().splitlines()
    Path("test-labels.csv").write_text(f"{header}\n{one_spot}\n")
    run(f"{AUDIT} --frames 2 --jobs 1 --no-guard")
    found = json.loads(Path("audit.json").read_text())
    assert found["attacks"]["gradient"][-1]["wrong"] == 1
    assert found["worst_of_all"]["withstands_phantoms"] is None and not found["guard"]
    assert "phantoms were not tested" in Path("audit.html").read_text()


def trial(model, attack, k, answers, reach="links", **claims):
    """Three frames of a person and one of nobody, each answered with a place, or a state."""
    fixes = [
        Fix(0, answer, **claims)
        if isinstance(answer, str)
        else Fix(0, "occupied", (Person(*answer, None, 0.1),), **claims)
        for answer in answers
    ]
    outcomes = compare(fixes, np.array([HERE] * 3 + [(np.nan, np.nan)]), model.site)
    liars = np.tile(np.arange(16) < k, (4, 1))
    return trials.Trial(attack, k, np.arange(4), 10.0 + np.arange(4), outcomes, liars, reach)


def test_a_frame_is_robust_only_if_it_survives_every_attack_so_far(model):
    clean = trial(model, "clean", 0, [HERE, HERE, HERE, "empty"], "nothing")
    attacks = [
        trial(model, "dead", 1, ["unknown", HERE, HERE, "empty"]),
        trial(model, "gain", 1, [HERE, HERE, HERE, "empty"]),
        trial(model, "dead", 2, [HERE, HERE, HERE, "empty"]),
        trial(model, "gain", 2, [HERE, (3, 1), HERE, "empty"], tolerates=2),
        trial(model, "search", 1, [HERE, HERE, "empty", HERE], tolerates_broadcast=9),
        trial(model, "noise", 2, ["empty"] * 4, "nothing", tolerates=9),
        trial(
            model, "power", 2, [HERE, "empty", HERE, "empty"], "broadcast", tolerates_broadcast=3
        ),
    ]
    found = findings.summarise(trials.Target(model, True), [clean, *attacks], [clean] * 16, None, 0)
    fixed, every = found.worst_of_fixed, found.worst_of_all
    assert [(3 * p.accuracy, 3 * p.wrong) for p in fixed.curve] == [(2, 0), (1, 1)]
    assert [(3 * p.accuracy, 3 * p.wrong) for p in every.curve] == [(1, 1), (0, 2)]
    assert (fixed.withstands, fixed.withstands_phantoms) == (1, 2)
    assert (every.withstands, every.withstands_phantoms) == (0, 0)
    assert found.breaches == [
        findings.Breach("gain", 2, 11.0, ["0", "1"], 2, 2.0),
        findings.Breach("power", 2, 11.0, ["0", "1"], 3, None),
    ]
    assert [(3 * p.accuracy, 3 * p.wrong) for p in found.worst_of_broadcast.curve] == [(2, 1)]


def test_a_whole_walk_is_attacked_with_the_same_nodes_under_each_attacker(audited):
    walks = audited.walks
    assert walks.frames == 36 and walks.clean.wrong < 0.2
    assert {(p.attacker, p.k) for p in walks.points} == set(product(ATTACKERS, (2, 3, 5)))
    fixed = [p for p in walks.points if (p.attacker, p.k) == ("broadcast", 3)]
    assert {"search", "power", "ramp", "intermittent"} < {p.attack for p in fixed}
    assert len({tuple(p.liars) for p in fixed if p.attack != "search-phantom"}) == 1
    assert walks.worst["links"][-1].wrong > max(0.2, walks.worst["broadcast"][-1].wrong)


def test_the_walk_attacker_beats_a_replay_by_nodes_taken_at_random(inputs):
    model, recording, labels = inputs
    walk = Walk.of(trials.Target(model, True), recording, labels)
    knowledge = Knowledge(model.site.positions, recording.rss, walk.truth)
    chosen, *_ = attack_walk(walk, "links", 5, 8, [], knowledge, 0)
    replays = []
    for seed in range(4):
        attacker = Attacker("replay-links", 5, knowledge, persistent=True, seed=seed)
        sent = attack_recording(recording, [attacker], walk.truth)
        replays.append(walk.judge("", "links", np.flatnonzero(attacker.taken), *sent).wrong)
    assert chosen.wrong > max(replays) + 0.1
    with pytest.raises(AssertionError, match="more than the broadcast"):
        walk.judge("", "broadcast", np.flatnonzero(attacker.taken), *sent)


def test_the_walk_starts_a_little_before_the_first_person_that_a_frame_shows():
    frames = [Frame(float(time), np.zeros((1, 3, 3))) for time in range(5000)]
    collector = WalkCollector(Labels((Span(-9, -5, HERE), Span(1000, 4999, HERE))), 100)
    assert list(collector.passing(frames)) == frames
    assert collector.recording(("0",)).times.tolist() == list(range(988, 1088))


def test_ones_own_attack_is_swept_and_run_on_the_walk(inputs):
    vanish = Attack("vanish", "links", lambda attacker, frame, where: frame.rss * np.nan)
    found = radioshadow.audit(*inputs, frames=1, jobs=1, attacks=[vanish])
    assert [point.k for point in found.attacks["vanish"]] == [1, 2, 3, 4, 6, 8, 12]
    assert [p.attacker for p in found.walks.points if p.attack == "vanish"] == ["links"] * 3
    with pytest.raises(InputError, match="built-in"):
        radioshadow.audit(*inputs, attacks=[replace(vanish, name="dead")])


def test_a_long_stream_is_sampled_evenly_and_smaller_samples_nest():
    frames = (Frame(float(time), np.zeros((1, 3, 3))) for time in range(5000))
    labels = Labels((Span(0, 499), Span(1000, 4999, HERE)))
    sample = draw_sample(frames, labels, 400, 0, silent)
    times = sample.recording.times
    assert (times < 500).sum() == 100 and (times >= 1000).sum() == 400 == len(times) - 100
    assert (np.diff(times) > 0).all() and 160 < (times >= 3000).sum() < 240
    assert set(sample.at_most(10).numbers) < set(sample.at_most(40).numbers)


def test_an_attacker_that_overspends_is_caught(inputs):
    model, recording, labels = inputs
    sample = draw_sample(recording, labels, 1, 0, silent)
    one_node = np.tile(np.arange(16) < 1, (2, 1))
    with pytest.raises(AssertionError, match="more than"):
        trials.Target(model, True).judge(sample, "search", 1, sample.recording.rss - 1, one_node)


def test_bad_input_is_refused_before_any_attack(run):
    with pytest.raises(InputError, match=r"end in \.html"):
        run(f"{AUDIT} -o audit.json")
    Path("test-labels.csv").write_text("start,end,x,y\n0,9999,,\n")
    with pytest.raises(InputError, match="place nobody"):
        run(AUDIT)
    run("simulate . --nodes 4 --side 1 --frames 5 --force")
    run("train train.csv --site site.toml --labels train-labels.csv -o room.model")
    with pytest.raises(InputError, match="too small"):
        run(AUDIT)


def test_the_page_stands_alone_fits_a_phone_and_keeps_names_as_text(model, audited, tmp_path):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    name = "<img src=x onerror=alert(1)>"
    breach = findings.Breach("gain", 1, 3.0, [name], 1, None)
    page_path = tmp_path / "audit.html"
    report.write_report(replace(audited, site=name, breaches=[breach]), model.site, page_path)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, requests = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(page_path.as_uri())
        assert page.inner_text("h1") == f"Audit of {name}"
        assert name in page.inner_text("#breaches ~ .card")
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == len(audited.attacks) + 5 and all(widths)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert [url for url in requests if not url.startswith("data:")] == [page_path.as_uri()]
