"""Routes for the set-up flow."""

from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel, Field, FiniteFloat

from radioshadow.errors import InputError
from radioshadow.io.site_file import parse_site
from radioshadow.localizers import DEFAULT_METHOD, METHODS
from radioshadow.service.http.room import Room
from radioshadow.service.setup import guide
from radioshadow.service.setup.flow import Setup

LeadIn = Annotated[float, Field(ge=0, le=300)]
Seconds = Annotated[float, Field(gt=0, le=300)]


class Calibration(BaseModel):
    lead_in: LeadIn
    seconds: Seconds = guide.EMPTY_SECONDS


class Survey(BaseModel):
    spacing: float = Field(ge=0.1, le=100)
    seconds: Seconds = guide.STAND_SECONDS
    walks: bool = True
    method: str = DEFAULT_METHOD


class Take(BaseModel):
    lead_in: LeadIn
    position: tuple[FiniteFloat, FiniteFloat] | None = None


def routes(setup: Setup, room: Room) -> APIRouter:
    router = APIRouter(prefix="/setup")

    @router.get("")
    def status() -> dict[str, Any]:
        run = setup.run  # Read first: once it has ended, the model_store already holds its model.
        return {
            "run": run and run.describe(),
            "error": setup.error,
            "current": setup.model_store.current,
            "previous": setup.model_store.previous,
            "heard": setup.monitor.heard(),
            "methods": list(METHODS),
            "revision": room.revision,
        }

    @router.put("/site")
    def site(site: Annotated[dict[str, Any], Body()]) -> None:
        setup.use_site(parse_site(site))

    @router.post("/calibration")
    def calibration(wanted: Calibration) -> None:
        setup.calibrate(wanted.lead_in, wanted.seconds)

    @router.post("/survey")
    def survey(wanted: Survey) -> None:
        if wanted.method not in METHODS:
            raise InputError(f"there is no method {wanted.method!r}")
        setup.survey(wanted.spacing, wanted.seconds, wanted.walks, wanted.method)

    @router.post("/record")
    def record(take: Take) -> None:
        setup.record(take.lead_in, take.position)

    router.post("/skip")(setup.skip)
    router.post("/finish")(setup.finish)
    router.post("/cancel")(setup.cancel)
    router.post("/rollback")(setup.roll_back)
    return router
