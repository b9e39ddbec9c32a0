"""One site's pipeline, kept running: frames in; fixes, events and a recording out."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from radioshadow.arrays import Arrays
from radioshadow.data.fix import Fix, patience
from radioshadow.data.frames import Frame
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.model.trained import Model
from radioshadow.pipeline import Pipeline
from radioshadow.service.alerts.alarms import Rules
from radioshadow.service.alerts.events import Event, Kind
from radioshadow.service.alerts.panel import AlarmState, Panel
from radioshadow.service.alerts.troubles import MeshWatch, Trouble, node_troubles
from radioshadow.service.feed import Feed
from radioshadow.service.ingest.receiver import Layout, Receiver
from radioshadow.service.ingest.roster import HeardNode
from radioshadow.service.setup.rebaseline import Rebaseline
from radioshadow.service.storage.data_dir import DataDir
from radioshadow.service.storage.journal import Entry, Journal
from radioshadow.service.storage.memory import belongs_to, remember, resume
from radioshadow.service.storage.rolling import Checkpoint, RollingRecording
from radioshadow.service.storage.site_merge import same_mesh
from radioshadow.service.uptime import Uptime
from radioshadow.service.vacuum import Vacuum
from radioshadow.service.warm_up import warm_up
from radioshadow.step import Step

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 10.0
ARMING_SECONDS = 2.0
"""The longest that arming waits for the disk before it answers."""


@dataclass(frozen=True)
class Snapshot:
    """One frame and all that belongs with it. Without a model there is no step."""

    fix: Fix
    frame: Frame | None = None
    step: Step | None = None
    model: Model | None = None
    closed: float = 0.0
    """When the frame closed, on the monotonic clock."""


Observer = Callable[[Snapshot], Iterable[Event] | None]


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
        self.rules = rules or Rules()
        self.frames = 0
        self.failures = 0
        self.receiver = Receiver(site_name)
        self.feed = Feed(Snapshot(_blind(self.now())))
        self.observers: list[Observer] = []
        """Each is given every frame's snapshot, and may return events to be stored and, if they
        are alerts, sent. They run between frames, so they must not wait for disk or network."""
        self.alert_lists: list[Callable[[], Iterable[Event]]] = []
        """Each gives the alerts that some other part holds open."""
        self.refusal_lists: list[Callable[[], list[str]]] = []
        """Each gives what one broker does not let the service do."""
        rolling = RollingRecording(folder.path / "recording", recording_bytes)
        self.journal = Journal(rolling, self.store.faults)
        self._panel = Panel(self.store, self.rules, self.now())
        self.uptime = Uptime(self.store, self.now(), self.armed)
        self._vacuum = Vacuum(self.store)
        self._mesh = MeshWatch(self.receiver)
        self._lock = threading.RLock()
        self._pipeline: Pipeline | None = None
        self._layout: Layout | None = None
        self._checkpointed: float | None = None
        self._accused: tuple[tuple[str, ...], ...] = ()
        self._rebaseline = Rebaseline()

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
            return Snapshot(_blind(self.now()))
        return snapshot

    @property
    def taking_background(self) -> bool:
        return self._rebaseline.under_way

    @property
    def armed(self) -> bool:
        return self._panel.armed

    @property
    def alarm_state(self) -> AlarmState:
        """`triggered` from an intrusion's alert until it ends or the site is disarmed."""
        return self._panel.state

    @property
    def open_alerts(self) -> list[Event]:
        return [*self._panel.open_alerts, *(it for others in self.alert_lists for it in others())]

    @property
    def troubles(self) -> dict[str, Trouble]:
        """What is wrong with each node that is in use and not well."""
        site = self.site
        return node_troubles(self.latest.fix, site, self.receiver) if site else {}

    @property
    def vacuum_running(self) -> bool:
        return self._vacuum.running

    def now(self) -> float:
        return round(self.receiver.clock.now(), 3)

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
        pipeline = resume(model, memory := self.store.get_arrays("memory"))
        with self._lock:
            self._install(model.site, model, pipeline)
            if not belongs_to(model, memory):
                self._panel.background_replaced(self.now())
        self.note("model", f"Now using a {model.method} model of {len(model.site.nodes)} nodes.")

    def arm(self, armed: bool, by: str | None = None) -> None:
        """`by` says from where, as in "Disarmed from Home Assistant"."""
        self._panel.arm(armed, self.now(), by)
        self.store.damage.clear()  # The owner has been back since.
        self.store.settle(ARMING_SECONDS)

    def set_vacuum(self, running: bool) -> None:
        with self._lock:
            self._vacuum.set(running, self.now())

    def take_background(self, force: bool = False) -> float:
        """The room is empty now; `force` says so against the pipeline. Returns seconds to wait."""
        with self._lock:
            if self._pipeline is None:
                raise InputError("there is no model yet to take a background for")
            return self._rebaseline.begin(self._pipeline, force, self.receiver.period)

    def accept_shift(self, name: str) -> None:
        """The owner vouches for a node's new level. People may be at home."""
        with self._lock:
            if self._pipeline is None or self.model is None:
                raise InputError("there is no model yet, so no node has a level")
            if (index := self.model.site.index_of(name)) is None:
                raise InputError(f"the site has no node {name!r}")
            node = self.model.site.ids[index]
            self._pipeline.accept_shift(node)
            self._restart()
        # An alert, like disarming: it ends the suspicion of a node.
        self.note("background", f"Node {node}'s new level was accepted.", node, alert=True)

    def note(
        self, kind: Kind, message: str, subject: str | None = None, alert: bool = False
    ) -> None:
        """Store an event of this moment. An alert is sent out too."""
        event = Event(self.now(), kind, message, subject, alert)
        log.info("%s", event.loggable if alert or subject else message)
        self.store.add([event])

    def recording(self, start: float, end: float) -> Iterator[bytes]:
        """What the rolling recording still holds of a time range, as CSV, a frame at a time."""
        return self.journal.as_csv(start, end, self._recorded_layout())

    def forget_readings(self, start: float, end: float) -> None:
        self.journal.forget(start, end)

    def replay(self, start: float, end: float) -> Iterator[Step]:
        """A time range judged again, from the trust and background that the service had then."""
        layout, model = self._recorded_layout(), self.model
        if model is None:
            raise InputError("there is no model yet to replay with")
        return self.journal.replay(start, end, layout, model)

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self._mesh.check_source()
            self.uptime.beat(self.now())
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
            self._vacuum.lapse(frame.time)
            if self._pipeline and self._pipeline.vacuum_running != self.vacuum_running:
                self._pipeline.vacuum_running = self.vacuum_running
                self._restart()
            checkpoint = self._checkpoint(frame.time)
            step = self._judge(frame)
            fix = step.fix if step else _blind(frame.time)
            snapshot = Snapshot(fix, frame, step, self.model, closed)
            self.frames += 1
            alarms = self._raise_alarms(frame, fix, current.site)
            self.feed.publish(snapshot)
            events = self._tend_background(step) if step else []
            events += self._tell_observers(snapshot)
            self.store.add(events)
            for event in alarms + events:
                if event.alert:
                    log.warning("alert: %s", event.loggable)
            if checkpoint and checkpoint.memory:
                self.store.set_arrays("memory", checkpoint.memory)
            if not self.journal.add(Entry(frame, current, checkpoint)):
                self._checkpointed = None

    def close(self) -> None:
        with self._lock:
            if self._pipeline and self.model:
                self.store.set_arrays("memory", remember(self._pipeline, self.model))
            self._panel.save()
            self.uptime.stop(self.now())
        self.journal.close()

    def check_name(self, site: Site) -> None:
        if site.name != self.site_name:
            raise InputError(f"this service listens as site {self.site_name!r}, not {site.name!r}")

    def _install(self, site: Site, model: Model | None, pipeline: Pipeline | None) -> None:
        self.check_name(site)
        self.model, self._pipeline = model, pipeline
        self._checkpointed, self._rebaseline = None, Rebaseline()
        self.receiver.arrange(
            site, model.channels if model else None, model.period if model else None
        )

    def _recorded_layout(self) -> Layout:
        if self.receiver.layout is None:
            raise InputError("there is no site yet, so nothing has been recorded")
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
            self._count_failure("the pipeline")
            return None

    def _tell_observers(self, snapshot: Snapshot) -> list[Event]:
        events: list[Event] = []
        for observer in self.observers:
            try:
                events += observer(snapshot) or ()
            except Exception:  # The alarm must outlive a fault in anything that looks on.
                self._count_failure("an observer")
        return events

    def _count_failure(self, part: str) -> None:
        self.failures += 1
        if self.failures <= 3:
            log.exception("%s failed on a frame", part)

    def _raise_alarms(self, frame: Frame, fix: Fix, site: Site) -> list[Event]:
        if self.model is None and not self.armed:
            return []
        around = self._mesh.observe(frame, fix, site, self.store.faults.messages)
        return self._panel.observe(fix, site, around)

    def _tend_background(self, step: Step) -> list[Event]:
        if self.model is None or self._pipeline is None:
            return []
        events, memory = self._rebaseline.follow(step, self._pipeline, self.model)
        if memory:
            self._restart(memory)
            self._panel.background_replaced(step.fix.time)
        return events

    def _restart(self, memory: Arrays | None = None) -> None:
        """After the pipeline was told something: from a checkpoint, so that a replay agrees."""
        if self._pipeline and self.model:
            self._pipeline = resume(self.model, memory or remember(self._pipeline, self.model))
            self._checkpointed = None


def _blind(time: float) -> Fix:
    return Fix(time, "unknown", reason="blind")
