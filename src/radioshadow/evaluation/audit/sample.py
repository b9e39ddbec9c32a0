"""Drawing the frames to attack from a recording of any length."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from radioshadow.arrays import Floats, Ints
from radioshadow.data.frames import Frame, Recording
from radioshadow.data.labels import Labels
from radioshadow.errors import InputError
from radioshadow.evaluation.metrics import labelled_batches
from radioshadow.progress import Progress

OCCUPIED_PER_EMPTY = 4


@dataclass(frozen=True)
class Sample:
    """Labelled frames in time order."""

    frames: list[Frame]
    truth: Floats
    numbers: Ints
    """Each frame's lot. The lowest are drawn first, so a small sample lies within a larger."""

    @property
    def recording(self) -> Recording:
        return stacked(self.frames)

    def at_most(self, occupied: int, empty: int | None = None) -> "Sample":
        """So many frames with a person, and by default a quarter as many without."""
        empty = -(-occupied // OCCUPIED_PER_EMPTY) if empty is None else empty
        order = np.argsort(self.numbers)
        nobody = np.isnan(self.truth[order, 0])
        kept = np.sort(np.concatenate([order[~nobody][:occupied], order[nobody][:empty]]))
        return Sample([self.frames[row] for row in kept], self.truth[kept], self.numbers[kept])

    def split(self, size: int) -> list["Sample"]:
        parts = (slice(start, start + size) for start in range(0, len(self.frames), size))
        return [Sample(self.frames[part], self.truth[part], self.numbers[part]) for part in parts]


def stacked(frames: Iterable[Frame]) -> Recording:
    times, rss = zip(*((frame.time, frame.rss) for frame in frames), strict=True)
    return Recording(np.array(times), np.stack(rss))


def draw_sample(
    stream: Iterable[Frame], labels: Labels, occupied: int, seed: int, progress: Progress
) -> Sample:
    """An even random choice of the labelled frames, never holding many more than it returns."""
    rng = np.random.default_rng(seed)
    sample = Sample([], np.empty((0, 2)), np.empty(0, np.int64))
    for frames, truth in labelled_batches(stream, labels, "Reading", progress):
        sample = Sample(
            # A view would keep alive the whole block that its frame was read in.
            sample.frames + [Frame(frame.time, frame.rss.copy()) for frame in frames],
            np.concatenate([sample.truth, truth]),
            np.concatenate([sample.numbers, rng.integers(2**62, size=len(frames))]),
        ).at_most(occupied)
    if np.isnan(sample.truth).all():
        raise InputError("the labels place nobody in the recording: there is no answer to attack")
    return sample
