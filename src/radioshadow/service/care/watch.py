"""One rule at work: its check, and the life of its alert."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from radioshadow.data.site import Site
from radioshadow.service.alerts.events import Event
from radioshadow.service.care.checks import CHECKS, Moment, Scope
from radioshadow.service.care.rules import EXCEPTING_KINDS, Rule
from radioshadow.service.history.local_time import LocalTime, duration

RuleState = Literal["ok", "alert", "acknowledged", "unknown", "off"]
FIRST_REMINDER_SECONDS = 15 * 60
"""An alert that nobody acknowledges is repeated after this long, and then half as often."""


@dataclass(frozen=True)
class Alert:
    time: float
    since: float | None
    """When the condition began; None if the alert is that the rule cannot be checked."""
    zone: str | None
    message: str
    acknowledged: float | None = None
    reminders: int = 0

    @property
    def event(self) -> Event:
        return Event(self.time, "care", self.message, self.zone, alert=True)


@dataclass(frozen=True)
class SavedWatch:
    check: dict[str, Any]
    alert: Alert | None


class Watch:
    def __init__(self, rule: Rule, saved: SavedWatch | None = None) -> None:
        self.rule = rule
        self.alert = saved.alert if saved else None
        self._check = CHECKS[rule.kind]()
        if saved:
            with suppress(ValidationError):  # A damaged timer starts afresh.
                self._check = TypeAdapter(CHECKS[rule.kind]).validate_python(saved.check)
        self._scope = Scope(rule, ())
        self._scoped_for: tuple[Site, LocalTime] | None = None
        self._reopens = float("inf")
        self._missing: list[str] = []

    def saved(self) -> SavedWatch:
        return SavedWatch(vars(self._check), self.alert)

    def state(self, watched: bool) -> RuleState:
        if self.alert:
            return "alert" if self.alert.acknowledged is None else "acknowledged"
        return "ok" if watched else "unknown"

    def observe(self, now: Moment) -> Event | None:
        """What to tell the carer, if anything."""
        scope, check, alert = self._scope_at(now), self._check, self.alert
        if self._missing:
            if alert and alert.since is None:
                return self._remind(alert, now)
            problem = f"The site has no zone {self._missing[0]} any more, so this is not checked"
            return self._raise(Alert(now.time, None, None, f"{problem}: {self.rule.title}."))
        check.update(now, scope, alerting=alert is not None)
        if alert and (alert.since is None or alert.since != check.since):
            self.alert = None
            if check.since is None:
                message = f"Over: {self.rule.title}. {now.whereabouts}"
                return Event(now.time, "resolved", message, alert.zone, alert=True)
        # After a restart, look first: the answer may be only seconds away.
        if now.condition == "down" and self.rule.kind != "unwatched":
            return None
        if self.alert:
            return self._remind(self.alert, now)
        if check.since is None or not check.due(now, scope):
            return None
        message = check.describe(now, scope, now.local.words(check.since, now.time))
        if self.rule.kind != "unwatched" and (unseen := now.unwatched_since(check.since)) >= 60:
            message += f" {duration(unseen)} of that time could not be watched."
        if not (check.names_place and now.occupants):
            message += f" {now.whereabouts}"
        return self._raise(Alert(now.time, check.since, check.zone(now), message))

    def _raise(self, alert: Alert) -> Event:
        self.alert = alert
        return self.alert.event

    def _remind(self, alert: Alert, now: Moment) -> Event | None:
        waited = (now.time - alert.time) / FIRST_REMINDER_SECONDS
        if alert.acknowledged is not None or waited < 2 ** (alert.reminders + 1) - 1:
            return None
        self.alert = replace(alert, reminders=int(waited + 1).bit_length() - 1)
        message = f"Not acknowledged since {now.local.words(alert.time, now.time)}: {alert.message}"
        return Event(now.time, "reminder", message, alert.zone, alert=True)

    def _scope_at(self, now: Moment) -> Scope:
        site, local, rule = now.site, now.local, self.rule
        if self._scoped_for == (site, local) and self._scope.opened <= now.time < self._reopens:
            return self._scope
        known = [name for name in rule.zones if name in site.nested]
        zones = {*known, *(inner.name for name in known for inner in site.nested[name])}
        # Without one of its exceptions a rule is only the stricter.
        needed = () if rule.kind in EXCEPTING_KINDS else rule.zones
        self._missing = [name for name in needed if name not in known]
        self._scoped_for, self._scope = (site, local), Scope(rule, zones)
        if rule.start and rule.end:
            opened = local.last(rule.start, now.time)
            self._reopens = local.next(rule.start, now.time)
            self._scope = Scope(rule, zones, opened, local.closing(rule.start, rule.end, opened))
        return self._scope
