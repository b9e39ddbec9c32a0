"""The whole service: a source, the monitor, its outputs and the HTTP server."""

import logging
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self
from urllib.parse import urlencode

import uvicorn

from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.model.trained import Model
from radioshadow.service.alerts.alarms import Rules
from radioshadow.service.alerts.notifier import notifiers
from radioshadow.service.care.looking_after import LookingAfter
from radioshadow.service.http import dashboard
from radioshadow.service.http.access import Access
from radioshadow.service.http.api import create_app
from radioshadow.service.ingest.mqtt import MqttSource
from radioshadow.service.ingest.source import Source, keep_running
from radioshadow.service.monitor import Monitor
from radioshadow.service.mqtt.broker import Broker
from radioshadow.service.mqtt.publisher import Publisher
from radioshadow.service.mqtt.topics import site_name
from radioshadow.service.storage.data_dir import DataDir
from radioshadow.service.storage.store import Store
from radioshadow.service.workers import Workers

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 200


class Service:
    """Runs while it is entered. Routes may be added to `app` before that.

    Unless `access` has a token, the data folder's own is required; only a simulation on loopback
    goes without. `model` and `site` take the place of those in the folder. With an MQTT source,
    `broker` defaults to the source's own. Port 0 picks a free port; `url` says which.
    """

    def __init__(
        self,
        source: Source,
        folder: Path | DataDir,
        *,
        model: Model | None = None,
        site: Site | None = None,
        name: str | None = None,
        access: Access | None = None,
        broker: Broker | None = None,
        notify: Sequence[str] = (),
        rules: Rules | None = None,
        recording_bytes: int = 500_000_000,
    ) -> None:
        self._source, self._access = source, access or Access()
        self._broker = broker or (source.broker if isinstance(source, MqttSource) else None)
        self._workers = Workers()
        with ExitStack() as stack:
            folder = folder if isinstance(folder, DataDir) else DataDir(folder)
            stack.callback(folder.close)
            folder.claim_for(source.simulated)
            if not (model or site):
                site, model = folder.load()
            site = site or (model.site if model else None)
            _check_zones(rules or Rules(), site, folder.store)
            if not (self._access.token or (source.simulated and self._access.is_local)):
                self._access = replace(self._access, token=folder.token())
            name = site_name(name, site)
            self._socket = stack.enter_context(_listen(self._access))
            title = f"{name} (simulated)" if source.simulated else name
            self._notifiers = notifiers(notify, folder.store, title)
            self.monitor = Monitor(folder, name, source.simulated, rules, recording_bytes)
            stack.callback(self.monitor.close)
            self._join_brokers()
            if model and site:
                self.monitor.swap(replace(model, site=site))
            elif site:
                self.monitor.use_site(site)
            self.app = create_app(self.monitor, self._access)
            self.looking_after = LookingAfter(self.monitor)
            self.looking_after.mount(self.app, len(self._notifiers))
            stack.callback(self.looking_after.care.save)
            stack.callback(dashboard.mount(self.app, self.monitor).close)
            self._resources = stack.pop_all()

    @property
    def url(self) -> str:
        host, port = self._socket.getsockname()[:2]
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    @property
    def token(self) -> str | None:
        return self._access.token

    @property
    def sign_in_link(self) -> str:
        """Whoever opens it is signed in."""
        host, port = self._socket.getsockname()[:2]
        url = f"http://{socket.gethostname()}:{port}" if host in ("0.0.0.0", "::") else self.url
        return f"{url}/?{urlencode({'token': self.token})}" if self.token else url

    def __enter__(self) -> Self:
        workers, receiver = self._workers, self.monitor.receiver
        if self._broker:
            workers.start(
                "publisher", Publisher(self.monitor, self.looking_after.care, self._broker).run
            )
        workers.start("frames", self.monitor.run)
        workers.start(
            "source",
            lambda stop: keep_running(self._source, receiver, stop),
            wait=isinstance(self._source, MqttSource),  # So that it takes leave of the broker.
        )
        for notifier in self._notifiers:
            workers.start("notifier", notifier.run)
        self.looking_after.start(workers)
        workers.start("http", self._http_server())
        return self

    def wait(self) -> None:
        """Block until interrupted. If a part of the service fails, its error is raised here."""
        self._workers.wait()

    def __exit__(self, *_: object) -> None:
        self.monitor.feed.close()
        self.monitor.receiver.end()
        self._workers.stop()
        self._resources.close()

    def _join_brokers(self) -> None:
        monitor, brokers = self.monitor, {self._broker}
        if isinstance(self._source, MqttSource):
            self._source.memory = monitor.store
            brokers.add(self._source.broker)
        for broker in filter(None, brokers):
            monitor.refusal_lists.append(broker.list_refusals)
            broker.on_refusal.append(
                lambda it: monitor.note("broker", f"Check the access list: {it}.", alert=True)
            )

    def _http_server(self) -> Callable[[threading.Event], None]:
        config = uvicorn.Config(
            self.app,
            log_config=None,
            log_level="warning",
            access_log=False,  # A sign-in link holds the token.
            proxy_headers=False,  # They would let any local user claim the address of ingress.
            ws="none",
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=2,
        )
        return lambda stop: _HttpServer(config, stop).run([self._socket])


class _HttpServer(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stop: threading.Event) -> None:
        super().__init__(config)
        self._stop = stop

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self._stop.is_set()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # A stream to a sleeping phone would never drain.
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)


def _listen(access: Access) -> socket.socket:
    family = socket.AF_INET6 if ":" in access.host else socket.AF_INET
    try:
        listener = socket.create_server((access.host, access.port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {access.host}:{access.port}: {error}") from error
    # Inherited by each connection; without it, small replies wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _check_zones(rules: Rules, site: Site | None, store: Store) -> None:
    """A mistyped zone is refused. One that was renamed since must not stop a restart."""
    names = [zone.name for zone in site.zones] if site else []
    accepted = store.load("guarded zones", list[str], [])
    for zone in rules.zones if site else ():
        if zone in accepted and zone not in names:
            log.warning("the site no longer has the zone %r, so everywhere is guarded", zone)
        elif zone not in names:
            raise InputError(f"the site has no zone {zone!r}; it has: {', '.join(names) or 'none'}")
    store.set("guarded zones", rules.zones)
