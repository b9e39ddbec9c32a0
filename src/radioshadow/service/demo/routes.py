"""Routes for the demo's page. Only the demo has them."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Body
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import BaseModel, FiniteFloat

from radioshadow.service.demo.comparison import Comparison
from radioshadow.service.demo.places import PlaceName
from radioshadow.service.demo.stage import Stage
from radioshadow.service.http.views import server_sent
from radioshadow.service.monitor import Monitor

MOST_NOISE = 12


class Goal(BaseModel):
    position: tuple[FiniteFloat, FiniteFloat] | None


def routes(stage: Stage, comparison: Comparison, monitor: Monitor) -> APIRouter:
    router = APIRouter(prefix="/demo", include_in_schema=False)

    @router.get("/stream", response_class=EventSourceResponse)
    async def stream() -> AsyncIterator[ServerSentEvent]:
        async for results in comparison.results.stream():
            yield server_sent(results | stage.describe() | {"training": comparison.training})

    @router.post("/place")
    def place(name: Annotated[PlaceName, Body(embed=True)]) -> None:
        stage.move_to(name, monitor.swap)

    @router.post("/person")
    def person(goal: Goal) -> None:
        stage.send_person(goal.position)

    @router.post("/stroll")
    def stroll(strolling: Annotated[bool, Body(embed=True)]) -> None:
        stage.stroll(strolling)

    @router.post("/noise")
    def noise(decibels: Annotated[int, Body(embed=True, ge=0, le=MOST_NOISE)]) -> None:
        stage.add_noise(decibels)

    @router.post("/node")
    def node(node: Annotated[int, Body()], attack: Annotated[str | None, Body()] = None) -> None:
        stage.hold(node, attack)

    @router.post("/take")
    def take(attack: Annotated[str, Body()], count: Annotated[int, Body(ge=1)]) -> None:
        stage.take(attack, count)

    router.post("/free")(stage.free_all)
    return router
