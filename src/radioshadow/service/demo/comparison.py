"""The service's pipeline against an undefended CNN, on the same frames."""

import threading
from collections import deque
from typing import Any

import numpy as np

from radioshadow.data.fix import Fix, Person
from radioshadow.data.labels import Point
from radioshadow.data.site import Site
from radioshadow.evaluation.metrics import compare
from radioshadow.model.trained import Model
from radioshadow.service.demo.places import Place
from radioshadow.service.demo.stage import Stage
from radioshadow.service.feed import Feed
from radioshadow.service.http.views import view_of
from radioshadow.service.monitor import Monitor
from radioshadow.step import Step

SCORED_SECONDS = 5.0


class Score:
    """How one contender has done lately, by the same rule as `evaluate`."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, bool]] = deque()

    def add(self, fix: Fix, truth: Point | None, site: Site) -> dict[str, Any]:
        recent = self._recent
        result = compare([fix], np.array([truth or (np.nan, np.nan)]), site)
        outcome = "unknown" if result.unknown[0] else "wrong" if result.wrong[0] else "right"
        recent.append((fix.time, outcome == "right"))
        while recent[0][0] < fix.time - SCORED_SECONDS:
            recent.popleft()
        return {
            "fix": fix.to_dict(),
            "outcome": outcome,
            "error": float(result.error[0]) if truth and fix.people else None,
            "right_share": sum(right for _, right in recent) / len(recent),
        }


class Comparison:
    def __init__(self, stage: Stage, monitor: Monitor) -> None:
        self._stage, self._monitor = stage, monitor
        self._defended, self._undefended = Score(), Score()
        self.training = "Training the CNN…"
        self.results: Feed[dict[str, Any]] = Feed({})

    def report_training(self, task: str, done: int, total: int) -> None:
        self.training = f"Training the CNN: {done / total:.0%}"

    def run(self, stop: threading.Event) -> None:
        seen = None
        while not stop.is_set():
            latest = self._monitor.feed.after(seen, 0.25)
            place = self._stage.place
            here = latest.model and latest.model.site == place.room.site
            if latest is not seen and latest.step and here:
                self.results.publish(self._judge(latest.step, place))
            seen = latest
        self.results.close()

    def _judge(self, step: Step, place: Place) -> dict[str, Any]:
        truth, cnn, site = self._stage.truth, place.cnn, place.room.site
        return {
            "view": view_of(step),
            "defended": self._defended.add(step.fix, truth, site),
            "undefended": cnn and self._undefended.add(_likeliest_class(cnn, step), truth, site),
        }


def _likeliest_class(cnn: Model, step: Step) -> Fix:
    """The network's own answer, as in the paper: a surveyed spot or the empty area."""
    assert cnn.classifier is not None
    best = cnn.classifier.log_probabilities((step.rss - cnn.background.mean)[None]).argmax()
    if best == len(cnn.spots):
        return Fix(step.fix.time, "empty")
    x, y = cnn.spots[best].tolist()
    return Fix(step.fix.time, "occupied", (Person(x, y, cnn.site.zone_at(x, y), 0.0),))
