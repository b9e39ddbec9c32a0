"""Set-up from the browser: one run at a time, from its recordings to its model."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from radioshadow.data.labels import Point
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.io.model_file import load_model, save_model
from radioshadow.model.trained import Model
from radioshadow.service.monitor import Monitor
from radioshadow.service.setup import guide, upkeep
from radioshadow.service.setup.archive import Archive
from radioshadow.service.setup.guide import SurveyFolder, Task
from radioshadow.service.setup.new_model import make_model, reasons_to_hold_back
from radioshadow.service.setup.run import Kind, Run, State, saved_runs
from radioshadow.service.setup.worker_process import Cancelled, run_in_process
from radioshadow.service.storage.site_merge import same_mesh

log = logging.getLogger(__name__)

FRESH_SECONDS = 15 * 60
"""A survey that starts this soon after a calibration takes its empty room from it."""


class Setup:
    """Commands return at once, or raise an InputError that says why they do not apply."""

    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor
        self.archive = Archive(monitor)
        self.run: Run | None = None
        self.error: str | None = None
        self.unfinished: Run | None = None
        """The last survey that was cancelled part of the way through."""
        self.lock = threading.RLock()
        self._calibration: SurveyFolder | None = None
        self._resume()

    def use_site(self, site: Site, replaced: Sequence[str] = ()) -> None:
        """If its boards have changed, the model is refitted. `replaced` are those that changed
        with nothing in the site to show it."""
        with self.lock:
            old, model, run = self.monitor.site, self.monitor.model, self.run
            replaced = [*replaced, *(upkeep.new_boards(model, site) if model else ())]
            if old and same_mesh(site, old) and not replaced:
                self.archive.use_site(site)
                return
            self.monitor.check_name(site)
            earlier = model and upkeep.model_as_it_runs(self.monitor)
            if run and run.state.kind == "refit":  # It starts afresh, with both sets of changes.
                earlier = load_model(run.folder.earlier_model_file)
                replaced += run.state.replaced
                self.cancel()
            self._require_idle("the nodes cannot be changed while ")
            self.archive.use_site(site)
            if earlier:
                listens = replaced or not upkeep.only_drops_nodes(earlier, site)
                run = self._new_run("refit", [guide.listen_in(earlier.period)] if listens else [])
                run.state.replaced = tuple(name for name in site.ids if name in replaced)
                self._begin(run, earlier)
                self._carry_on(run)

    def self_survey(self) -> None:
        with self.lock:
            run, earlier = self._new_run("self-survey", []), upkeep.model_as_it_runs(self.monitor)
            run.state.since = (self.archive.store.current or {}).get("made") or 0.0
            self._begin(run, earlier)
            self.finish()

    def return_to(self, name: str | None = None) -> None:
        """Use a model from the archive, or the one before the present one."""
        with self.lock:
            self._require_idle()
            self.archive.use_model(name)

    def calibrate(self, lead_in: float, seconds: float, keep_survey: bool) -> None:
        with self.lock:
            model = self.monitor.model
            run = self._new_run(
                "calibration", [guide.leave_empty(self.monitor.receiver.period, seconds)]
            )
            earlier = model if keep_survey and model and model.surveyed else None
            run.state.keep_survey = earlier is not None
            self._begin(run, earlier)
            self.record(lead_in)

    def survey(self, spacing: float, seconds: float, walks: bool, method: str) -> None:
        with self.lock:
            run, period = self._new_run("survey", []), self.monitor.receiver.period
            site = run.folder.site
            tasks = guide.plan_visits(site, guide.plan_spots(site, spacing), period, walks, seconds)
            if earlier := self._fresh_calibration(run.folder):
                run.folder.carry_on_from(earlier)
            else:
                tasks.insert(0, guide.leave_empty(period))
            run.state.tasks, run.state.method = tasks, method
            self._begin(run)

    def take_up_again(self) -> None:
        with self.lock:
            self._require_idle()
            if (run := self.unfinished) is None or not self._fits(run):
                raise InputError("there is no unfinished survey of these nodes")
            run.state.stage = "recording"
            self.unfinished = None
            self._begin(Run(run.state, run.folder))

    def record(
        self, lead_in: float, position: Point | None = None, step: int | None = None
    ) -> None:
        """Record the next task, at `position` (site units) if its own spot is taken."""
        with self.lock:
            run, task = self._waiting_task(step)
            if position and task.kind == "stand":
                spot = guide.on_the_floor(position, self.monitor.site or run.folder.site)
                task = run.state.tasks[run.step] = replace(task, position=spot)
            run.report("lead-in", 0, round(1000 * lead_in))
            self._start(run, partial(self._record, run, task, lead_in))

    def skip(self, step: int | None = None) -> None:
        with self.lock:
            run, task = self._waiting_task(step)
            if task.position is None:
                raise InputError("the empty room cannot be skipped")
            run.state.outcomes.append("skipped")
            self.error = None
            self._go_on(run)

    def back(self) -> None:
        """Return to a step that has just been skipped."""
        with self.lock:
            run = self._waiting_run()
            if run.state.outcomes[-1:] != ["skipped"]:
                raise InputError("the last step was not skipped")
            run.state.outcomes.pop()
            self.error = None
            run.save()

    def finish(self) -> None:
        with self.lock:
            run = self._waiting_run()
            if not run.can_finish:
                self.error = f"a survey needs at least {guide.FEWEST_PLACES} spots"
                raise InputError(self.error)
            run.report("Starting", 0, 1)
            self._start(run, partial(self._train, run))

    def cancel(self) -> None:
        """What has been recorded stays in its folder."""
        with self.lock:
            run = self.run
            self.close()
            if run:
                self.unfinished = run if run.folder.places else self.unfinished
                run.state.stage = "cancelled"
                run.save()

    def close(self) -> None:
        """Stop any recording or training, which the next start takes up again."""
        with self.lock:
            if self.run:
                self.run.stop.set()
            self.run = self.error = None

    def _resume(self) -> None:
        runs = saved_runs(self.archive.path)
        surveys = [(path, state) for path, state in runs if state.kind == "survey"]
        try:
            if surveys and surveys[0][1].stage == "cancelled":
                run = Run.reopen(*surveys[0])
                self.unfinished = run if run.folder.places else None
            for path, state in runs:
                if state.stage in ("recording", "training"):
                    return self._carry_on(Run.reopen(path, state))
        except (InputError, OSError) as error:
            self.error = f"what was under way before the restart cannot be taken up again: {error}"

    def _carry_on(self, run: Run) -> None:
        self.run = run
        if not self._fits(run):
            self.cancel()
            self.error = f"the {run.state.kind} was given up, as the nodes have changed since"
        elif run.can_finish and (run.state.stage == "training" or run.task is None):
            self.finish()
        elif run.state.kind == "refit":
            self.record(0)

    def _fits(self, run: Run) -> bool:
        return (site := self.monitor.site) is not None and same_mesh(run.folder.site, site)

    def _require_idle(self, what: str = "") -> None:
        if self.run:
            kind = self.run.state.kind
            raise InputError(f"{what}a {kind} is under way; finish or cancel it first")

    def _waiting_run(self) -> Run:
        if self.run is None or self.run.progress:
            raise InputError("no survey is waiting for that")
        return self.run

    def _waiting_task(self, step: int | None) -> tuple[Run, Task]:
        """`step` is the one that the user saw, so that a repeated request takes no other."""
        run = self._waiting_run()
        if run.task is None:
            raise InputError("the survey has no steps left")
        if step not in (None, run.step):
            raise InputError("that step is over already")
        return run, run.task

    def _new_run(self, kind: Kind, tasks: list[Task]) -> Run:
        self._require_idle()
        site, channels = self.monitor.site, self.monitor.channels
        if site is None:
            raise InputError("place the nodes first")
        folder = SurveyFolder(self.archive.new_path(kind), site, channels)
        return Run(State(kind=kind, channels=channels, tasks=tasks), folder)

    def _begin(self, run: Run, earlier: Model | None = None) -> None:
        """`earlier` is the model that the run builds on."""
        run.save()
        if earlier:
            save_model(earlier, run.folder.earlier_model_file)
        self.run, self.error = run, None

    def _fresh_calibration(self, survey: SurveyFolder) -> SurveyFolder | None:
        """The last calibration, if the model in use is still its own."""
        earlier, card = self._calibration, self.archive.store.current
        if not (earlier and card and card.get("folder") == earlier.path.name):
            return None
        fits = same_mesh(earlier.site, survey.site) and earlier.channels == survey.channels
        fresh = self.monitor.now() - earlier.spans[0].end < FRESH_SECONDS
        return earlier if fits and fresh else None

    def _start(self, run: Run, work: Callable[[], None]) -> None:
        kind = run.state.kind

        def attempt() -> None:
            try:
                work()
            except Cancelled:
                pass
            except (InputError, OSError) as error:
                self._fail(run, str(error))
            except Exception:
                log.exception("the %s failed", kind)
                self._fail(run, f"the {kind} failed; the service's log says why")

        self.error = None
        threading.Thread(target=attempt, name=kind, daemon=True).start()

    def _fail(self, run: Run, error: str) -> None:
        """A survey keeps what it has and waits at the same step."""
        with self.lock:
            if self.run is run:
                try:
                    if run.state.kind in ("calibration", "self-survey"):
                        self.cancel()
                    elif run.state.kind == "refit":
                        run.state.outcomes, run.state.stage = [], "recording"
                finally:
                    self.error, run.progress = error, None

    def _record(self, run: Run, task: Task, lead_in: float) -> None:
        run.resumed = False
        occupied = []

        def report(phase: str, done: int, total: int) -> None:
            run.report(phase, done, total)
            if phase == "recording":
                occupied.append(self.monitor.latest.fix.state == "occupied")

        with guide.frames_from(self.monitor.tap, run.stop) as frames:
            run.folder.record(task, frames, lead_in, report)
        if task.kind == "empty":
            run.state.seen = fmean(occupied)
        with self.lock:
            if self.run is run:
                run.state.outcomes.append("done")
                run.progress = None
                self._go_on(run)

    def _go_on(self, run: Run) -> None:
        run.save()
        if run.task is None:
            self.finish()

    def _train(self, run: Run) -> None:
        with self.lock:
            if self.run is not run:
                return
            run.state.stage = "training"
            run.save()
        learns_alone = run.state.kind == "self-survey"
        walking = upkeep.recent_walking(self.monitor, run) if learns_alone else []
        work = partial(make_model, run.folder, run.state, walking)
        card = run_in_process(work, run.report, run.stop)
        run.report("Swapping the model in", 1, 1)
        with self.lock:
            if self.run is not run:
                return
            card |= {"made": self.monitor.now(), "folder": run.folder.path.name}
            card["held_back"] = reasons_to_hold_back(
                card, self.archive.store.current, run.state.seen
            )
            self.archive.add(card)
            if not card["held_back"]:
                self.archive.use_model(card["folder"])
            self._calibration = run.folder if run.state.kind == "calibration" else None
            run.state.stage = "finished"
            run.save()
            run.folder.earlier_model_file.unlink(missing_ok=True)
            self.run = None
            if run.state.kind == "survey":
                self.unfinished = None
