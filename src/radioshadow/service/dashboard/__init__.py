"""The dashboard: its page, live views, incident replay and set-up."""

from fastapi import FastAPI

from radioshadow.service.dashboard import page, room_routes, setup_routes
from radioshadow.service.dashboard.room import Room
from radioshadow.service.dashboard.setup import Setup
from radioshadow.service.monitor import Monitor


class Dashboard:
    def __init__(self, monitor: Monitor) -> None:
        self.room = Room(monitor)
        self.setup = Setup(monitor)

    def close(self) -> None:
        """Stop any recording or training."""
        self.setup.cancel()


def mount(app: FastAPI, monitor: Monitor) -> Dashboard:
    """Add the page at `/` and its routes under `/dashboard`, which are no part of the API."""
    dashboard = app.state.dashboard = Dashboard(monitor)
    for router in (
        room_routes.routes(dashboard.room),
        setup_routes.routes(dashboard.setup, dashboard.room),
    ):
        app.include_router(router, prefix="/dashboard", include_in_schema=False)
    page.mount(app)
    return dashboard
