"""The dashboard: its page, live views, incident replay and set-up."""

from fastapi import FastAPI

from radioshadow.service.http import page, room_routes
from radioshadow.service.http.room import Room
from radioshadow.service.monitor import Monitor
from radioshadow.service.setup import routes as setup_routes
from radioshadow.service.setup.flow import Setup


class Dashboard:
    def __init__(self, monitor: Monitor) -> None:
        self.room = Room(monitor)
        self.setup = Setup(monitor)

    def close(self) -> None:
        """Stop any recording or training."""
        self.setup.close()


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
