import re
import sys

import pytest
from typer.testing import CliRunner

from radioshadow.cli.app import app


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_it_times_both_interfaces_on_both_lengths():
    line = "benchmark --nodes 8 --frames 100 --task train --task locate"
    _, _, *rows = CliRunner().invoke(app, line, catch_exceptions=False).stdout.splitlines()
    assert [row.split()[0] for row in rows] == ["train", "locate"] * 2
    assert [row.split()[4] for row in rows[1::2]] == ["100", "1000"]
    assert all(re.search(r"\d\.\d+ m?s.* \d+\.\d+ s +\d+ MB", row) for row in rows)
