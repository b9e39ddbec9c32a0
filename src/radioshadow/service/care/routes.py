"""The care rules over HTTP."""

from fastapi import APIRouter
from pydantic import BaseModel

from radioshadow.errors import InputError
from radioshadow.service.care.care import Care, RuleStatus
from radioshadow.service.care.morning import MorningSummary
from radioshadow.service.care.rules import Rule, RuleId, Settings
from radioshadow.service.monitor import Monitor


class Overview(BaseModel):
    rules: list[RuleStatus]
    settings: Settings
    paused: bool
    local_time: str
    """The time of day as the rules reckon it."""
    destinations: int
    """How many notification addresses the service has."""


class Summary(BaseModel):
    text: str


def routes(monitor: Monitor, care: Care, morning: MorningSummary, destinations: int) -> APIRouter:
    router = APIRouter(prefix="/api/care")

    @router.get("")
    def overview() -> Overview:
        """Each care rule with its state and any open alert, and the settings."""
        return Overview(
            rules=care.statuses(),
            settings=care.settings,
            paused=care.paused,
            local_time=care.local.words(monitor.now()),
            destinations=destinations,
        )

    @router.put("/rules/{name}")
    def put_rule(name: RuleId, rule: Rule) -> Overview:
        """Add a rule under an id of your choice, or change it."""
        zones = [zone.name for zone in monitor.site.zones] if monitor.site else []
        if rule.enabled and (unknown := [zone for zone in rule.zones if zone not in zones]):
            raise InputError(
                f"the site has no zone {unknown[0]!r}; it has: {', '.join(zones) or 'none'}"
            )
        care.put(name, rule)
        return overview()

    @router.delete("/rules/{name}")
    def remove_rule(name: RuleId) -> Overview:
        """Remove a rule."""
        care.remove(name)
        return overview()

    @router.post("/rules/{name}/acknowledge")
    def acknowledge(name: RuleId) -> Overview:
        """Say that someone is seeing to a rule's alert, which stops its reminders."""
        care.acknowledge(name)
        return overview()

    @router.patch("/settings")
    def configure(settings: Settings) -> Overview:
        """Change the settings that are given, and leave the rest."""
        care.configure(care.settings.model_copy(update=settings.model_dump(exclude_unset=True)))
        return overview()

    @router.get("/summary")
    def summary() -> Summary:
        """What the morning summary would say now."""
        return Summary(text=morning.text(monitor.now()))

    @router.post("/test", status_code=202)
    def test() -> Overview:
        """Send a test alert the way that real ones go."""
        time = care.local.words(monitor.now())
        monitor.note("test", f"Test alert, sent at {time}. Real ones arrive this way.", alert=True)
        return overview()

    return router
