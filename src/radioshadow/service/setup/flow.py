"""Set-up from the browser: one calibration or survey at a time, then its training."""

import logging
import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal

from radioshadow.data.labels import Point
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.localizers import DEFAULT_METHOD
from radioshadow.service.monitor import Monitor
from radioshadow.service.setup import guide
from radioshadow.service.setup.guide import SurveyFolder, Task
from radioshadow.service.setup.held_out import train_and_check
from radioshadow.service.setup.worker_process import Cancelled, run_in_process
from radioshadow.service.storage.model_store import ModelStore
from radioshadow.service.storage.site_merge import same_mesh

log = logging.getLogger(__name__)

FRESH_SECONDS = 15 * 60
"""A survey that starts this soon after a calibration takes its empty room from it."""


@dataclass
class Run:
    kind: Literal["calibration", "survey"]
    folder: SurveyFolder
    tasks: list[Task]
    method: str = DEFAULT_METHOD
    outcomes: list[Literal["done", "skipped"]] = field(default_factory=list)
    progress: tuple[str, int, int] | None = None
    """What its thread is doing; None while it waits for the user."""
    cancel: threading.Event = field(default_factory=threading.Event)

    @property
    def task(self) -> Task | None:
        return next(iter(self.tasks[len(self.outcomes) :]), None)

    @property
    def can_finish(self) -> bool:
        return self.kind == "calibration" or self.folder.places >= guide.FEWEST_PLACES

    def report(self, activity: str, done: int, total: int) -> None:
        self.progress = activity, done, total

    def describe(self) -> dict[str, Any]:
        """Lengths are in the site's units, and a countdown's `done` and `total` in seconds."""
        activity, done, total = self.progress or ("waiting", 0, 1)
        phase = activity if activity in ("waiting", "lead-in", "recording") else "training"
        unit = self.folder.site.metres_per_unit
        tasks = [
            {
                "kind": task.kind,
                "position": task.position and [value / unit for value in task.position],
                "destination": task.destination and [value / unit for value in task.destination],
                "outcome": self.outcomes[index] if index < len(self.outcomes) else None,
            }
            for index, task in enumerate(self.tasks)
        ]
        return {
            "kind": self.kind,
            "tasks": tasks,
            "current": len(self.outcomes),
            "can_finish": self.can_finish,
            "phase": phase,
            "activity": activity,
            "done": done / 1000,
            "total": max(total, 1) / 1000,
        }


class Setup:
    """Commands return at once, or raise an InputError that says why they do not apply."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self.model_store = ModelStore(monitor)
        self.run: Run | None = None
        self.error: str | None = None
        self._calibration: SurveyFolder | None = None
        self._lock = threading.RLock()

    def use_site(self, site: Site) -> None:
        with self._lock:
            self._require_idle()
            self.model_store.use_site(site)

    def roll_back(self) -> None:
        with self._lock:
            self._require_idle()
            self.model_store.roll_back()

    def calibrate(self, lead_in: float, seconds: float) -> None:
        with self._lock:
            task = guide.leave_empty(self.monitor.receiver.period, seconds)
            self.run = Run("calibration", self._new_folder("calibration"), [task])
            self.record(lead_in)

    def survey(self, spacing: float, seconds: float, walks: bool, method: str) -> None:
        with self._lock:
            folder, period = self._new_folder("survey"), self.monitor.receiver.period
            tasks = guide.plan_visits(
                guide.plan_spots(folder.site, spacing), period, walks, seconds
            )
            if earlier := self._fresh_calibration(folder):
                folder.carry_on_from(earlier)
            else:
                tasks.insert(0, guide.leave_empty(period))
            self.run, self.error = Run("survey", folder, tasks, method), None

    def record(self, lead_in: float, position: Point | None = None) -> None:
        """Record the next task, at `position` (site units) if its own spot is taken."""
        with self._lock:
            run, task = self._waiting_task()
            if position and task.kind == "stand":
                task = replace(task, position=guide.in_reach(position, run.folder.site))
                run.tasks[len(run.outcomes)] = task
            run.report("lead-in", 0, round(1000 * lead_in))
            self._start(run, partial(self._record, run, task, lead_in))

    def skip(self) -> None:
        with self._lock:
            run, task = self._waiting_task()
            if task.kind == "empty":
                raise InputError("the empty room cannot be skipped")
            run.outcomes.append("skipped")
            self.error = None
            if run.task is None:
                self.finish()

    def finish(self) -> None:
        with self._lock:
            run = self._waiting_run()
            if not run.can_finish:
                self.error = f"a survey needs at least {guide.FEWEST_PLACES} spots"
                raise InputError(self.error)
            run.report("Starting", 0, 1)
            self._start(run, partial(self._train, run))

    def cancel(self) -> None:
        """What has been recorded stays in its folder."""
        with self._lock:
            if self.run:
                self.run.cancel.set()
            self.run = self.error = None

    def _require_idle(self) -> None:
        if self.run:
            raise InputError(f"a {self.run.kind} is under way; finish or cancel it first")

    def _waiting_run(self) -> Run:
        if self.run is None or self.run.progress:
            raise InputError("no survey is waiting for that")
        return self.run

    def _waiting_task(self) -> tuple[Run, Task]:
        run = self._waiting_run()
        if run.task is None:
            raise InputError("the survey has no steps left")
        return run, run.task

    def _new_folder(self, kind: str) -> SurveyFolder:
        self._require_idle()
        monitor = self.monitor
        if monitor.site is None:
            raise InputError("place the nodes first")
        name = f"{datetime.fromtimestamp(monitor.now(), UTC):%Y%m%d-%H%M%S.%f}"[:-3]
        path = monitor.folder.path.resolve() / "setup" / f"{name}-{kind}"
        return SurveyFolder(path, monitor.site, monitor.channels)

    def _fresh_calibration(self, survey: SurveyFolder) -> SurveyFolder | None:
        """The last calibration, if the model in use is still its own."""
        earlier, card = self._calibration, self.model_store.current
        if not (earlier and card and card.get("folder") == earlier.path.name):
            return None
        fits = same_mesh(earlier.site, survey.site) and earlier.channels == survey.channels
        fresh = self.monitor.now() - earlier.spans[0].end < FRESH_SECONDS
        return earlier if fits and fresh else None

    def _start(self, run: Run, work: Callable[[], None]) -> None:
        def attempt() -> None:
            try:
                work()
            except Cancelled:
                pass
            except (InputError, OSError) as error:
                self._fail(run, str(error))
            except Exception:
                log.exception("the %s failed", run.kind)
                self._fail(run, f"the {run.kind} failed; the service's log says why")

        self.error = None
        threading.Thread(target=attempt, name=run.kind, daemon=True).start()

    def _fail(self, run: Run, error: str) -> None:
        """A survey keeps what it has and waits at the same step."""
        with self._lock:
            if self.run is run:
                self.error, run.progress = error, None
                if run.kind == "calibration":
                    self.run = None

    def _record(self, run: Run, task: Task, lead_in: float) -> None:
        with guide.frames_from(self.monitor.tap, run.cancel) as frames:
            run.folder.record(task, frames, lead_in, run.report)
        with self._lock:
            if self.run is run:
                run.outcomes.append("done")
                run.progress = None
                if run.task is None:
                    self.finish()

    def _train(self, run: Run) -> None:
        folder = run.folder
        work = partial(train_and_check, folder, run.method)
        check, notes = run_in_process(work, run.report, run.cancel)
        run.report("Swapping the model in", 1, 1)
        details = {
            "made": self.monitor.now(),
            "check": asdict(check),
            "notes": list(notes),
            "folder": folder.path.name,
            "command": folder.train_command(run.method),
        }
        with self._lock:
            if self.run is run:
                self.model_store.install(folder.model_file, details)
                self._calibration = folder if run.kind == "calibration" else None
                self.run = None
