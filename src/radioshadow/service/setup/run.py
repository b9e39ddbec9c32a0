"""One calibration, survey or other piece of set-up, saved so that it outlives the process."""

import logging
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel

from radioshadow.data.site import Site
from radioshadow.io.atomic import replacing
from radioshadow.localizers import DEFAULT_METHOD
from radioshadow.service.setup import guide
from radioshadow.service.setup.guide import SurveyFolder, Task

log = logging.getLogger(__name__)

Kind = Literal["calibration", "survey", "refit", "self-survey"]
STATE_FILE = "run.json"


class State(BaseModel):
    kind: Kind
    channels: tuple[str, ...]
    tasks: list[Task]
    method: str = DEFAULT_METHOD
    keep_survey: bool = False
    """Whether a calibration only renews the background of the model in use."""
    replaced: tuple[str, ...] = ()
    """The nodes whose boards are new, for a refit."""
    since: float = 0.0
    """When the model that a self-survey builds on was made."""
    seen: float = 0.0
    """The share of the empty recording in which the model in use saw someone."""
    outcomes: list[Literal["done", "skipped"]] = []
    stage: Literal["recording", "training", "cancelled", "finished"] = "recording"


@dataclass
class Run:
    state: State
    folder: SurveyFolder
    resumed: bool = False
    progress: tuple[str, int, int] | None = None
    """What its thread is doing; None while it waits for the user."""
    stop: threading.Event = field(default_factory=threading.Event)

    @classmethod
    def reopen(cls, path: Path, state: State) -> Self:
        return cls(state, SurveyFolder.reopen(path, state.channels), resumed=True)

    @property
    def step(self) -> int:
        return len(self.state.outcomes)

    @property
    def task(self) -> Task | None:
        return next(iter(self.state.tasks[self.step :]), None)

    @property
    def can_finish(self) -> bool:
        if self.state.kind == "survey":
            return self.folder.places >= guide.FEWEST_PLACES
        return self.task is None

    def save(self) -> None:
        self.folder.create()
        with replacing(self.folder.path / STATE_FILE) as file:
            file.write(self.state.model_dump_json().encode())

    def report(self, activity: str, done: int, total: int) -> None:
        self.progress = activity, done, total

    def describe(self, site: Site) -> dict[str, Any]:
        """Lengths are in the site's units, and a countdown's `done` and `total` in seconds."""
        activity, done, total = self.progress or ("waiting", 0, 1)
        phase = activity if activity in ("waiting", "lead-in", "recording") else "training"
        unit, outcomes = site.metres_per_unit, list(self.state.outcomes)
        tasks = [
            {
                "kind": task.kind,
                "position": task.position and [value / unit for value in task.position],
                "destination": task.destination and [value / unit for value in task.destination],
                "outcome": outcomes[index] if index < len(outcomes) else None,
            }
            for index, task in enumerate(self.state.tasks)
        ]
        return {
            "kind": self.state.kind,
            "tasks": tasks,
            "current": len(outcomes),
            "can_finish": self.can_finish,
            "resumed": self.resumed,
            "phase": phase,
            "activity": activity,
            "done": done / 1000,
            "total": max(total, 1) / 1000,
        }


def saved_runs(folder: Path) -> list[tuple[Path, State]]:
    """The runs under a folder, newest first."""
    runs = []
    for file in sorted(folder.glob(f"*/{STATE_FILE}"), reverse=True):
        try:
            runs.append((file.parent, State.model_validate_json(file.read_bytes())))
        except (ValueError, OSError):
            log.warning("%s is damaged, so that run cannot be taken up again", file)
    return runs
