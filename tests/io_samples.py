"""Made-up recordings, spelt in each format without the package's own writers."""

import io
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from radioshadow.data.frames import Recording, without_self_links
from radioshadow.data.site import Node, Site
from radioshadow.io.recordings import read_recording, stream_frames


def site_of(ids, **fields):
    """Nodes round a circle 6 m across."""
    angles = np.linspace(0, 2 * np.pi, len(ids), endpoint=False)
    nodes = [
        Node(id=str(name), x=round(3 + 3 * np.cos(angle), 3), y=round(3 + 3 * np.sin(angle), 3))
        for name, angle in zip(ids, angles, strict=True)
    ]
    return Site(name="yard", units="m", nodes=nodes, **fields)


def made_up(nodes, channels=("0",), frames=12):
    rss = np.random.default_rng(0).integers(-90, -30, (frames, len(channels), nodes, nodes))
    times = 3600 + np.arange(frames) / 2
    return Recording(times, without_self_links(rss.astype(np.float32)), tuple(channels))


def without_the_last_turn(recording):
    """What a hopping mesh would have told only after its log ends."""
    recording.rss[-1, -1][np.triu_indices(recording.rss.shape[-1])] = np.nan
    return recording


def as_native(recording, site):
    named = recording.channels != ("0",)
    lines = ["time,rx,tx,rss" + ",channel" * named]
    for frame, channel, rx, tx in np.argwhere(~np.isnan(recording.rss)):
        lines.append(
            f"{recording.times[frame]},{site.ids[rx]},{site.ids[tx]},"
            f"{recording.rss[frame, channel, rx, tx]:g}" + f",{recording.channels[channel]}" * named
        )
    return "\n".join(lines) + "\n"


def as_wide(recording, site, title="{tx}->{rx}"):
    cells = [cell for cell in np.ndindex(recording.rss.shape[1:]) if cell[1] != cell[2]]
    title += "@{channel}" * (recording.channels != ("0",))
    ids, channels = site.ids, recording.channels
    titles = [title.format(channel=channels[c], rx=ids[rx], tx=ids[tx]) for c, rx, tx in cells]
    rows = [[frame.time, *(f"{frame.rss[cell]:g}" for cell in cells)] for frame in recording]
    return "".join(",".join(map(str, row)) + "\n" for row in [["time", *titles], *rows])


def as_span(recording, site):
    """With the partial sweeps that open and close a real capture."""
    frames = list(recording)
    rows = [(frames[0], len(site.ids) - 1)]
    rows += [(frame, rx) for frame in frames for rx in range(len(site.ids))]
    lines = []
    for frame, rx in [*rows, (frames[-1], 0)]:
        second = int(frame.time)
        clock = [second // 3600 % 24, second // 60 % 60, second % 60]
        heard = np.nan_to_num(frame.rss[0, rx], nan=-45).astype(int)
        lines.append(",".join(map(str, [rx, *heard, *clock])))
    return "\n".join(lines) + "\n"


def as_hopping_nodes_tell(recording):
    """A node tells what it heard of those above it a turn late, when it is on the next channel."""
    turns = recording.rss.reshape(-1, *recording.rss.shape[2:]).copy()
    for rx in range(turns.shape[1]):
        turns[1:, rx, rx + 1 :] = turns[:-1, rx, rx + 1 :].copy()
    return Recording(recording.times, turns.reshape(recording.rss.shape), recording.channels)


def as_listenx(recording, site):
    nodes = range(len(site.ids))
    lines = []
    for frame in as_hopping_nodes_tell(recording):
        rss = np.nan_to_num(frame.rss, nan=127).astype(int)
        readings = [plane[rx, tx] for plane in rss for tx in nodes for rx in nodes if rx != tx]
        lines.append(" ".join(map(str, [*readings, round(frame.time * 1000)])))
    return "\n".join(lines) + "\n"


def as_xandem(recording, site):
    lines = ["gateway starting"]
    for frame in as_hopping_nodes_tell(recording):
        for channel, plane in zip(recording.channels, frame.rss, strict=True):
            for rx, heard in enumerate(np.nan_to_num(plane, nan=127).astype(int)):
                heard[rx] = 1
                opening = ["z_score: 0", "trigger count: 0", "reset: 0", "alarm: 0", 1, 10]
                fields = [*opening, channel, rx + 1, 0, 7, 7, *heard, 0, f"{frame.time:.2f}"]
                lines.append(", ".join(map(str, fields)))
    return "\n".join(lines) + "\n"


@contextmanager
def saved(content, name="input.csv"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        yield path


def read(content, site, **options):
    with saved(content) as path:
        return read_recording(path, site, **options)


class Pipe(io.RawIOBase):
    """Gives its bytes a few at a time, and cannot be rewound."""

    def __init__(self, data, piece):
        self.data, self.piece, self.given = data, piece, 0

    def readable(self):
        return True

    def readinto(self, buffer):
        piece = self.data[self.given : self.given + min(self.piece, len(buffer))]
        buffer[: len(piece)] = piece
        self.given += len(piece)
        return len(piece)


@contextmanager
def piped(content, piece=1000):
    pipe = Pipe(content if isinstance(content, bytes) else content.encode(), piece)
    with patch.object(sys, "stdin", io.TextIOWrapper(io.BufferedReader(pipe))):
        yield pipe


def read_piped(content, site, piece=1000):
    with piped(content, piece):
        return collected(stream_frames("-", site))


def collected(frames):
    frames = list(frames)
    return Recording(np.array([f.time for f in frames]), np.stack([f.rss for f in frames]))


def assert_same(found, expected):
    np.testing.assert_allclose(found.times, expected.times, rtol=0, atol=1e-5)
    np.testing.assert_array_equal(found.rss, expected.rss)
