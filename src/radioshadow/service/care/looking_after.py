"""The history and the care rules, joined to a monitor and its HTTP app."""

from fastapi import FastAPI

from radioshadow.service.care import routes as care_routes
from radioshadow.service.care.care import Care
from radioshadow.service.care.morning import MorningSummary
from radioshadow.service.history import routes as history_routes
from radioshadow.service.history.history import History
from radioshadow.service.monitor import Monitor, Snapshot
from radioshadow.service.workers import Workers


class LookingAfter:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self.history = History(monitor)
        self.care = Care(monitor.store, monitor.now)
        self.morning = MorningSummary(monitor, self.history, self.care)
        monitor.observers.append(self._observe)
        monitor.alert_lists.append(self.care.open_alerts)

    def mount(self, app: FastAPI, destinations: int) -> None:
        app.include_router(history_routes.routes(self.history))
        app.include_router(care_routes.routes(self._monitor, self.care, self.morning, destinations))

    def start(self, workers: Workers) -> None:
        workers.start("history", self.history.run)
        workers.start("morning summary", self.morning.run)

    def _observe(self, snapshot: Snapshot) -> None:
        # Without a model the fix is `unknown`, which the rules must hear of too.
        if site := self._monitor.site:
            self.care.observe(snapshot.fix, site, self._monitor.receiver.period)
