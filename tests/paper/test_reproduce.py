import json
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.image import imread

from radioshadow.evaluation.comparison.dataset import Dataset
from radioshadow.evaluation.paper import plan
from radioshadow.evaluation.paper.claims import judge_claims
from radioshadow.evaluation.paper.experiments import Results
from radioshadow.simulation.attacks import CASES


def reproduce(*arguments):
    command = [sys.executable, "-c", "from radioshadow.cli.app import main; main()", "reproduce"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True)


@pytest.fixture(scope="module")
def span(captures):
    return Dataset.public("span", captures)


def test_a_quick_run_writes_a_report_that_agrees_with_its_numbers(captures, tmp_path):
    folder = tmp_path / "new" / "out"
    run = reproduce("--quick", "--jobs", "1", "-o", folder)
    assert run.returncode == 0, run.stderr
    assert "Do the claims reproduce?" in run.stdout

    report = (folder / "report.md").read_text(encoding="utf-8")
    assert "no verdict on the paper" in report
    assert "| **mean** |" in report
    for figure in ("paper-noise.png", "paper-attacks.png", "paper-convergence.png"):
        assert f"]({figure})" in report
        assert imread(folder / figure).std() > 0.05

    dense, sparse = json.loads((folder / "results.json").read_text())["meshes"]
    assert (dense["nodes"], sparse["nodes"]) == (28, 7)
    for claim in dense["claims"]:
        verdict = "yes" if claim["reproduced"] else "**no**"
        row = f"| {claim['subject']} | {claim['claimed']} | {claim['measured']:.1f}% {verdict}"
        assert row in report

    found = {(a["method"], a["attack"], a["k"]): np.mean(a["trials"]) for a in dense["accuracy"]}
    for name in ("cnn (paper)", "be-cnn (paper)", "svm", "knn"):
        assert found[name, "clean", 0] >= 90
        assert found[f"{name} + guard", "random-links", 8] >= found[name, "random-links", 8] + 10
    assert all(("consensus", case.attack, case.k) in found for case in CASES)
    assert found["rti", "clean", 0] >= 70
    assert found["cnn", "random-links", 8] >= found["cnn (paper)", "random-links", 8] + 30
    noisy = [a for a in dense["accuracy"] if len(a["trials"]) == plan.QUICK.trials]
    assert {a["method"] for a in noisy} == set(plan.REPORTED)

    named = {(a["method"], a["attack"], a["k"]): a["trials"][0] for a in dense["liars_named"]}
    assert named["cnn", "random-links", 7] >= 80
    assert f"| random-links 7 | yes | {named['cnn', 'random-links', 7]:.1f} / " in report

    # The curve passes through the two networks that the tables score.
    curves = sparse["convergence"]
    clean = dict(zip(curves["epochs"], curves["accuracy"]["no noise"], strict=True))
    ends = {a["method"]: a["trials"][0] for a in sparse["accuracy"] if a["attack"] == "clean"}
    assert (clean[100], clean[200]) == pytest.approx((ends["be-cnn (paper)"], ends["cnn (paper)"]))


def test_a_file_in_the_way_is_refused_at_once(tmp_path):
    (tmp_path / "out").write_text("mine")
    run = reproduce("-o", tmp_path / "out")
    assert run.returncode == 1
    assert run.stderr == f"error: {tmp_path / 'out'} is a file; name a folder for the report\n"
    assert (tmp_path / "out").read_text() == "mine"


def test_the_sparse_mesh_is_every_fourth_node_and_no_frame_both_trains_and_tests(span):
    mesh = plan.Mesh.of(span, 12, 1)
    assert mesh.data.site.ids == ("0", "4", "8", "12", "16", "20", "24")
    np.testing.assert_array_equal(mesh.data.test.rss[:, 0, 1, 3], span.test.rss[:, 0, 4, 12])
    assert not set(mesh.data.train.times) & set(mesh.data.test.times)


def test_snr_is_a_ratio_of_powers_to_the_background_eliminated_signal(span):
    mesh = plan.Mesh.of(span, 3, 1)
    assert mesh.signal_db == pytest.approx(3, abs=0.3)
    assert mesh.raw_db == pytest.approx(61, abs=1)
    assert 10 * np.log10(mesh.signal_db**2 / mesh.noise(5).k ** 2) == pytest.approx(5, abs=0.01)


def test_a_claim_fails_when_the_result_is_lower_or_higher_or_one_trial_slips(span):
    mesh = plan.Mesh.of(span, 12, 1)
    conditions = mesh.curves(plan.FULL)
    measured = {"cnn (paper)": [100, 99], "be-cnn (paper)": [91], "svm": [99], "knn": [40]}
    trials = {name: dict.fromkeys(conditions, measured.get(name, [100])) for name in plan.REPORTED}
    claims = judge_claims(Results(mesh, trials, {}, {}, None))
    assert {claim.subject for claim in claims if not claim.reproduced} == {
        "be-cnn (paper), no noise",
        "svm, SNR 5 dB",
        "knn, SNR 5 dB",
        "cnn (paper), worst of 2 trials",
    }
