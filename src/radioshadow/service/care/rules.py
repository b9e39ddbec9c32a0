"""What an owner sets: the care rules, and the settings that they share."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator

from radioshadow import limits
from radioshadow.data.site import Name, Number
from radioshadow.service.history.local_time import TimeZoneName, duration

RuleKind = Literal["still", "not_up", "out_of_bed", "stay", "absent", "lost", "unwatched"]
RuleId = Annotated[str, Field(pattern=r"^[a-z0-9_]{1,32}$")]
TimeOfDay = Annotated[str, Field(pattern=r"^([01][0-9]|2[0-3]):[0-5][0-9]$")]
BED_KINDS = ("not_up", "out_of_bed")
EXCEPTING_KINDS = ("still", "lost")
"""For these, `zones` are where the rule does not apply."""


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Rule(_Strict):
    kind: RuleKind
    minutes: Number = Field(gt=0, le=7 * 24 * 60)
    """How long is too long. For `not_up`, how long out of bed counts as having got up."""
    zones: tuple[Name, ...] = Field(default=(), max_length=limits.MAX_ZONES)
    """Each stands also for the zones inside it."""
    start: TimeOfDay | None = None
    end: TimeOfDay | None = None
    """The local hours in which it applies; they may span midnight. Without them, always."""
    enabled: StrictBool = True

    @property
    def seconds(self) -> float:
        return 60 * self.minutes

    @property
    def title(self) -> str:
        zones, limit = " or ".join(self.zones), duration(self.seconds)
        outside, inside = (f" outside {zones}", f" in {zones}") if zones else ("", "")
        hours = f", {self.start} to {self.end}" if self.start else ""
        return {
            "still": f"Still for {limit}{outside}{hours}",
            "not_up": f"Not up by {self.end}",
            "out_of_bed": f"Out of bed for {limit}{hours}",
            "stay": f"In {zones} for {limit}{hours}",
            "absent": f"Nobody seen{inside} for {limit}{hours}",
            "lost": f"Lost from sight for {limit}{outside}{hours}",
            "unwatched": f"Not watched for {limit}{hours}",
        }[self.kind]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.start is None) != (self.end is None) or (self.start and self.start == self.end):
            raise ValueError("give both a start and a different end, or neither")
        if self.kind in BED_KINDS and not (self.zones and self.start):
            raise ValueError("this rule needs the bed's zone, and its hours")
        if self.kind == "stay" and not self.zones:
            raise ValueError("this rule needs a zone")
        if self.kind == "unwatched" and self.zones:
            raise ValueError("this rule is for the whole home, and takes no zones")
        if self.start and self.end and self.kind != "out_of_bed":
            hours = (_minutes(self.end) - _minutes(self.start)) % (24 * 60)
            if self.minutes >= hours:
                raise ValueError(
                    f"{duration(self.seconds)} does not fit between {self.start} and {self.end}"
                )
        return self


class Settings(_Strict):
    timezone: TimeZoneName | None = None
    """The home's. None is the server's own."""
    summary_at: TimeOfDay | None = None
    """When to send the morning summary; None sends none."""
    paused_until: Number | None = Field(default=None, ge=0, le=limits.MAX_TIME)
    """A Unix time before which no rule is checked, as during a holiday."""


def _minutes(time_of_day: str) -> int:
    return 60 * int(time_of_day[:2]) + int(time_of_day[3:])
