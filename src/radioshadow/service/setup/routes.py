"""Routes for the set-up flow."""

from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field, FiniteFloat

from radioshadow.errors import InputError
from radioshadow.io.site_file import parse_site, read_site
from radioshadow.localizers import DEFAULT_METHOD, METHODS
from radioshadow.model.coverage import watched_floor
from radioshadow.service.http.coverage import describe_coverage
from radioshadow.service.http.room import Room, version_of
from radioshadow.service.setup import guide
from radioshadow.service.setup.flow import Setup

LeadIn = Annotated[float, Field(ge=0, le=300)]
SiteBody = Annotated[dict[str, Any], Body()]
Seconds = Annotated[float, Field(gt=0, le=300)]


class Calibration(BaseModel):
    lead_in: LeadIn
    seconds: Seconds = guide.EMPTY_SECONDS
    keep_survey: bool = True


class Survey(BaseModel):
    spacing: float = Field(ge=0.1, le=100)
    seconds: Seconds = guide.STAND_SECONDS
    walks: bool = True
    method: str = DEFAULT_METHOD


class Step(BaseModel):
    step: int | None = None


class Take(Step):
    lead_in: LeadIn
    position: tuple[FiniteFloat, FiniteFloat] | None = None


def routes(setup: Setup, room: Room) -> APIRouter:
    router = APIRouter(prefix="/setup")

    @router.get("")
    def status() -> dict[str, Any]:
        with setup.lock:  # A run that has ended has left its model or its error by now.
            run, error = setup.run, setup.error
        site, current = setup.monitor.site, setup.archive.store.current
        in_use = current and current.get("folder")
        return {
            "run": run and site and run.describe(site),
            "error": error,
            "unfinished": (unfinished := setup.unfinished) and unfinished.folder.places,
            "current": current,
            "previous": setup.archive.store.previous,
            "others": [card for card in setup.archive.cards() if card["folder"] != in_use],
            "heard": setup.monitor.heard(),
            "methods": list(METHODS),
            "revision": room.revision,
        }

    @router.put("/site")
    def site(site: SiteBody, version: str | None = None) -> None:
        """`version` is that of the site which was edited, so that no other edit is overwritten."""
        with setup.lock:
            if version not in (None, version_of(setup.monitor.site)):
                raise HTTPException(409, "the site has been changed on another device")
            setup.use_site(parse_site(site))

    router.get("/sites")(setup.archive.sites)

    @router.get("/site-file")
    def site_file() -> FileResponse:
        if not (file := setup.monitor.folder.site_file).exists():
            raise HTTPException(404, "there is no site yet")
        return FileResponse(file, media_type="application/toml", filename=file.name)

    @router.post("/site-file")
    def read_site_file(content: Annotated[bytes, Body()]) -> dict[str, Any]:
        """The site in a file, for the editor. Nothing is saved."""
        with NamedTemporaryFile() as file:
            Path(file.name).write_bytes(content)
            try:
                return read_site(file.name).model_dump(exclude_none=True)
            except InputError as error:
                raise InputError(str(error).replace(file.name, "the site file")) from None

    @router.post("/coverage")
    def coverage(draft: SiteBody) -> dict[str, Any]:
        site = parse_site(draft)
        return describe_coverage(site, *watched_floor(site))

    @router.post("/refit")
    def refit(replaced: Annotated[list[str], Body(embed=True, min_length=1)]) -> None:
        with setup.lock:
            model = setup.monitor.model
            if model is None or not set(replaced) <= set(model.site.ids):
                raise InputError("there is no model with such a node")
            setup.use_site(model.site, replaced)

    @router.post("/calibration")
    def calibration(wanted: Calibration) -> None:
        setup.calibrate(wanted.lead_in, wanted.seconds, wanted.keep_survey)

    @router.post("/survey")
    def survey(wanted: Survey) -> None:
        if wanted.method not in METHODS:
            raise InputError(f"there is no method {wanted.method!r}")
        setup.survey(wanted.spacing, wanted.seconds, wanted.walks, wanted.method)

    @router.post("/record")
    def record(take: Take) -> None:
        setup.record(take.lead_in, take.position, take.step)

    @router.post("/skip")
    def skip(seen: Step | None = None) -> None:
        setup.skip(seen.step if seen else None)

    @router.post("/rollback")
    def return_to(folder: Annotated[str | None, Body(embed=True)] = None) -> None:
        setup.return_to(folder)

    router.post("/self-survey")(setup.self_survey)
    router.post("/back")(setup.back)
    router.post("/finish")(setup.finish)
    router.post("/cancel")(setup.cancel)
    router.post("/resume")(setup.take_up_again)
    return router
