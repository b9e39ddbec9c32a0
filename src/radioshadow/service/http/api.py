"""The HTTP API."""

import json
from collections.abc import AsyncIterator, Iterator
from importlib.metadata import version
from itertools import chain
from typing import Annotated, Any, Literal, TypeVar

import jinja2
from fastapi import APIRouter, FastAPI, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, StreamingResponse
from fastapi.sse import EventSourceResponse, ServerSentEvent
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, StrictBool

from radioshadow.data.fix import Fix
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.service.alerts.alarms import is_blind
from radioshadow.service.alerts.events import Event, Kind
from radioshadow.service.alerts.panel import AlarmState
from radioshadow.service.alerts.troubles import Trouble
from radioshadow.service.http.access import Access, Gate
from radioshadow.service.http.metrics import registry_for
from radioshadow.service.ingest.roster import HeardNode
from radioshadow.service.monitor import Monitor
from radioshadow.service.setup.rebaseline import SomeoneInsideError

T = TypeVar("T")
EventId = Annotated[int, Query(ge=0, lt=2**63)]
Time = Annotated[float, Query(allow_inf_nan=False, description="Unix time")]
OptionalTime = Annotated[float | None, Query(allow_inf_nan=False, description="Unix time")]


class Armed(BaseModel):
    armed: StrictBool


class Vacuum(BaseModel):
    running: StrictBool


class Accepted(BaseModel):
    node: str


class Background(BaseModel):
    seconds: float


class Health(BaseModel):
    status: Literal["ok", "setup", "failing"]
    problems: list[str]


class Status(BaseModel):
    name: str
    time: float
    simulated: bool
    signed_in: bool
    """Whether the request came with a session, which `POST /logout` would end."""
    armed: bool
    alarm: AlarmState
    guarded_zones: tuple[str, ...]
    """Where a person is an intruder. With none, everywhere."""
    open_alerts: list[Event]
    troubles: dict[str, Trouble]
    """What is wrong with each node that is in use and not well."""
    unauthenticated: list[str]
    """Nodes whose readings any transmitter in range could imitate."""
    problems: list[str]
    vacuum_running: bool
    taking_background: bool
    site: Site | None
    method: str | None
    channels: tuple[str, ...]
    period: float
    connected: bool
    frames: int
    reports: int
    dropped: dict[str, int]


def create_app(monitor: Monitor, access: Access | None = None) -> FastAPI:
    """The API. Whatever is added to the app later stands behind the same gate."""
    # FastAPI's own documentation pages would run scripts from the internet beside the token.
    app = FastAPI(
        title="radioshadow", version=version("radioshadow"), docs_url=None, redoc_url=None
    )
    app.add_middleware(Gate, access=access or Access(), store=monitor.store)
    for routes in (_live_routes, _history_routes, _operations_routes):
        app.include_router(routes(monitor))

    @app.exception_handler(InputError)
    def explain(request: Request, error: InputError) -> Response:
        return JSONResponse(
            {"detail": str(error)}, 409 if isinstance(error, SomeoneInsideError) else 400
        )

    @app.exception_handler(OSError)
    def blame_the_disk(request: Request, error: OSError) -> Response:
        return JSONResponse({"detail": f"the disk failed: {error.strerror or error}"}, 507)

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True)
        return HTMLResponse(pages.get_template("api.html").render(app.openapi()))

    return app


def _live_routes(monitor: Monitor) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/fix", responses={200: {"model": Fix}}, response_model=None)
    async def fix() -> dict[str, Any]:
        """The latest answer."""
        return monitor.public_fix()

    @router.get("/stream", response_class=EventSourceResponse)
    async def stream() -> AsyncIterator[ServerSentEvent]:
        """Server-sent events: the latest Fix as it changes and at least once a second, and each
        new Event, named `event`. A slow reader skips fixes but no events."""
        told = monitor.store.newest_event
        async for _ in monitor.feed.stream():
            yield ServerSentEvent(raw_data=json.dumps(monitor.public_fix()))
            if (newest := monitor.store.newest_event) > told:
                for event in reversed(monitor.store.events(newest - told, newest + 1, told)):
                    yield ServerSentEvent(raw_data=json.dumps(vars(event)), event="event")
                told = newest

    @router.get("/status")
    def status(request: Request) -> Status:
        """The alarm, what is wrong, the site, the model and the counts of messages."""
        return Status(
            name=monitor.site_name,
            time=monitor.now(),
            simulated=monitor.simulated,
            signed_in=request.state.signed_in,
            armed=monitor.armed,
            alarm=monitor.alarm_state,
            guarded_zones=monitor.rules.guarded(site) if (site := monitor.site) else (),
            open_alerts=monitor.open_alerts,
            troubles=monitor.troubles,
            unauthenticated=sorted(monitor.receiver.unauthenticated),
            problems=_problems(monitor),
            vacuum_running=monitor.vacuum_running,
            taking_background=monitor.taking_background,
            site=monitor.site,
            method=model.method if (model := monitor.model) else None,
            channels=monitor.channels,
            period=monitor.receiver.period,
            connected=monitor.receiver.connected,
            frames=monitor.frames,
            reports=monitor.receiver.accepted,
            dropped=dict(monitor.receiver.dropped.items()),
        )

    @router.get("/nodes")
    def nodes() -> list[HeardNode]:
        """Every node that has reported, in the site or not."""
        return monitor.heard()

    @router.post("/nodes/{node}/accept")
    def accept(node: str) -> Accepted:
        """Accept the new level of a node that was moved or replaced. People may be at home."""
        monitor.accept_shift(node)
        return Accepted(node=node)

    @router.put("/armed")
    def arm(wanted: Armed) -> Armed:
        """Arm or disarm the intrusion alert."""
        monitor.arm(wanted.armed)
        return wanted

    @router.put("/vacuum")
    def vacuum(wanted: Vacuum) -> Vacuum:
        """Say whether the robot vacuum is running. That it is lapses after three hours."""
        monitor.set_vacuum(wanted.running)
        return wanted

    @router.post("/background", status_code=202)
    def take_background(force: bool = False) -> Background:
        """The room is empty now: take a new background from the next `seconds` of frames.
        409 while someone seems to be inside, unless `force` overrules that."""
        return Background(seconds=monitor.take_background(force))

    return router


def _history_routes(monitor: Monitor) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/events")
    def events(
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
        before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
        after: EventId = 0,
        kind: Annotated[list[Kind] | None, Query(description="May be repeated")] = None,
        start: OptionalTime = None,
        end: OptionalTime = None,
        alert: bool | None = None,
    ) -> list[Event]:
        """The newest events with ids between `after` and `before`, newest first: only those of a
        `kind`, from `start` up to `end`, or that are alerts, if asked."""
        return monitor.store.events(
            limit, before, after, kinds=kind or (), start=start, end=end, alert=alert
        )

    @router.get("/replay", responses={200: {"model": list[Fix]}}, response_model=None)
    def replay(start: Time, end: Time) -> Response:
        """The fixes of a time range, judged again from the rolling recording."""
        fixes = (json.dumps(step.fix.to_dict()) for step in monitor.replay(start, end))
        first = _first(fixes)
        pieces = chain([f"[{first}"], (f",{fix}" for fix in fixes), ["]"])
        return StreamingResponse(pieces, media_type="application/json")

    @router.get("/recording", response_class=StreamingResponse)
    def recording(start: Time, end: Time) -> StreamingResponse:
        """The frames of a time range, as a native CSV recording."""
        rows = monitor.recording(start, end)
        return StreamingResponse(chain([_first(rows)], rows), media_type="text/csv")

    return router


def _operations_routes(monitor: Monitor) -> APIRouter:
    router, registry = APIRouter(), registry_for(monitor)

    @router.get("/health", responses={503: {"model": Health}})
    def health(response: Response) -> Health:
        """503 while the source is down, the mesh is blind or the disk cannot be written."""
        problems = _problems(monitor)
        response.status_code = 503 if problems else 200
        working: Literal["ok", "setup"] = "ok" if monitor.model else "setup"
        return Health(status="failing" if problems else working, problems=problems)

    @router.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """Prometheus metrics."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return router


def _first(pieces: Iterator[T]) -> T:
    """Taken before the reply starts, while an error can still be told."""
    for piece in pieces:
        return piece
    raise InputError("the rolling recording holds nothing of that time")


def _problems(monitor: Monitor) -> list[str]:
    problems = monitor.store.faults.messages + monitor.store.damage
    problems += [it for refusals in monitor.refusal_lists for it in refusals()]
    if not monitor.receiver.connected:
        problems.append("the source is not connected")
    if monitor.model and is_blind(monitor.latest.fix):
        problems.append("the mesh is blind")
    return problems
