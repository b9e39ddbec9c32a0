"""The processor time that a tracked frame takes."""

import time
from collections import deque
from collections.abc import Iterator

from radioshadow.data.frames import Recording
from radioshadow.evaluation.scorecard.captures import Captures
from radioshadow.evaluation.scorecard.figure import Figure
from radioshadow.evaluation.scorecard.people import LAGS, two_walks
from radioshadow.io import datasets
from radioshadow.model.trained import Model
from radioshadow.pipeline import locate

REPEATS = 3
SPAN_FRAMES = 300


def frame_times(captures: Captures) -> Iterator[Figure]:
    basement = captures.basement
    surveyed, free = basement.surveyed.singles[0], basement.free.singles[0]
    eight = basement.surveyed.eight
    yield _timed("basement, one channel, surveyed", surveyed.model, surveyed.data.train, 0.25)
    yield _timed("basement, one channel, survey-free", free.model, free.data.train, 0.25)
    yield _timed("basement, eight channels, surveyed", eight.model, eight.data.train, None)
    walkers = two_walks(surveyed, LAGS[0])[0][: len(surveyed.data.train)]
    yield _timed("basement, one channel, two people", surveyed.model, walkers, 1)
    pair, (first, _) = datasets.span_pairs(captures.folder)[0]
    yield _timed("SPAN", captures.surveyed, captures.lingering(first, SPAN_FRAMES), 0.4)
    yield _timed("SPAN, two people", captures.surveyed, pair, 1)


def _timed(name: str, model: Model, recording: Recording, target: float | None) -> Figure:
    """The best of a few runs, as the first may compile."""
    seconds = []
    for _ in range(REPEATS):
        fixes, start = locate(model, recording), time.process_time()
        deque(fixes, maxlen=0)
        seconds.append(time.process_time() - start)
    return Figure(name, 1000 * min(seconds) / len(recording), " ms", "≤", target)
