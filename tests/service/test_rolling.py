"""The rolling recording's files."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from service.parts import SITE, Watched

from radioshadow.data.frames import Frame
from radioshadow.io.recordings import read_recording
from radioshadow.service.ingest.receiver import Layout
from radioshadow.service.storage.rolling import Checkpoint, RollingRecording
from radioshadow.simulation import layouts, walks
from radioshadow.simulation.environments import HOME
from radioshadow.simulation.radio import Room
from radioshadow.training import train

RELEASED = Path(__file__).parent / "recording-0.1.0"
SMALL = Layout(layouts.ring(4), ("11", "26"))
READINGS = st.just(np.nan) | st.integers(-99, -1) | st.floats(-200, 0, width=32)


def recorded(folder, rss):
    rolling = RollingRecording(folder, 10**8)
    for time, frame in enumerate(rss, 100):
        rolling.append(Frame(time, frame), SMALL, Checkpoint({"a": np.arange(3)}, time == 100))
    rolling.flush()
    return rolling


def read(rolling, layout=SMALL):
    return np.concatenate([frames.rss for _, frames in rolling.segments(0, 1e12, layout)])


@settings(max_examples=20)
@given(arrays(np.float32, (6, 2, 4, 4), elements=READINGS))
def test_any_readings_come_back_exactly_before_and_after_packing(tmp_path_factory, rss):
    folder = tmp_path_factory.mktemp("rolling")
    np.testing.assert_array_equal(read(recorded(folder, rss)), rss)
    np.testing.assert_array_equal(read(RollingRecording(folder, 10**8)), rss)
    assert [path.name for path in folder.iterdir()] == ["00000001-100000.npz.xz"]


def test_a_crash_in_mid_frame_costs_that_frame(tmp_path):
    rss = -np.random.default_rng(0).random((20, 2, 4, 4), np.float32)
    recorded(tmp_path, rss)
    (tail,) = tmp_path.glob("*.tail")
    tail.write_bytes(tail.read_bytes()[:-9])
    np.testing.assert_array_equal(read(RollingRecording(tmp_path, 10**8)), rss[:-1])


def test_readings_follow_their_nodes_into_a_changed_site(tmp_path):
    rss = -np.arange(32, dtype=np.float32).reshape(1, 2, 4, 4)
    one, two, three, four = SMALL.site.nodes
    nodes = (three, one, two.model_copy(update={"id": "new"}), four)
    (got,) = read(
        recorded(tmp_path, rss), Layout(SMALL.site.model_copy(update={"nodes": nodes}), ("26",))
    )
    assert got[0, 0, 1] == rss[0, 1, 2, 0] and np.isnan(got[0, 2]).all()


def test_a_recording_of_the_first_release_opens_replays_and_is_left_as_it_was(tmp_path, model):
    shutil.copytree(RELEASED, tmp_path / "recording")
    (file,) = RELEASED.glob("*.csv.gz")
    old = read_recording(file, SITE)
    with Watched(tmp_path, model) as watched:
        watched.time = max(watched.time, old.times[-1] + 100)
        watched.run(3, period=1)
        (tmp_path / "all.csv").write_bytes(b"".join(watched.monitor.recording(0, watched.time)))
        assert list(watched.monitor.replay(0, old.times[-1]))[-1].fix.state == "occupied"
    both = read_recording(tmp_path / "all.csv", SITE)
    np.testing.assert_array_equal(both.rss[:-3], old.rss)
    assert (tmp_path / "recording" / file.name).read_bytes() == file.read_bytes()


def test_a_week_of_a_flat_fits_the_default_limit(tmp_path):
    """Sixteen nodes that report twice a second, with someone walking all the time."""
    room = Room(layouts.flat(16).model_copy(update={"name": SITE.name}), replace(HOME, period=0.5))
    survey = walks.survey(room, frames=0, empty_frames=60)
    with Watched(tmp_path, train(room.site, [survey.recording], survey.labels)) as watched:
        watched.room = room
        for second in range(125):
            watched.people = [(3 + 2 * np.sin(second / 3), 2 + 1.5 * np.cos(second / 5))]
            watched.run(1, period=0.5)
    _, minute, _ = sorted((tmp_path / "recording").glob("*.xz"))
    week = 7 * 24 * 60
    for number in range(4, week + 4):
        (minute.parent / f"{number:08d}-{number * 60_000}.npz.xz").hardlink_to(minute)
    RollingRecording(minute.parent, 500_000_000)
    assert len(list(minute.parent.glob("*.xz"))) == week + 3
