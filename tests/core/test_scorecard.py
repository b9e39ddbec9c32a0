import pytest

from radioshadow.evaluation.scorecard import SECTIONS


@pytest.mark.parametrize(
    "section", ["attacks", "limits", "tracked", "unsurveyed", "xandem", "drift"]
)
def test_every_target_is_met_on_the_real_captures(section, real):
    figures = list(SECTIONS[section].measure(real))
    assert figures
    assert [figure for figure in figures if not figure.met] == []
