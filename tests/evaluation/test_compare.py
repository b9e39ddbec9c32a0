import csv
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.neighbors import NearestCentroid

import radioshadow as rs
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.radio import Room

COMPARE = "compare train.csv --site site.toml --labels train-labels.csv"
MUFFLE = rs.Attack("muffle", "reports", lambda attacker, frame, where: frame.rss - 15)


@pytest.fixture(scope="module")
def arrays():
    site, recording, labels = walks.survey(Room(layouts.ring(12, 3.7), seed=2), 10, 20)
    return site.positions, recording.rss[:, 0], labels.at(recording.times)[1]


@pytest.fixture(scope="module")
def data(arrays):
    return rs.Dataset.from_arrays(*arrays)


@pytest.fixture(scope="module")
def compared(data):
    methods = {"=near|est_1": NearestCentroid(), "ours": "consensus"}
    return rs.compare(methods, data, ["random-links:2,4", (MUFFLE, 3), "dead@1,2"], draws=2)


def test_the_later_frames_of_each_place_test_and_none_of_them_trains(data):
    trained = data.train_labels.at(data.train.times)[0]
    assert (trained != data.scored).all()
    assert data.scored.tolist() == [False] * 14 + [True] * 6 + ([False] * 7 + [True] * 3) * 9


def test_a_classifier_alone_scores_what_scikit_learn_says(arrays):
    nodes, rss, positions = arrays
    noisy = (rss + np.random.default_rng(0).normal(0, 10, rss.shape)).clip(-120, -1)
    data = rs.Dataset.from_arrays(nodes, noisy, positions)
    result = rs.compare([NearestCentroid()], data, seeds=1, guard=False)
    model, classes = result.models["NearestCentroid", 0], np.char.add(*positions.astype(str).T)
    table = np.nan_to_num(noisy - model.background.mean)[:, ~np.eye(12, dtype=bool)]
    test = data.scored & np.isfinite(positions[:, 0])
    own = NearestCentroid().fit(table[~data.scored], classes[~data.scored])
    expected = own.score(table[test], classes[test])
    assert 0.2 < expected < 1
    assert result.summary()["clean", 0] == {"NearestCentroid": (pytest.approx(expected), None, 1)}


def test_all_methods_meet_the_same_attackers_and_the_guard_helps(compared):
    alone, guarded, ours = (compared.select(name, "random-links", 2) for name in compared.methods)
    assert len(alone) == 6 and len({run.liars.tobytes() for run in alone}) == 6
    assert all((a.liars == b.liars).all() for a, b in zip(alone, ours, strict=True))
    assert compared.models[alone[0].method, 1] is compared.models[guarded[0].method, 1]
    without, behind, _ = compared.summary()["random-links", 2].values()
    assert behind.mean > without.mean + 0.1
    assert (compared.select("ours", "dead@1,2")[0].liars == np.isin(range(12), [1, 2])).all()


def test_the_interval_is_students_over_the_seeds(compared):
    name = compared.methods[0]
    runs = compared.select(name, "random-links", 4)
    by_seed = np.reshape([run.measures["accuracy"] for run in runs], (3, 2)).mean(axis=1)
    mean, margin, _ = compared.summary()["random-links", 4][name]
    expected = stats.t.interval(0.95, 2, by_seed.mean(), stats.sem(by_seed))
    assert margin > 0 and (mean - margin, mean + margin) == pytest.approx(expected)


def test_every_table_holds_the_same_number_and_keeps_names_as_text(compared, tmp_path):
    for name in "t.csv", "t.md", "t.tex", "f.pdf":
        compared.save(tmp_path / name)
    mean, margin, _ = compared.summary()["muffle", 3]["=near|est_1"]
    rows = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    row = next(row for row in rows if row["attack"] == "muffle")
    assert (row["method"], float(row["mean"])) == ("'=near|est_1", mean)
    markdown, latex = ((tmp_path / name).read_text() for name in ("t.md", "t.tex"))
    assert f"{100 * mean:.1f} ± {100 * margin:.1f}" in markdown and r"=near\|est\_1" in markdown
    assert rf"{100 * mean:.1f} $\pm$" in latex and r"est\_1" in latex and latex.isascii()
    assert (tmp_path / "f.pdf").read_bytes().startswith(b"%PDF")


def test_tracked_runs_keep_their_nodes_and_name_them(data):
    result = rs.compare(["consensus"], data, ["random-reports:2"], seeds=1, track=True)
    (run,) = result.select("consensus", "random-reports")
    assert (run.liars == run.liars[0]).all() and run.measures["liars_named"] > 0.9


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A package with attacks of its own, laid out as pip installs one."""
    info = tmp_path / "lab" / "lab-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: lab\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[radioshadow.attacks]\nMuffle = lab_attacks:MUFFLE\nbare = lab_attacks:rs\n"
        "broken = lab_attacks:MISSING\n"
    )
    (info.parent / "lab_attacks.py").write_text(
        "import radioshadow as rs\n"
        "MUFFLE = rs.Attack('muffle', 'reports', lambda attacker, frame, where: frame.rss - 15)\n"
    )
    monkeypatch.syspath_prepend(info.parent)
    yield
    sys.modules.pop("lab_attacks", None)


def test_the_commands_take_an_installed_attack(run, lab):
    printed = run(f"{COMPARE} -m knn -m Consensus -a Muffle:2,9 --seeds 2 --measure rmse_m")
    assert "RMSE (m)" in printed and "knn + guard" in printed and printed.count("Muffle") == 2
    assert len(list(Path("comparison").iterdir())) == 4

    run("attack test.csv --site site.toml -a Muffle@3 -o out.csv")
    site = rs.read_site("site.toml")
    before, after = (rs.read_recording(name, site).rss for name in ("test.csv", "out.csv"))
    assert np.nanmean(after - before, axis=(0, 1, 3)).tolist() == [0] * 3 + [-15] + [0] * 12
    for name, cause in ("bare", "no radioshadow.Attack"), ("broken", "lab_attacks:MISSING"):
        with pytest.raises(rs.InputError, match=cause):
            run(f"{COMPARE} -m knn -a {name}:1")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--test-labels train-labels.csv", "also a training frame"),
        ("--test test.csv", "needs --test-labels"),
        ("-a dead:17", "mesh that has 16"),
        ("-a melt:1", "no attack 'melt'"),
        ("--measure speed", "no measure 'speed'"),
        ("-m knn", "two methods are called"),
        ("-o site.toml", "is a file"),
    ],
)
def test_a_bad_comparison_names_the_cause(run, options, cause):
    with pytest.raises(rs.InputError, match=cause):
        run(f"{COMPARE} -m knn {options}")


def test_codes_for_no_reading_give_the_same_data_as_nan(arrays, data):
    nodes, rss, positions = arrays
    for code in 0, -128:
        coded = rs.Dataset.from_arrays(nodes, np.nan_to_num(rss, nan=code).astype(int), positions)
        np.testing.assert_array_equal(coded.test.rss, data.test.rss)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda n, r, p: (n.T, r, p), r"nodes must be \[node, 2\]"),
        (lambda n, r, p: (100 * n, r, p), "nodes, in metres"),
        (lambda n, r, p: (n, r.T, p), r"must be \(frames, 12, 12\)"),
        (lambda n, r, p: (n, -r, p), "must be dBm"),
        (lambda n, r, p: (n, r, p[1:]), "positions must be"),
        (lambda n, r, p: (n, r, p, np.zeros(len(r))), "each later"),
        (lambda n, r, p: (n, r, p, None, [3, 4]), "true or false"),
    ],
)
def test_arrays_of_another_form_name_the_cause(arrays, change, cause):
    with pytest.raises(rs.InputError, match=cause):
        rs.Dataset.from_arrays(*change(*arrays))


def test_a_walk_is_not_split_and_an_attack_must_forge_a_frame(data):
    with pytest.raises(rs.InputError, match="of a walk"):
        rs.Dataset.split(*walks.walk(Room(layouts.ring(8)), seconds=30))
    with pytest.raises(rs.InputError, match=r"shape \(12, 12\)"):
        rs.compare(["knn"], data, [(rs.Attack("a", "links", lambda a, f, w: f.rss[0]), 1)])
