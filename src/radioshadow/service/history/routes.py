"""The history over HTTP: the API, and the days that the dashboard draws."""

import csv
import io
import math
from itertools import pairwise
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StrictInt

from radioshadow.errors import InputError
from radioshadow.limits import MAX_HISTORY_DAYS, MAX_TIME
from radioshadow.service.history.history import History
from radioshadow.service.history.local_time import LocalTime, TimeZoneName
from radioshadow.service.history.presence import Gap
from radioshadow.service.history.spans import Span, within
from radioshadow.service.history.summary import CAUSES, summarise

UnixTime = Annotated[FiniteFloat, Field(ge=0, le=MAX_TIME)]


class Range(BaseModel):
    """Unix times. A misspelt name is refused, since without it the range is everything."""

    model_config = ConfigDict(extra="forbid")
    start: FiniteFloat | None = None
    end: FiniteFloat | None = None

    @property
    def bounds(self) -> tuple[float, float]:
        start = -math.inf if self.start is None else self.start
        end = math.inf if self.end is None else self.end
        if start > end:
            raise InputError("start is after end")
        return start, end


class VisitsQuery(Range):
    gaps: bool = False


class ExportQuery(Range):
    timezone: TimeZoneName | None = None


class Visit(BaseModel):
    zone: str | None
    start: float
    end: float
    gap: Gap | None = Field(None, description="Only on a time when nothing could be seen: why.")


class Retention(BaseModel):
    days: StrictInt = Field(ge=1, le=MAX_HISTORY_DAYS)


def routes(history: History) -> APIRouter:
    router = APIRouter()

    @router.get("/api/visits", responses={200: {"model": list[Visit]}})
    def visits(query: Annotated[VisitsQuery, Query()]) -> list[dict[str, Any]]:
        """The visits to zones that reach into a time range, oldest first; by default, all that
        are kept. With `gaps`, also the times when nothing could be seen."""
        return [
            {"zone": it.zone, "start": it.start, "end": it.end}
            | ({"gap": it.condition} if it.is_gap else {})
            for it in history.spans(*query.bounds)
            if it.condition == "occupied" or (query.gaps and it.is_gap)
        ]

    @router.get("/api/visits.csv", response_class=Response)
    def export(query: Annotated[ExportQuery, Query()]) -> Response:
        """Visits, empty spells and gaps as a table, with times in `timezone`."""
        table = _as_csv(history.spans(*query.bounds), LocalTime(query.timezone))
        headers = {"content-disposition": 'attachment; filename="history.csv"'}
        return Response(table.encode("utf-8-sig"), media_type="text/csv", headers=headers)

    @router.delete("/api/visits", status_code=204)
    def delete(query: Annotated[Range, Query()]) -> None:
        """Delete a time range, by default everything, with its readings and events about people."""
        history.delete(*query.bounds)

    @router.get("/api/visits/retention")
    def retention() -> Retention:
        """For how many days the history is kept."""
        return Retention(days=history.days)

    @router.put("/api/visits/retention")
    def retain(wanted: Retention) -> Retention:
        """Keep this many days, and delete what is older at once."""
        history.keep_for(wanted.days)
        return wanted

    @router.get("/dashboard/history", include_in_schema=False)
    def days(
        midnight: Annotated[list[UnixTime], Query(min_length=2, max_length=8)],
        timezone: TimeZoneName,
    ) -> dict[str, Any]:
        """The days between these midnights, which the browser works out in its own time zone."""
        spans, local = history.spans(midnight[0], midnight[-1]), LocalTime(timezone)
        each = [within(spans, start, end) for start, end in pairwise(midnight)]
        whole = within(spans, midnight[0], midnight[-1])
        return {
            "days": [[(it.start, it.end, it.condition, it.zone) for it in day] for day in each],
            "summary": summarise(whole, local if len(each) == 1 else None),
            "causes": CAUSES,
            "kept": history.days,
        }

    return router


def _as_csv(spans: list[Span], local: LocalTime) -> str:
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["start", "end", "seconds", "state", "zone", "reason"])
    for span in spans:
        times = (local.at(it).astimezone(local.tzinfo) for it in (span.start, span.end))
        zone = span.zone or ""
        writer.writerow(
            [
                *(it.isoformat(timespec="seconds") for it in times),
                round(span.seconds, 1),
                "unknown" if span.is_gap else span.condition,
                f"'{zone}" if zone.startswith(tuple("=+-@")) else zone,  # Or it would be run.
                span.condition if span.is_gap else "",
            ]
        )
    return table.getvalue()
