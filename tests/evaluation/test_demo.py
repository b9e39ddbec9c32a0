import re
from pathlib import Path

import pytest
from PIL import Image

from radioshadow.errors import InputError


def test_the_defended_pipeline_holds_where_the_cnn_fails_and_names_the_liars(run):
    printed = run("demo --seed 5")

    def row(condition):
        line = next(line for line in printed.splitlines() if line.startswith(condition))
        undefended, _, defended = map(float, re.findall(r"([\d.]+)%", line))
        return undefended, defended

    assert min(row("no attack")) > 95
    for condition in "8 nodes send junk", "8 nodes lie":
        undefended, defended = row(condition)
        assert undefended < 60 and defended > 90
    taken = re.search(r"Nodes (.*) were dead", printed)[1]
    assert set(re.findall(r"  node +(\d+)", printed)) == set(re.findall(r"\d+", taken))
    with Image.open("radioshadow-demo.png") as picture:
        assert picture.width > 1000


def test_a_picture_that_could_not_be_saved_is_refused(run):
    for name, cause in ("demo.gif", "must end in"), ("nowhere/demo.png", "does not exist"):
        with pytest.raises(InputError, match=cause):
            run(f"demo -o {name}")
        assert not Path(name).exists()
