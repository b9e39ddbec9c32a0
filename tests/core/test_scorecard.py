from dataclasses import replace

import pytest

from radioshadow.evaluation.scorecard import SECTIONS

SHORTFALLS = {
    ("attacks", "noise 10: right cell"): 95,
    ("attacks", "dead 20: right cell"): 91,
    ("attacks", "median `tolerates` on clean frames"): 2,
    ("limits", "outage 14: wrong"): 5,
    ("tracked", "replay-reports 7: liars named after 10 frames"): 92,
    ("tracked", "replay-reports 10: right cell"): 88,
    ("tracked", "few-links 9, all positions in one run: accusing the honest"): 9,
    ("unsurveyed", "survey-free, tracked: mean error"): 0.21,
}
"""The targets that docs/results.md shows as missed, with a bound that keeps them from sliding."""
CHECKED = "attacks limits tracked unsurveyed basement one-channel zones pairs cwi xandem drift"


@pytest.mark.parametrize("section", CHECKED.split())
def test_each_figure_meets_its_target_or_the_bound_of_a_known_shortfall(section, real):
    figures = [
        replace(it, target=SHORTFALLS.get((section, it.name), it.target))
        for it in SECTIONS[section].measure(real)
    ]
    assert figures
    assert [figure for figure in figures if not figure.met] == []
