"""Arrays, wide tables, workbooks and DataFrames, and recordings that were stored misaligned."""

import io
import zipfile
from collections import Counter
from contextlib import suppress
from datetime import datetime

import io_samples as samples
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from io_samples import assert_same, read
from scipy.io import savemat

from radioshadow import limits
from radioshadow.data.frames import Recording, join
from radioshadow.data.labels import Labels, Span
from radioshadow.errors import InputError
from radioshadow.evaluation.diagnostics.checkup import examine
from radioshadow.io import datasets
from radioshadow.io.hopping import with_nodes
from radioshadow.io.labels_file import read_labels
from radioshadow.io.recordings import read_recording

SITE = samples.site_of(["1", "2", "back-door", "4"])
ONE, TWO = samples.made_up(4), samples.made_up(4, ("11", "26"))
LONG = samples.as_native(ONE, SITE)


def saved_by(save, *arguments, **named):
    file = io.BytesIO()
    save(file, *arguments, **named)
    return file.getvalue()


def npz(**arrays):
    return saved_by(np.savez_compressed, **arrays)


def mat(**arrays):
    return saved_by(savemat, arrays)


def xlsx(table):
    return saved_by(table.to_excel, index=False)


@pytest.mark.parametrize("save", [npz, mat])
class TestArrays:
    def test_with_channels(self, save):
        content = save(rss=TWO.rss, time=TWO.times, channels=[11, 26], note="by the shed")
        assert_same(found := read(content, SITE), TWO)
        assert found.channels == TWO.channels
        assert_same(samples.read_piped(content, SITE), TWO)

    def test_as_integers_with_zero_for_missing_under_other_names(self, save):
        rss = np.nan_to_num(ONE.rss[::-1, 0]).astype(np.int8)
        assert_same(read(save(RSSI=rss, t=ONE.times[::-1]), SITE), ONE)

    def test_with_the_frame_last(self, save):
        assert_same(read(save(data=np.moveaxis(ONE.rss[:, 0], 0, 2), time=ONE.times), SITE), ONE)

    @pytest.mark.parametrize(
        ("arrays", "cause"),
        [
            ({"a": ONE.rss, "b": ONE.rss}, "needs an array named rss, and holds 'a', 'b'"),
            ({"rss": ONE.rss[..., :3]}, r"shape \(12, 1, 4, 3\); for the site's 4 nodes"),
            ({"rss": ONE.rss, "time": [1, 2]}, "a number for each of the 12 frames"),
            ({"rss": ONE.rss, "time": ONE.times * 1000}, "not milliseconds"),
            ({"rss": ONE.rss, "time": ONE.times * np.nan}, "time of frame 0 is missing"),
            ({"rss": -ONE.rss}, "most readings are positive"),
            ({"rss": TWO.rss, "channels": [11]}, "channels must hold"),
        ],
    )
    def test_what_does_not_fit_is_named(self, save, arrays, cause):
        with pytest.raises(InputError, match=cause):
            read(save(**arrays), SITE)

    def test_past_the_limit_is_refused(self, save, monkeypatch):
        monkeypatch.setattr(limits, "MAX_ARRAY_BYTES", 500)
        with pytest.raises(InputError, match="over the limit"):
            read(save(rss=ONE.rss), SITE)


def test_an_array_without_times_goes_by_the_sites_period(caplog):
    content = saved_by(np.save, ONE.rss)
    assert read(content, SITE.model_copy(update={"frame_period": 0.2})).times[5] == 1
    assert not caplog.records
    assert read(content, SITE).times[5] == 5 and "taken to be 1 s apart" in caplog.text


def test_pickles_and_matlabs_hdf5_are_refused():
    with pytest.raises(InputError, match="Python objects"):
        read(npz(rss=np.array([{}])), SITE)
    with pytest.raises(InputError, match="-v7"):
        read(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(400), SITE)


BINARIES = [npz(rss=ONE.rss), saved_by(np.save, ONE.rss), xlsx(pd.read_csv(io.StringIO(LONG)))]


@given(st.sampled_from(BINARIES), st.floats(0, 1), st.integers(0, 2000), st.binary(max_size=4))
def test_a_damaged_binary_file_never_crashes(content, where, lost, added):
    at = int(where * len(content))
    with suppress(InputError):
        assert len(read(content[:at] + added + content[at + lost :], SITE))


def test_another_kind_of_zip_file_is_named():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("survey.csv", LONG)
    with pytest.raises(InputError, match="unpack it"):
        read(file.getvalue(), SITE)


@pytest.mark.parametrize(
    "title",
    ["{rx}<-{tx}", "{tx} to {rx}", "rx{rx}_tx{tx}", "TX_{tx}_RX_{rx}", "RSSI {tx}→{rx} (dBm)"],
)
def test_a_wide_tables_titles_say_who_heard_whom(title, caplog):
    assert_same(read(samples.as_wide(ONE, SITE, title), SITE), ONE)
    assert not caplog.records


def test_titles_that_do_not_say_have_the_receiver_first(caplog):
    assert_same(read(samples.as_wide(ONE, SITE, "{rx}-{tx}"), SITE), ONE)
    assert "'1-2' for the receiver" in caplog.text


def test_one_column_for_a_pair_serves_both_ways_and_channels_may_be_rows():
    text = "t;ch;1_2;1_4;2_4;label\n0;11;-50;-60,5;;x\n0;26;-51;0;-70;x\n"
    rss = read(text, SITE).rss[0]
    np.testing.assert_array_equal(rss, rss.swapaxes(1, 2))
    np.testing.assert_array_equal(rss[:, 3, :2], [[-60.5, np.nan], [np.nan, -70]])


def test_a_wide_tables_faults_are_named():
    text = samples.as_wide(ONE, SITE)
    with pytest.raises(InputError, match="line 1: unknown node 'shed' in the title 'shed->1'"):
        read(text.replace("2->1", "shed->1"), SITE)
    read(text.replace("2->1", "shed->1"), SITE, strangers=(strangers := Counter()))
    assert list(strangers) == ["shed"]
    with pytest.raises(InputError, match="'1->2' and '1->2' are the same link"):
        read(text.replace("2->1", "1->2"), SITE)
    with pytest.raises(InputError, match="line 3: rss 'weak' is not a number"):
        read(text.replace(f"3600.5,{ONE.rss[1, 0, 0, 1]:g}", "3600.5,weak"), SITE)


@pytest.mark.parametrize("spell", [samples.as_native, samples.as_wide])
def test_a_data_frame_or_workbook_reads_as_its_csv(spell):
    table = pd.read_csv(io.StringIO(spell(TWO, SITE)))
    assert_same(read_recording(table, SITE), TWO)
    assert_same(read_recording(table.set_index("time").rename_axis(None), SITE), TWO)
    noon = datetime(2027, 1, 4, 12)
    table["time"] = noon + pd.to_timedelta(table["time"], "s")
    dated = Recording(TWO.times + noon.timestamp(), TWO.rss)
    assert_same(read_recording(table.set_index("time"), SITE), dated)
    assert_same(read(xlsx(table), SITE), dated)


def test_labels_come_from_a_data_frame_or_workbook():
    table = pd.DataFrame({"start": [0, 10], "end": [10, 20], "x": [None, 1.5], "y": [None, 2]})
    with samples.saved(xlsx(table)) as path:
        found = [read_labels(given, SITE) for given in (table, path)]
    assert found == [Labels((Span(0, 10), Span(10, 20, (1.5, 2))))] * 2


@pytest.mark.parametrize("name", ["basement", "xandem"])
def test_a_recording_stored_misaligned_is_put_right_and_check_says_so(name, captures, caplog):
    real = getattr(datasets, name)(captures)
    site, truth = real.site, real.recording[100:200]
    stored = samples.as_hopping_nodes_tell(truth)
    if name == "xandem":  # whose nodes speak by id, whatever the site's order
        site = site.model_copy(update={"nodes": site.nodes[::-1]})
        truth, stored = (with_nodes(each, np.arange(10)[::-1]) for each in (truth, stored))

    def complaints(recording):
        return [it.text for it in examine(recording, site).problems if it.kind == "misaligned"]

    assert_same(read(samples.as_native(truth, site), site), truth)
    assert not caplog.records and not complaints(truth)
    assert_same(read(samples.as_native(stored, site), site)[:-1], truth[:-1])
    assert "out of step" in caplog.text
    assert "convert the original log" in complaints(stored)[0]
    assert "file of its own" in complaints(join([truth[:50], stored[50:]]))[0]
