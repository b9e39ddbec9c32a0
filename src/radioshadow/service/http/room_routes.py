"""Routes for looking at the room: live, in replay, and its floor plan."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Query, Request
from fastapi.responses import FileResponse, StreamingResponse
from fastapi.sse import EventSourceResponse, ServerSentEvent

from radioshadow.service.http.coverage import coverage_without
from radioshadow.service.http.incident import replay_around
from radioshadow.service.http.room import Room
from radioshadow.service.setup import floorplan
from radioshadow.service.setup.floorplan import Placement

SHORTEST_GAP = 0.04
"""Seconds between messages to one browser, when a replayed source runs faster than life."""


def routes(room: Room) -> APIRouter:
    router = APIRouter()

    @router.get("/room")
    def describe() -> dict[str, Any]:
        return room.describe()

    @router.post("/coverage")
    def coverage(lost: Annotated[set[str], Body()]) -> dict[str, Any] | None:
        return coverage_without(model, lost) if (model := room.monitor.model) else None

    @router.get("/stream", response_class=EventSourceResponse)
    async def stream(
        channel: Annotated[int | None, Query(ge=0)] = None,
    ) -> AsyncIterator[ServerSentEvent]:
        async for _ in room.monitor.feed.stream():
            yield room.message(channel)
            await asyncio.sleep(SHORTEST_GAP)

    @router.get("/replay")
    def replay(at: Annotated[float, Query(allow_inf_nan=False)]) -> StreamingResponse:
        return StreamingResponse(replay_around(room.monitor, at), media_type="application/x-ndjson")

    @router.get("/floorplan")
    def picture() -> FileResponse:
        if not room.floorplan.describe():
            raise HTTPException(404, "there is no floor plan")
        return FileResponse(room.floorplan.path, media_type="image/webp")

    @router.put("/floorplan")
    async def upload(request: Request, placement: Annotated[Placement, Query()]) -> None:
        if int(request.headers.get("content-length", 0)) > floorplan.MOST_BYTES:
            raise HTTPException(413, floorplan.TOO_LARGE)
        await asyncio.to_thread(room.floorplan.replace, await request.body(), placement)

    @router.patch("/floorplan")
    def move(placement: Placement) -> None:
        room.floorplan.move(placement)

    @router.delete("/floorplan")
    def remove() -> None:
        room.floorplan.remove()

    return router
