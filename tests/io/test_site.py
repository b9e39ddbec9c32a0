import gzip
from contextlib import suppress

import io_samples as samples
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radioshadow.errors import InputError
from radioshadow.io.site_file import read_site, write_site

CLEAN = """name = "yard"
units = "ft"
[[nodes]]
id = "0"
x = 0.0
y = 0.0
mac = "a4:cf:12:0b:33:7e"
[[nodes]]
id = "1"
x = 10.5
y = 0.0
[[nodes]]
id = "Shed"
x = 0.0
y = 20.0
[[zones]]
name = "door"
polygon = [[0, 0], [4, 0], [4, 1], [1, 1], [1, 4], [0, 4]]
"""


def read(text):
    with samples.saved(text, "site.toml") as path:
        return read_site(path)


def test_positions_are_metres_inside(caplog):
    site = read(CLEAN)
    assert site.positions[2].tolist() == pytest.approx([0, 6.096])
    assert site.summary == "yard: 3 nodes over 10.5 × 20.0 ft"
    assert not caplog.records


def test_a_node_answers_to_its_id_or_mac_in_any_spelling():
    names = ["0", "A4-CF-12-0B-33-7E", "a4cf120b337e", "1.0", " shed ", "2", "01"]
    assert list(map(read(CLEAN).index_of, names)) == [0, 0, 0, 1, 2, None, None]


def test_an_accent_matches_however_it_is_composed():
    assert read(CLEAN.replace("Shed", "K\u00fcche").encode("cp1252")).index_of("Ku\u0308che") == 2


L_SHAPE = "outline = [[0, 0], [20, 0], [20, 10], [10, 10], [10, 20], [0, 20]]"
HOME = f"""pets = true
{L_SHAPE}
{CLEAN}
[[nodes]]
id = "spare"
x = 5
y = 5
enabled = false
[[zones]]
name = "fan"
polygon = [[2, 0], [3, 0], [3, 1], [2, 1]]
ignore = true
[[walls]]
from = [0, 10]
to = [7, 10]
[[exits]]
x = 20
y = 5
"""


def test_a_home_has_its_floor_in_metres_and_reads_back(caplog, tmp_path):
    site = read(HOME)
    floor, foot = site.floor, 0.3048
    assert floor.area == pytest.approx(300 * foot**2)
    assert floor.contains(foot * np.array([(15, 5), (15, 15)])).tolist() == [True, False]
    doorway_or_wall = foot * np.array([(9, 15), (3, 15)])
    assert floor.walls_between(doorway_or_wall - (0, 3), doorway_or_wall).tolist() == [0, 1]
    assert floor.exits.tolist() == [[20 * foot, 5 * foot]]
    assert site.pets and site.enabled.tolist() == [True, True, True, False]
    assert [zone.ignore for zone in site.zones] == [False, True] and not caplog.records
    write_site(site, tmp_path / "again.toml")
    assert read_site(tmp_path / "again.toml").model_dump() == site.model_dump()


@pytest.mark.parametrize("order", [1, -1])
def test_a_zone_inside_another_is_found_whichever_is_listed_first(order):
    site = read(HOME).model_copy(update={"zones": read(HOME).zones[::order]})
    assert [site.zone_at(2.5, 0.5), site.zone_at(0.5, 3)] == ["fan", "door"]
    assert [zone.name for zone in site.nested["door"]] == ["fan"] and not site.nested["fan"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[20, 0], [20, 10]", "[20, 10], [20, 0]", "the outline crosses itself"),
        ("[20, 0], [20, 10]", "[2000, 0], [2000, 10]", "the outline spans .* is it in ft"),
        ("x = 5\ny = 5", "x = 19\ny = 19", "'spare' is over 1 m outside the outline"),
        ("to = [7, 10]", "to = [0, 10]", "walls #1: a wall's two ends are the same"),
        ("to = [7, 10]", "to = [700, 10]", "wall #1 lies off the floor"),
        ("to = [7, 10]", "", "walls #1: to is missing"),
        ("from =", "form =", "did you mean from"),
        ("x = 20\n", "x = 200\n", "exit #1 lies off the floor"),
        ("x = 10.5", "x = 10.5\nenabled = false", "only 2 nodes are enabled"),
        ("enabled =", "enable =", "did you mean enabled"),
        ("ignore = true", "ignored = true", "did you mean ignore"),
        ("[[exits]]", "[[exit]]", "did you mean exits"),
        ("x = 20\n", "x = 20\npets = true\n", "pets belongs at the top"),
    ],
)
def test_mistakes_in_a_home_are_named(old, new, cause):
    with pytest.raises(InputError, match=rf"site\.toml: .*{cause}"):
        read(HOME.replace(old, new))


def test_a_zone_may_be_concave():
    site = read(CLEAN)
    assert [site.zone_at(*at) for at in [(3, 0.5), (0.5, 3), (3, 3)]] == ["door", "door", None]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("x =", "X =").replace("[[nodes", "[[Nodes").replace('"ft"', '"Feet"'),
        CLEAN.replace('id = "1"', "id = 1").replace("10.5", '"10.5"'),
        CLEAN.replace(" = ", "\t=\t").replace("\n", "\n\n  ").rstrip(),
        gzip.compress(CLEAN.encode()),
    ],
    ids=["windows", "letter case", "quoting", "spacing", "gzip"],
)
def test_other_spellings_give_the_same_site(text):
    assert read(text).model_dump() == read(CLEAN).model_dump()


def test_keys_that_mean_nothing_here_are_ignored_aloud(caplog):
    text = 'notes = "May"\n' + CLEAN.replace("y = 0.0", "y = 0.0\nz = 1")
    assert read(text).model_dump() == read(CLEAN).model_dump()
    assert "ignoring 'notes', 'z'" in caplog.text


def test_units_are_never_assumed_silently(caplog):
    assert read(CLEAN.replace('units = "ft"', "")).units == "m"
    assert "taking the coordinates for metres" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("units =", "unit =", "did you mean units?"),
        ("y = 20.0", "y = 20.0\nframe_period = 5", "frame_period belongs at the top"),
        ('"ft"', '"ft"\nframe_period = 500', "not milliseconds"),
        ('"ft"', '"yards"', "units: should be 'm' or 'ft'"),
        ("10.5", "10,5", "line 10.*'x = 10,5'; write a decimal point"),
        ("x = 10.5\n", "", "nodes #2: x is missing"),
        ("10.5", "nan", "nodes #2 x: should be a finite number"),
        ("10.5", "true", "must be a number"),
        ("10.5", "1050", "the nodes span 320 m.* really in ft"),
        ("10.5", "0", "'0' and '1' are both at"),
        ('"1"', '"SHED"', "share the id or MAC"),
        ('"1"', '"A4CF120B337E"', "share the id or MAC"),
        ('"1"', '"a/b"', "MQTT topics"),
        ('"1"', '"=cmd()"', "spreadsheets would run it"),
        ('"1"', '"\\u001b[2J"', "control character"),
        (":7e", "", "is not a MAC"),
        ('[[nodes]]\nid = "1"\nx = 10.5\ny = 0.0\n', "", "3 to 128 nodes"),
        (", [4, 1], [1, 1], [1, 4], [0, 4]", ", [8, 0]", "lie on one line"),
        ("[[0, 0], [4, 0], [4, 1], [1, 1], [1, 4], [0, 4]]", "[[50,0],[60,0],[50,9]]", "outside"),
    ],
)
def test_mistakes_are_named(old, new, cause):
    with pytest.raises(InputError, match=rf"site\.toml: .*{cause}"):
        read(CLEAN.replace(old, new))


@given(st.text(min_size=1, max_size=20), st.floats(-50, 50))
def test_any_site_that_is_accepted_can_be_written_and_read_back(name, x):
    data = read(CLEAN).model_dump()
    data["nodes"][1].update(id=name, x=x)
    try:
        site = read(CLEAN).model_validate(data)
    except ValueError:
        return
    with samples.saved("") as path:
        write_site(site, path)
        assert read_site(path).model_dump() == site.model_dump()


VALUES = [
    "[]",
    "[[]]",
    "[1]",
    "{}",
    "{a=1}",
    '""',
    "1e400",
    "-0",
    "9" * 400,
    "1979-05-27",
    "[" * 999,
]


@settings(max_examples=200)
@given(st.integers(0, 17), st.sampled_from(VALUES) | st.text(max_size=8), st.booleans())
def test_damage_never_crashes(line, value, keep_key):
    lines = CLEAN.splitlines()
    lines[line] = f"{lines[line].split()[0].strip('[]')} = {value}" if keep_key else value
    with suppress(InputError):
        assert len(read("\n".join(lines)).positions) >= 3
