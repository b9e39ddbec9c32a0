import pytest

from radioshadow.evaluation.scorecard import SECTIONS


@pytest.mark.parametrize("section", SECTIONS)
def test_every_target_is_met_on_the_real_captures(section, real):
    figures = list(SECTIONS[section](real))
    assert figures
    assert [figure for figure in figures if not figure.met] == []
