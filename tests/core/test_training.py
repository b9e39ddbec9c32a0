import io
import re
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import radioshadow as rs
from radioshadow.io import datasets
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.radio import Room


def intrusions(model):
    found = (re.match(r"someone .* from ([\d.]+) s to ([\d.]+) s", note) for note in model.notes)
    return [tuple(map(float, match.groups())) for match in found if match]


@pytest.mark.parametrize("frames", [8, 60], ids=["briefly", "most of the time"])
def test_a_person_in_the_empty_span_is_noticed_and_left_out(frames, real):
    clean = real.span.train.recording[:100]
    place = next(filter(None, real.stands))
    rss = clean.rss.copy()
    rss[30 : 30 + frames] = real.lingering(place, frames).rss
    model = rs.train(
        real.span.site, [replace(clean, rss=rss)], real.span.train.labels.empty_spans()
    )
    [visit] = intrusions(model)
    assert visit == pytest.approx(clean.times[[30, 29 + frames]], abs=1.5)
    assert np.nanmax(np.abs(model.background.mean - real.surveyed.background.mean)) < 2


def test_the_basement_walker_is_noticed_coming_in(real):
    walk = datasets.basement(real.folder)
    [(start, end)] = intrusions(rs.train(walk.site, [walk.recording], rs.Labels((rs.Span(0, 70),))))
    assert 40 < start < 60 and end > 69
    assert not rs.train(walk.site, [walk.recording], walk.labels).notes
    assert not real.surveyed.notes


def test_what_cannot_be_trained_is_refused_with_its_cause(survey):
    site, recording, labels = survey
    for spans, cause in [
        (labels.spans[1:], "0 frames as empty"),
        ((rs.Span(1e6, 2e6),), "match no frame"),
    ]:
        with pytest.raises(rs.InputError, match=cause):
            rs.train(site, [recording], rs.Labels(spans))
    with pytest.raises(rs.InputError, match="no method 'magic'"):
        rs.train(site, [recording], labels, "magic")
    with pytest.raises(rs.InputError, match="must be dBm"):
        rs.train(site, replace(recording, rss=-recording.rss), labels)
    with pytest.raises(rs.InputError, match="20 nodes"):
        rs.train(site, [replace(recording, rss=recording.rss[:, :, :5, :5])], labels)


def test_a_mesh_that_watches_little_of_its_floor_says_so(free_model):
    site, recording, labels = walks.empty(Room(layouts.ring(4, 5)), 30)
    [note] = rs.train(site, [recording], labels).notes
    assert re.match(r"only \d+% of the floor is watched", note) and not free_model.notes


def test_a_frame_of_another_mesh_is_refused(model, survey):
    with pytest.raises(rs.InputError, match="channels"):
        rs.locate(model, replace(survey.recording, channels=("26",)))
    with pytest.raises(rs.InputError, match=r"\(1, 5, 5\).*\(1, 20, 20\)"):
        rs.Pipeline(model).step(rs.Frame(0, np.zeros((1, 5, 5))))


@pytest.fixture
def saved(model, tmp_path):
    rs.save_model(model, tmp_path / "yard.model")
    return tmp_path / "yard.model"


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in (members | {name: change(members[name])}).items():
            archive.writestr(member, content)
    return path


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def test_a_saved_model_gives_the_same_fixes(model, saved, survey):
    frames = survey.recording[::9]
    assert list(rs.locate(rs.load_model(saved), frames)) == list(rs.locate(model, frames))


def test_a_model_of_a_later_version_says_so(saved):
    rewritten(saved, "header.json", lambda text: text.replace(b'"version": 2', b'"version": 3'))
    with pytest.raises(rs.InputError, match=r"yard\.model: its format is version 3"):
        rs.load_model(saved)


@pytest.mark.parametrize("array", [np.zeros((3, 1, 5, 5)), np.array([print], object)])
def test_arrays_that_do_not_fit_or_would_be_unpickled_are_refused(array, saved):
    with pytest.raises(rs.InputError, match="damaged"):
        rs.load_model(rewritten(saved, "fingerprints/mean.npy", lambda _: npy(array)))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(where=st.floats(0, 0.999), cut=st.booleans())
def test_damage_is_refused_in_one_line_or_harmless(where, cut, model, saved):
    content = bytearray(saved.read_bytes())
    content[at := int(where * len(content))] ^= 0xFF
    damaged = saved.with_suffix(".damaged")
    damaged.write_bytes(content[:at] if cut else content)
    try:
        loaded = rs.load_model(damaged)
    except rs.InputError as error:
        assert str(error).startswith(f"{damaged}: ") and "\n" not in str(error)
    else:
        np.testing.assert_array_equal(loaded.fingerprints.mean, model.fingerprints.mean)
