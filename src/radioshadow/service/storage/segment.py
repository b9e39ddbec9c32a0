"""The files of the rolling recording, each about a minute of frames that replays by itself.

`<number>-<start in ms>.npz.xz` holds the pipeline's checkpoint and the packed frames. While a
segment is being written its frames go to a `.tail` file instead, as plain records.
"""

import io
import lzma
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from radioshadow.arrays import Arrays, Floats
from radioshadow.data.frames import Frame, Recording
from radioshadow.io.atomic import replacing
from radioshadow.io.recordings import read_recording
from radioshadow.service.ingest.receiver import Layout

NAME = re.compile(r"(\d+)-(\d+)\.(npz\.xz|csv\.gz)")
MEMORY = "memory "
# A small dictionary keeps the memory low; no context, since the readings are mostly noise.
FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 4, "dict_size": 1 << 20, "lc": 2, "pb": 0}]


@dataclass(frozen=True)
class Checkpoint:
    """What the pipeline remembered just before a frame."""

    memory: Arrays
    fresh: bool
    """The pipeline was built anew here, from that memory."""


@dataclass(frozen=True)
class Segment:
    path: Path
    number: int
    """Numbers keep their order when a clock does not."""
    start: float

    @classmethod
    def create(
        cls, folder: Path, number: int, start: float, layout: Layout, checkpoint: Checkpoint
    ) -> Self:
        milliseconds = int(start * 1000)
        segment = cls(folder / f"{number:08d}-{milliseconds}.npz.xz", number, milliseconds / 1000)
        segment._save(
            {MEMORY + name: array for name, array in checkpoint.memory.items()}
            | {
                "fresh": np.array(checkpoint.fresh),
                "nodes": np.array(layout.site.ids),
                "channels": np.array(layout.channels),
            }
        )
        return segment

    @property
    def companion(self) -> Path:
        return self.path.with_suffix("").with_suffix(".tail")

    def size(self) -> int:
        return sum(it.stat().st_size for it in (self.path, self.companion) if it.exists())

    def delete(self) -> None:
        self.companion.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)

    def append(self, records: bytes) -> None:
        with self.companion.open("ab") as file:
            file.write(records)

    def pack(self) -> None:
        if self.companion.exists():
            arrays, frames = self._load()
            self._save(arrays | {"time": frames.times} | _encode(frames.rss))
            self.companion.unlink()

    def read(self, layout: Layout) -> tuple[Checkpoint, Recording]:
        """Laid out for today's site: nodes are matched by id, and new ones have no readings."""
        arrays, frames = self._load()
        memory = {
            name.removeprefix(MEMORY): it for name, it in arrays.items() if name.startswith(MEMORY)
        }
        if (nodes := arrays["nodes"].tolist()) != list(layout.site.ids):
            order = [nodes.index(it) if it in nodes else -1 for it in layout.site.ids]
            padded = np.pad(frames.rss, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=np.nan)
            frames = Recording(frames.times, padded[:, :, order][..., order], frames.channels)
        return Checkpoint(memory, bool(arrays["fresh"])), frames.on_channels(layout.channels)

    def _load(self) -> tuple[Arrays, Recording]:
        # The tail first: if it has gone, the frames are in the packed file by now.
        try:
            tail = self.companion.read_bytes()
        except FileNotFoundError:
            tail = b""
        arrays = dict(np.load(io.BytesIO(lzma.decompress(self.path.read_bytes()))))
        channels, nodes = tuple(arrays["channels"].tolist()), len(arrays["nodes"])
        if "time" in arrays:
            return arrays, Recording(arrays["time"], _decode(arrays), channels)
        record = np.dtype([("time", "<f8"), ("rss", "<f4", (len(channels), nodes, nodes))])
        records = np.frombuffer(tail, record, len(tail) // record.itemsize)
        records = records[records["time"] >= self.start]  # A power cut may leave zeros.
        return arrays, Recording(records["time"], records["rss"], channels)

    def _save(self, arrays: Arrays) -> None:
        plain = io.BytesIO()
        np.savez(plain, allow_pickle=False, **arrays)
        with replacing(self.path) as file:
            file.write(lzma.compress(plain.getvalue(), filters=FILTERS))


class CsvSegment(Segment):
    """As version 0.1.0 wrote them: a native recording, with its checkpoint beside it."""

    @property
    def companion(self) -> Path:
        return self.path.with_suffix("").with_suffix(".npz")

    def pack(self) -> None:
        """They stay as they are until they are pruned."""

    def read(self, layout: Layout) -> tuple[Checkpoint, Recording]:
        recording = read_recording(self.path, layout.site, channels=layout.channels)
        with np.load(self.companion) as saved:
            memory = dict(saved)
        fresh = bool(memory.pop("fresh"))
        return Checkpoint(memory, fresh), recording


def segments_in(folder: Path) -> list[Segment]:
    found = [
        (CsvSegment if name[3] == "csv.gz" else Segment)(path, int(name[1]), int(name[2]) / 1000)
        for path in folder.glob("*")
        if (name := NAME.fullmatch(path.name))
    ]
    return sorted(found, key=lambda it: it.number)


def as_record(frame: Frame) -> bytes:
    return np.array(frame.time, "<f8").tobytes() + frame.rss.astype("<f4").tobytes()


def _encode(rss: Floats) -> Arrays:
    """Without loss: each reading's rank among those that occur, less its link's usual rank.

    Nearly all links then share a few small numbers, which is what compresses.
    """
    by_link = np.moveaxis(rss, 0, -1)
    heard = ~np.isnan(by_link)
    levels = np.unique(by_link[heard])
    ranks = np.searchsorted(levels, by_link) * heard
    usual = np.rint(ranks.sum(axis=-1) / np.maximum(heard.sum(axis=-1), 1)).astype(np.int32)
    kind = np.min_scalar_type(-len(levels) - 1)
    offsets = np.where(heard, ranks - usual[..., None], -len(levels))
    return {"levels": levels, "usual": usual, "offsets": np.ascontiguousarray(offsets, kind)}


def _decode(arrays: Arrays) -> Floats:
    levels, offsets = np.append(arrays["levels"], np.float32("nan")), arrays["offsets"]
    ranks = np.where(offsets == 1 - len(levels), -1, offsets + arrays["usual"][..., None])
    return np.ascontiguousarray(np.moveaxis(levels[ranks], -1, 0))
