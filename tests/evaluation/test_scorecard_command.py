import math

import pytest

from radioshadow.errors import InputError
from radioshadow.evaluation.scorecard import SECTIONS
from radioshadow.evaluation.scorecard.figure import Figure, share


def test_a_section_runs_alone(run, captures):
    _, title, *figures = run("scorecard xandem").splitlines()
    assert title == "Xandem log (xandem)" and len(figures) == 3


def test_sections_are_listed_and_an_unknown_one_is_refused(run):
    assert [line.split()[0] for line in run("scorecard --list").splitlines()] == list(SECTIONS)
    with pytest.raises(InputError, match="no section 'attic'"):
        run("scorecard attic")


def test_a_miss_is_marked_and_nothing_measured_meets_no_target():
    assert str(Figure("error", 1.01, " m", "≤", 1)).endswith("1.010 m  ≤ 1 m  MISSED")
    assert "MISSED" not in str(share("found", [True, False], "≥", 50))
    nothing = share("accused", [], "≤", 1)
    assert math.isnan(nothing.value) and not nothing.met
