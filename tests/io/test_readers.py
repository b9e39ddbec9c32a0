"""The contract that every recording format keeps."""

import gzip
from contextlib import suppress
from dataclasses import dataclass

import io_samples as samples
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from io_samples import assert_same, read

from radioshadow import limits
from radioshadow.cli.options import Format
from radioshadow.data.frames import Recording
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.io.recordings import FORMATS, read_recording, stream_frames

SPELLINGS = {
    "native": (samples.as_native, ["door", "b", "c", "d"], ("11", "26")),
    "wide": (samples.as_wide, ["door", "b", "c", "d"], ("11", "26")),
    "span": (samples.as_span, range(5), ("0",)),
    "listenx": (samples.as_listenx, range(4), ("0", "1")),
    "xandem": (samples.as_xandem, range(1, 11), ("0", "1")),
}


@dataclass
class Case:
    format: str
    site: Site
    truth: Recording
    text: str


@pytest.fixture(scope="module", params=SPELLINGS)
def case(request):
    spell, ids, channels = SPELLINGS[request.param]
    site, truth = samples.site_of(ids), samples.made_up(len(ids), channels)
    if request.param != "span":  # which has no way to write one missing reading
        truth.rss[3, 0, 1, 2] = np.nan
    if request.param in ("listenx", "xandem"):
        samples.without_the_last_turn(truth)
    return Case(request.param, site, truth, spell(truth, site))


def test_the_command_line_offers_every_format():
    assert set(Format) == set(FORMATS)


@pytest.mark.parametrize("named", [False, True])
def test_frames_are_read_as_written(case, named, caplog):
    found = read(case.text, case.site, format=case.format if named else None)
    assert_same(found, case.truth)
    assert (found.channels, found.rss.dtype) == (case.truth.channels, np.float32)
    assert not caplog.records


def test_a_streamed_file_gives_the_same_frames(case):
    with samples.saved(case.text) as path:
        assert_same(samples.collected(stream_frames(path, case.site)), case.truth)


@pytest.mark.parametrize("piece", [7, 300, 1 << 20])
def test_a_pipe_gives_the_same_frames_however_it_is_cut_up(case, piece):
    assert_same(samples.read_piped(case.text, case.site, piece), case.truth)
    assert_same(samples.read_piped(gzip.compress(case.text.encode()), case.site, piece), case.truth)


def test_a_pipe_gives_frames_long_before_it_ends(case):
    text = SPELLINGS[case.format][0](samples.made_up(len(case.site.ids), frames=100), case.site)
    with samples.piped(text, piece=50) as pipe:
        next(stream_frames("-", case.site))
        assert pipe.given < len(text) / 5


SAVED_AS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "title": lambda text: "Capture of 3 May, by the shed\n\n" + text,
    "blank rows": lambda text: text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "no final newline": lambda text: text[:-1],
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_the_way_it_was_saved_does_not_matter(case, how):
    assert_same(read(SAVED_AS[how](case.text), case.site), case.truth)


@pytest.mark.parametrize("lost", [2, 3, 5, 9])
def test_a_cut_last_line_is_left_out_with_a_warning(case, lost, caplog):
    whole_lines = case.text[: case.text.rindex("\n", 0, -1) + 1]
    found = read(case.text[:-lost], case.site)
    assert_same(found, read(whole_lines, case.site))
    assert "cut off" in caplog.text


def test_shuffled_lines_are_put_in_order_or_refused(case):
    first, *lines = case.text.splitlines(keepends=True)
    shuffled = first + "".join(np.random.default_rng(1).permutation(lines))
    if case.format in ("native", "wide"):
        assert_same(read(shuffled, case.site), case.truth)
    else:
        with pytest.raises(InputError, match="order in which they were recorded"):
            read(shuffled, case.site)


def test_a_recording_of_other_nodes_is_refused(case):
    with pytest.raises(InputError, match=r"site (has|'yard' has no)|the site's 7 nodes"):
        read(case.text, samples.site_of("tuvwxyz"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "nothing in it"),
        (b"Dear diary\n", "format is not recognised"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "this is not text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as .xlsx"),
        (gzip.compress(b"time,rx,tx,rss\n" * 99)[:-12], "gzip data is damaged"),
        (b"1" * (limits.MAX_LINE + 1), "line 1: the line is over 2,000,000"),
        (b"time,rx,tx,rss\n", "no complete frame"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_recording_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, samples.site_of("abc"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv: No such file"):
        read_recording(tmp_path / "gone.csv", samples.site_of("abc"))


def test_too_many_frames_can_be_streamed_but_not_held(case, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FRAMES", 10)
    with pytest.raises(InputError, match="over 10 frames"):
        read(case.text, case.site)
    assert len(samples.read_piped(case.text, case.site)) == 12


NASTY = [
    b"",
    b"\n",
    b",",
    b'"',
    b" ",
    b"-",
    b"#",
    b"\0",
    b"\xff",
    b"nan",
    b"inf",
    b"1e999",
    b"9" * 30,
]
DAMAGE = st.tuples(st.floats(0, 1), st.integers(0, 40), st.sampled_from(NASTY) | st.binary())


@settings(max_examples=150)
@given(damages=st.lists(DAMAGE, min_size=1, max_size=4), through_a_pipe=st.booleans())
@pytest.mark.filterwarnings("error")
def test_damage_gives_sound_frames_or_a_one_line_error(case, damages, through_a_pipe):
    data = case.text.encode()
    for where, length, replacement in damages:
        at = int(where * len(data))
        data = data[:at] + replacement + data[at + length :]
    try:
        found = (samples.read_piped if through_a_pipe else read)(data, case.site)
    except InputError as error:
        assert str(error).isprintable() and len(str(error)) < 400
        return
    assert np.abs(found.times).max() <= limits.MAX_TIME
    assert np.isnan(found.rss.diagonal(0, 2, 3)).all()
    assert not (found.rss > 0).any() and not (found.rss < limits.MIN_RSS).any()


@given(content=st.binary() | st.text("0123456789,;- .\n:z_", max_size=200).map(str.encode))
def test_noise_read_as_any_format_never_crashes(case, content):
    with suppress(InputError):
        assert len(read(content, case.site, format=case.format))
