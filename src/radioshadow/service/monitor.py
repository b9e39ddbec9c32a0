"""One site's pipeline, kept running: frames in; fixes, events and a recording out."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from radioshadow.arrays import Arrays
from radioshadow.data.fix import Fix, patience
from radioshadow.data.frames import Frame
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.model.trained import Model
from radioshadow.pipeline import Pipeline
from radioshadow.service.alerts.alarms import Alarms, Rules
from radioshadow.service.alerts.events import Event, Kind
from radioshadow.service.feed import Feed
from radioshadow.service.ingest.receiver import Layout, Receiver
from radioshadow.service.ingest.roster import HeardNode
from radioshadow.service.setup import rebaseline
from radioshadow.service.storage.data_dir import DataDir, same_mesh
from radioshadow.service.storage.frame_file import FrameRows
from radioshadow.service.storage.journal import Entry, Journal
from radioshadow.service.storage.memory import remember, resume
from radioshadow.service.storage.rolling import Checkpoint, RollingRecording
from radioshadow.service.warm_up import warm_up
from radioshadow.step import Step

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 10.0
WARM_UP_SECONDS = 10.0


@dataclass(frozen=True)
class Snapshot:
    """One frame and all that belongs with it. Without a model there is no step."""

    fix: Fix
    frame: Frame | None = None
    step: Step | None = None
    model: Model | None = None
    closed: float = 0.0
    """When the frame closed, on the monotonic clock."""


class Monitor:
    """Safe to call from any thread. It works with no model, and even no site, to be set up."""

    def __init__(
        self,
        folder: DataDir,
        site_name: str,
        simulated: bool = False,
        rules: Rules | None = None,
        recording_bytes: int = 500_000_000,
    ) -> None:
        self.folder = folder
        self.store = folder.store
        self.site_name = site_name
        self.simulated = simulated
        self.model: Model | None = None
        self.armed: bool = self.store.get("armed", False)
        self.frames = 0
        self.failures = 0
        self.receiver = Receiver(site_name)
        self.feed = Feed(Snapshot(Fix(self.now(), "unknown")))
        self._rolling = RollingRecording(folder.path / "recording", recording_bytes)
        self.journal = Journal(self.store, self._rolling)
        self._alarms = Alarms(rules or Rules())
        self._lock = threading.RLock()
        self._pipeline: Pipeline | None = None
        self._layout: Layout | None = None
        self._checkpointed: float | None = None
        self._accused: tuple[tuple[str, ...], ...] = ()
        self._rebaseline: rebaseline.Rebaseline | None = None
        self._shadow: rebaseline.Shadow | None = None

    @property
    def site(self) -> Site | None:
        return self.receiver.site

    @property
    def channels(self) -> tuple[str, ...]:
        return self.receiver.layout.channels if self.receiver.layout else ()

    @property
    def latest(self) -> Snapshot:
        """The newest frame's snapshot; `unknown` if frames have stopped being judged."""
        snapshot = self.feed.latest
        if time.monotonic() - snapshot.closed > patience(self.receiver.period):
            return Snapshot(Fix(round(self.now(), 3), "unknown"))
        return snapshot

    @property
    def taking_background(self) -> bool:
        return self._rebaseline is not None

    def now(self) -> float:
        return self.receiver.clock.now()

    def public_fix(self) -> dict[str, Any]:
        """The latest Fix as MQTT and HTTP carry it: simulated people are marked as such."""
        return self.latest.fix.to_dict() | ({"simulated": True} if self.simulated else {})

    def heard(self) -> list[HeardNode]:
        return self.receiver.heard()

    def tap(self, take: Callable[[Frame], object]) -> Callable[[], None]:
        """Hand every frame to `take`, which must not block, until the result is called."""
        return self.feed.tap(lambda snapshot: snapshot.frame and take(snapshot.frame))

    def use_site(self, site: Site) -> None:
        """Make frames for this site. The model stays only if the nodes are the same."""
        with self._lock:
            if self.model and self._pipeline and same_mesh(site, self.model.site):
                model = replace(self.model, site=site)
                self._install(site, model, resume(model, remember(self._pipeline, model)))
            else:
                self._install(site, None, None)

    def swap(self, model: Model) -> None:
        """Use this model, and its site, from the next frame on."""
        warm_up(model)
        pipeline = resume(model, self.store.get_arrays("memory"))
        with self._lock:
            self._install(model.site, model, pipeline)
        self.note("model", f"Now using a {model.method} model of {len(model.site.nodes)} nodes.")

    def arm(self, armed: bool) -> None:
        if armed != self.armed:
            self.store.set("armed", armed)
            self.armed = armed
            self.note("armed" if armed else "disarmed", "Armed." if armed else "Disarmed.")

    def take_background(self) -> float:
        """The room is empty now: learn it from the next frames. Returns the seconds that takes."""
        with self._lock:
            if self._pipeline is None:
                raise InputError("there is no model yet to take a background for")
            self._rebaseline = rebaseline.Rebaseline()
        return max(rebaseline.SECONDS, rebaseline.FRAMES * self.receiver.period)

    def note(self, kind: Kind, message: str) -> None:
        log.info("%s", message)
        self.store.add([Event(round(self.now(), 3), kind, message)])

    def recording(self, start: float, end: float) -> Iterator[bytes]:
        """What the rolling recording still holds of a time range, as CSV, a frame at a time."""
        layout, rows = self._settled_layout(), FrameRows()
        for _, frames in self._rolling.segments(start, end, layout):
            for frame in frames[(frames.times >= start) & (frames.times <= end)]:
                rows.write(frame, layout)
                yield rows.take()

    def replay(self, start: float, end: float) -> Iterator[Step]:
        """A time range judged again, from the trust and background that the service had then."""
        layout, model = self._settled_layout(), self.model
        if model is None:
            raise InputError("there is no model yet to replay with")
        pipeline = None
        for checkpoint, frames in self._rolling.segments(start - WARM_UP_SECONDS, end, layout):
            if pipeline is None or checkpoint.fresh:
                pipeline = resume(model, checkpoint.memory)
            steps = map(pipeline.step, frames[frames.times <= end])
            yield from (step for step in steps if step.fix.time >= start)

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            if taken := self.receiver.next_frame():
                self.step(*taken)

    def step(self, frame: Frame, layout: Layout | None = None) -> None:
        """Judge one frame, unless it was laid out for nodes that have since changed."""
        closed = time.monotonic()
        with self._lock:
            current = self.receiver.layout
            if current is None or (layout or current) != current:
                return
            if current != self._layout:
                self._layout, self._checkpointed = current, None
            checkpoint = self._checkpoint(frame.time)
            step = self._judge(frame)
            fix = step.fix if step else Fix(frame.time, "unknown")
            self.frames += 1
            self.feed.publish(Snapshot(fix, frame, step, self.model, closed))
            events = self._tend_background(step) if step else []
            events += self._raise_alarms(fix, current.site)
            for event in events:
                if event.alert:
                    log.warning("alert: %s", event.loggable)
            self.journal.add(Entry(frame, current, events, checkpoint))

    def close(self) -> None:
        self.journal.close()
        with self._lock:
            if self._pipeline and self.model:
                self.store.set_arrays("memory", remember(self._pipeline, self.model))

    def check_name(self, site: Site) -> None:
        if site.name != self.site_name:
            raise InputError(f"this service listens as site {self.site_name!r}, not {site.name!r}")

    def _install(self, site: Site, model: Model | None, pipeline: Pipeline | None) -> None:
        self.check_name(site)
        self.model, self._pipeline = model, pipeline
        self._checkpointed = self._rebaseline = self._shadow = None
        self.receiver.arrange(
            site, model.channels if model else None, model.period if model else None
        )

    def _settled_layout(self) -> Layout:
        if self.receiver.layout is None:
            raise InputError("there is no site yet, so nothing has been recorded")
        self.journal.settle()
        return self.receiver.layout

    def _checkpoint(self, now: float) -> Checkpoint | None:
        """The pipeline's memory, when it is new, some time has passed or trust has turned."""
        fix, fresh = self.feed.latest.fix, self._checkpointed is None
        waited = now - (self._checkpointed or 0.0)
        turned = (fix.dead, fix.suspect) != self._accused and waited >= 1
        if not (fresh or turned or waited >= CHECKPOINT_SECONDS):
            return None
        self._checkpointed, self._accused = now, (fix.dead, fix.suspect)
        memory = remember(self._pipeline, self.model) if self._pipeline and self.model else {}
        return Checkpoint(memory, fresh)

    def _judge(self, frame: Frame) -> Step | None:
        if self._pipeline is None or self.model is None:
            return None
        try:
            return self._pipeline.step(frame)
        except Exception:
            # Unattended, a fault must read as `unknown` and raise the blind alert, not end it all.
            self.failures += 1
            if self.failures <= 3:
                log.exception("the pipeline failed on a frame")
            return None

    def _raise_alarms(self, fix: Fix, site: Site) -> list[Event]:
        if self.model is None and not self.armed:
            return []
        troubles = dict.fromkeys(self.receiver.flooding, "it floods the broker")
        troubles |= dict.fromkeys(self.receiver.shared, "several boards share its id")
        return self._alarms.observe(fix, site, self.armed, self.receiver.period, troubles)

    def _tend_background(self, step: Step) -> list[Event]:
        now, model, pipeline = step.fix.time, self.model, self._pipeline
        if model is None or pipeline is None:
            return []
        if (shadow := self._shadow) and now < shadow.expires and shadow.has_gone(step):
            self._restart(model, shadow.memory, None)
            message = "Went back to the old background: someone was there for the new one."
            return [Event(now, "background", message, alert=True)]
        if (taken := self._rebaseline) is None or not taken.add(step):
            return []
        self._rebaseline, shadow = None, taken.shadow(remember(pipeline, model))
        try:
            pipeline.rebase(taken.recording(model.channels))
        except InputError as error:
            return [Event(now, "background", f"Kept the old background: {error}.", alert=True)]
        self._restart(model, remember(pipeline, model), shadow)
        return [Event(now, "background", "Took a new background of the empty area.")]

    def _restart(self, model: Model, memory: Arrays, shadow: rebaseline.Shadow | None) -> None:
        """From a checkpoint, so that a replay starts from just the same."""
        self._pipeline, self._shadow, self._checkpointed = resume(model, memory), shadow, None
