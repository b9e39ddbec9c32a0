"""The native CSV, as people save it."""

import io
import re
import tracemalloc
from collections import Counter
from datetime import UTC, datetime

import io_samples as samples
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from io_samples import assert_same, read

from radioshadow.data.frames import Recording, without_self_links
from radioshadow.errors import InputError
from radioshadow.io import cells, source
from radioshadow.io.formats.native import LAYOUT, NativeWriter, write_recording
from radioshadow.io.recordings import read_recording, stream_frames

SITE = samples.site_of(["1", "2", "Door", "a4:cf:12:0b:33:7e"])
TRUTH = samples.made_up(4)
CLEAN = samples.as_native(TRUTH, SITE)
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture(params=["csv module", "compiled"])
def either_splitter(request, monkeypatch):
    if request.param == "compiled":
        monkeypatch.setattr(cells, "LONG_TEXT", 0)
        monkeypatch.setattr(source, "BLOCK_BYTES", 256)


def each_row(change, header=HEADER):
    return header + "\n" + "".join(change(*row.split(",")) + "\n" for row in BODY.splitlines())


def with_times(spell):
    return each_row(lambda time, *rest: ",".join([spell(float(time)), *rest]))


def iso(time):
    return datetime.fromtimestamp(time, UTC).isoformat()


SAME = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": with_times(lambda time: f'"{time}"'.replace(".", ",")),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padding": CLEAN.replace(",", " , "),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "upper case": CLEAN.upper(),
    "other names": "Timestamp (s),Receiver,TX_ID,RSSI [dBm]\n" + BODY,
    "other order": each_row(lambda *row: ",".join(row[::-1]), "rss,tx,rx,time"),
    "extra columns": each_row(lambda *row: ",".join(["7", *row, '"a, b"']), f",{HEADER},note"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "rows of commas": CLEAN.replace("\n", "\n,,,\n"),
    "excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": CLEAN.replace("\n3602.0,1,2", "\n# kettle, door, dog, cat\n3602.0,1,2"),
    "two files joined": CLEAN.replace("\n3602.0,1,2", f"\n\ufeff{HEADER}\n3602.0,1,2"),
    "every row twice": CLEAN + BODY,
    "newest first": HEADER + "\n" + "".join(BODY.splitlines(keepends=True)[::-1]),
    "iso times": with_times(iso),
    "iso with z and a space": with_times(lambda t: iso(t).replace("T", " ").replace("+00:00", "Z")),
    "iso in another zone": with_times(lambda t: iso(t + 7200).replace("+00", "+02")),
    "time of day": with_times(lambda time: f"01:00:{time - 3600:04.1f}"),
    "year first with slashes": with_times(lambda t: f"1970/01/01 01:00:{t - 3600:04.1f} +00:00"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": ("Küche – 20 °C\n" + CLEAN).encode("cp1252"),
    "codes for no reading": CLEAN + "3600.0,1,2,0\n3600.0,2,1,-128\n3600.5,2,1,127\n",
    "unsigned bytes": re.sub(r"-(\d+)\n", lambda found: f"{256 - int(found[1])}\n", CLEAN),
    "ids as floats": CLEAN.replace(",1,", ",1.0,"),
    "another spelling of a mac": CLEAN.replace("a4:cf:12:0b:33:7e", "A4-CF-12-0B-33-7E"),
    "typeset minus and unit": re.sub(r"-(\d+)\n", r"−\1 dBm\n", CLEAN),
    "self-links": CLEAN + "3600.0,1,1,127\n",
    "blank readings": CLEAN + "3600.0,1,2,\n3600.0,2,1,NaN\n",
}


@pytest.mark.parametrize("how", SAME)
def test_other_spellings_give_the_same_frames(how, either_splitter, caplog):
    assert SAME[how] != CLEAN
    assert_same(read(SAME[how], SITE), TRUTH)
    assert not caplog.records


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3601,1,2,weak", "rss 'weak' is not a number"),
        ("3601,1,2,-inf", "rss '-inf' is not a number"),
        ("3601,1,shed,-60", "unknown node 'shed' in tx"),
        ("3601,,2,-60", "rx is blank"),
        (",1,2,-60", "time is blank"),
        ("#REF!,1,2,-60", "time '#REF!' is neither seconds nor a date"),
        ("01/02/2024 10:00,1,2,-60", "time '01/02/2024 10:00' is ambiguous: the day or the month"),
        ("Jan 4 10:00,1,2,-60", "time 'Jan 4 10:00' is neither seconds nor a date"),
        ("2024/01/02 10:00 XYZ,1,2,-60", "time .* names a time zone that is unknown"),
        ('"3,601",1,2,-60', "time '3,601' is ambiguous"),
        ("1714000000000,1,2,-60", "time 1714000000000 .* milliseconds"),
        ("3601,5,1,2,-60", "'3601,5,1,2,-60' does not have the header's 4 columns"),
        ('3601,1,"2,-60', "a quotation mark is never closed"),
    ],
)
def test_a_bad_row_is_named_with_its_line(row, cause, either_splitter):
    lines = CLEAN.splitlines()
    lines[40:40] = ["", row]
    with pytest.raises(InputError, match=rf"input\.csv, line 42: {cause}"):
        read("\n".join(lines), SITE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,rx,tx,level\n" + BODY, "the header has no rss column"),
        ("time_ms,rx,tx,rss\n" + BODY, "time is in ms"),
        ("time,rx,tx,rss,RSS\n" + BODY, "2 columns could be rss"),
        (with_times(lambda time: str(time * 1000)), "every 500 s; .* not milliseconds"),
        (with_times(lambda time: str(time / 1000)), "faster than the limit"),
        (CLEAN.replace(",-", ","), "most readings are positive"),
        (re.sub(r"-\d+\n", "\n", CLEAN), "every reading is missing"),
        (samples.as_native(samples.made_up(4, range(17), 1), SITE), "more than 16 channels"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_file_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, SITE)


def test_stray_values_cost_only_themselves_and_are_counted(either_splitter, caplog):
    lines, truth = CLEAN.splitlines(), samples.made_up(4)
    for line, value in (1, 63), (2, 206), (4, -9999):
        lines[line] = f"{lines[line].rpartition(',')[0]},{value}"
    truth.rss[0, 0, 0, 1:3] = truth.rss[0, 0, 1, 0] = np.nan
    assert_same(read("\n".join(lines), SITE), truth)
    assert "left out 3 of 144 readings" in caplog.text


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y/%m/%d %H:%M:%S.%f",
        "%d.%m.%Y %H:%M:%S,%f",
        "%d/%m/%Y %H:%M:%S.%f",
        "%m/%d/%y %I:%M:%S.%f %p",
    ],
)
def test_dates_are_local_and_one_row_settles_the_order_of_day_and_month(spelling):
    shift = datetime(2027, 1, 12, 23, 59, 57).timestamp() - 3600
    text = with_times(lambda time: f'"{datetime.fromtimestamp(time + shift):{spelling}}"')
    assert_same(read(text, SITE), Recording(TRUTH.times + shift, TRUTH.rss))


def test_milliseconds_of_a_very_quick_mesh_get_a_warning(caplog):
    read(with_times(lambda time: str(time * 40)), SITE)
    assert "is time in milliseconds?" in caplog.text


def test_times_rounded_by_a_spreadsheet_get_a_warning(caplog):
    assert len(read(with_times(lambda time: "1.7E+09"), SITE)) == 1
    assert "has it been rounded?" in caplog.text


def test_unknown_ids_can_be_counted_instead(either_splitter):
    strangers = Counter()
    text = CLEAN + "3601,1,shed,-60\n3601, shed,2,-60\n3601,2,router,-60\n"
    assert_same(read(text, SITE, strangers=strangers), TRUTH)
    assert strangers == {"shed": 2, "router": 1}


def test_a_link_read_several_times_counts_by_its_median():
    text = "time,rx,tx,rss\n" + "".join(f"0,1,2,{rss}\n" for rss in (-90, -50, -52, -51))
    assert read(text + "0,2,1,-2\n", SITE).rss[0, 0, [0, 1], [1, 0]].tolist() == [-51.5, -2]


class TestOnTheChannelsOfAModel:
    truth = samples.made_up(4, ("11", "15"))
    text = samples.as_native(truth, SITE)

    def test_they_are_matched_by_name(self, caplog):
        found = read(self.text, SITE, channels=("15", "26"))
        np.testing.assert_array_equal(found.rss[:, 0], self.truth.rss[:, 1])
        assert np.isnan(found.rss[:, 1]).all()
        assert "using those that both have" in caplog.text

    def test_a_recording_without_channels_serves_a_model_of_one(self):
        assert_same(read(CLEAN, SITE, channels=("11",)), TRUTH)

    def test_none_in_common_is_refused(self):
        with pytest.raises(InputError, match="channels 11, 15 and the model 20, 26"):
            read(self.text, SITE, channels=("20", "26"))

    def test_a_recording_without_channels_is_not_taken_for_the_first_of_many(self):
        with pytest.raises(InputError, match="cannot be matched"):
            read(CLEAN, SITE, channels=("0", "1"))

    def test_a_stream_keeps_a_channel_that_starts_late(self):
        early = [row for row in self.text.splitlines(True) if not re.match("360[0-3].*,15$", row)]
        with samples.piped("".join(early), piece=50):
            frames = list(stream_frames("-", SITE, channels=("11", "15")))
        np.testing.assert_array_equal(frames[-1].rss, self.truth.rss[-1])


READINGS = st.just(np.nan) | st.floats(-127, -1, width=32)


@given(
    rss=arrays(np.float32, (6, 2, 3, 3), elements=READINGS),
    steps=arrays(float, 6, elements=st.floats(0.001, 100)),
)
def test_framed_writing_reads_back_frame_for_frame(rss, steps):
    site = samples.site_of(['a,"b"', "é;", "c d"], frame_period=50)
    truth = Recording(np.cumsum(steps), without_self_links(rss), ("11", "26"))
    file = io.BytesIO()
    writer = NativeWriter(file, site, truth.channels, framed=True)
    for frame in truth:
        writer.write(frame)
    assert_same(read(file.getvalue(), site, channels=truth.channels), truth)


@pytest.mark.parametrize("name", ["plain.csv", "small.csv.gz"])
def test_a_written_recording_reads_back(name, tmp_path):
    truth = samples.made_up(4)
    truth.rss[2] = np.nan
    write_recording(truth, SITE, tmp_path / name)
    assert_same(read_recording(tmp_path / name, SITE), truth)
    assert [path.name for path in tmp_path.iterdir()] == [name]


CELL = st.text("ab1 é", max_size=12) | st.sampled_from(['"a,b"', '"a""b"', '"', "#", "time", '"1"'])
ROW = st.lists(CELL, min_size=4, max_size=4) | st.lists(CELL, max_size=5)


@settings(max_examples=300)
@given(st.lists(ROW, max_size=5))
def test_the_compiled_splitter_agrees_with_the_csv_module_or_declines(rows):
    def spelt_out(found):
        columns = [[found.distinct[n][code].strip() for code in found.codes[n]] for n in names]
        return [row for row in zip(found.lines.tolist(), *columns, strict=True) if any(row[1:])]

    header, names = LAYOUT.as_header(HEADER), ["rss", "time", "tx", "rx"]
    block = source.Block(2, "".join(",".join(row) + "\n" for row in rows))
    if quick := cells.split_quickly(block, header, names):
        assert spelt_out(quick) == spelt_out(cells.split_anything(block, header, names))


def test_the_compiled_splitter_takes_ordinary_rows_however_varied():
    times = [f"{1.7e9 + row / 1000}" for row in range(20_000)]
    block = source.Block(2, "".join(f'{time},"a,b",2,-60,\n\n' for time in times))
    found = cells.split_quickly(block, LAYOUT.as_header(HEADER), ["time", "rx"])
    assert found.distinct == {"time": times, "rx": ["a,b"]}
    assert found.lines[-1] == 40_000


def test_streaming_takes_no_more_memory_for_a_longer_file(tmp_path, monkeypatch):
    def peak(frames):
        write_recording(samples.made_up(4, frames=frames), SITE, tmp_path / "long.csv")
        tracemalloc.start()
        assert sum(1 for _ in stream_frames(tmp_path / "long.csv", SITE)) == frames
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    monkeypatch.setattr(cells, "LONG_TEXT", 0)
    monkeypatch.setattr(source, "BLOCK_BYTES", 50_000)
    read(CLEAN, SITE)  # loads the compiled splitter
    assert peak(10_000) < 1.2 * peak(1000)
