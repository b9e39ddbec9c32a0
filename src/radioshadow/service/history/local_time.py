"""Times of day where the home is. Lengths of time stay in seconds, which no clock change bends."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator


def _known(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone such as Europe/Berlin") from None
    return name


TimeZoneName = Annotated[str, AfterValidator(_known)]


@dataclass(frozen=True)
class LocalTime:
    timezone: str | None = None
    """An IANA name. None is the server's own zone."""

    @property
    def tzinfo(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None

    def at(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, self.tzinfo)

    def last(self, time_of_day: str, moment: float) -> float:
        """The latest such time that is not after `moment`."""
        return max(it for it in self._around(time_of_day, moment) if it <= moment)

    def next(self, time_of_day: str, moment: float) -> float:
        return min(it for it in self._around(time_of_day, moment) if it > moment)

    def closing(self, start: str, end: str, opened: float) -> float:
        """When daily hours end that began at `opened`. A clock change never leaves them empty."""
        first = self.at(opened)
        day = first.date() + timedelta(end < start)
        closes = datetime.combine(day, time.fromisoformat(end), first.tzinfo).timestamp()
        return closes if closes > opened else closes + 3600

    def words(self, moment: float, now: float | None = None) -> str:
        """`14:02`, with the date if that is nearly a day or more before `now`."""
        recent = now is None or now - moment < 20 * 3600
        return f"{self.at(moment):{'%H:%M' if recent else '%H:%M on %a %d %b'}}"

    def _around(self, time_of_day: str, moment: float) -> list[float]:
        """One a day: a time that the clocks skip comes an hour late, a repeated one first."""
        local, wanted = self.at(moment), time.fromisoformat(time_of_day)
        days = (local.date() + timedelta(days) for days in range(-2, 3))
        return [datetime.combine(day, wanted, local.tzinfo).timestamp() for day in days]


def duration(seconds: float) -> str:
    if round(seconds) < 60:
        return f"{round(seconds)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return " ".join(f"{n} {unit}" for n, unit in ((hours, "h"), (minutes, "min")) if n)
