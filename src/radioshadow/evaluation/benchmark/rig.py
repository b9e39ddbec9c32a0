"""A live installation on loopback: Mosquitto, a mesh that publishes, and `serve` as a process."""

import json
import math
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar
from urllib.request import ProxyHandler, Request, build_opener

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from prometheus_client.parser import text_string_to_metric_families

from radioshadow.arrays import Floats
from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.service.mqtt.topics import Topics

T = TypeVar("T")
LOOPBACK = "127.0.0.1"
RADIOSHADOW = (sys.executable, "-c", "from radioshadow.cli.app import main; main()")
MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")


def until(condition: Callable[[], T | None], seconds: float = 60.0) -> T:
    """The condition's value, as soon as that is true."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > give_up:
            raise TimeoutError(f"still waiting after {seconds:g} s")
        time.sleep(0.02)
    return value


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Mosquitto:
    """A broker that forgets everything when it stops."""

    def __init__(self, folder: Path, settings: str = "allow_anonymous true") -> None:
        if MOSQUITTO is None:
            raise InputError("this needs the Mosquitto broker: install the package mosquitto")
        self.port = free_port()
        self.url = f"mqtt://{LOOPBACK}:{self.port}"
        config = folder / "mosquitto.conf"
        # Started by root, it would otherwise turn into a user who cannot read the folder.
        config.write_text(
            f"user root\nset_tcp_nodelay true\nlistener {self.port} {LOOPBACK}\n{settings}\n"
        )
        self._command = [MOSQUITTO, "-c", str(config)]

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self._process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)
        until(self._listening)

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _listening(self) -> bool:
        if self._process.poll() is not None:
            raise OSError(f"{' '.join(self._command)} did not start")
        return is_listening(self.port)


class Message(NamedTuple):
    topic: str
    payload: str
    retained: bool
    arrived: float
    """Unix time."""


class Peer:
    """Another client of the broker. It keeps every message of its subscriptions."""

    def __init__(self, broker: Mosquitto, *filters: str) -> None:
        self.messages: list[Message] = []
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.reconnect_delay_set(1, 1)
        self._port, self._ready = broker.port, threading.Event()
        subscriptions = [(topic, 0) for topic in filters or ["nothing"]]
        self.client.on_connect = lambda client, *_: client.subscribe(subscriptions)
        self.client.on_subscribe = lambda *_: self._ready.set()
        self.client.on_message = self._keep

    def __enter__(self) -> Self:
        self.client.connect(LOOPBACK, self._port)
        self.client.loop_start()
        until(self._ready.is_set)
        return self

    def __exit__(self, *_: object) -> None:
        self.client.disconnect()
        self.client.loop_stop()

    def on(self, topic: str) -> list[Message]:
        return [message for message in self.messages if message.topic == topic]

    def _keep(self, _: Client, __: Any, message: MQTTMessage) -> None:
        payload = message.payload.decode(errors="replace")
        self.messages.append(Message(message.topic, payload, message.retain, time.time()))


class Mesh(Peer):
    """Publishes frames `[channel, rx, tx]` as a site's nodes would, `rate` times a second."""

    def __init__(
        self, broker: Mosquitto, site: Site, frames: Iterable[Floats], rate: float
    ) -> None:
        super().__init__(broker)
        self._site, self._frames, self._period = site, frames, 1 / rate
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._publish, daemon=True)

    def __enter__(self) -> Self:
        super().__enter__()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        super().__exit__()

    def _publish(self) -> None:
        ids, topics, due = self._site.ids, Topics(self._site.name), time.monotonic()
        for rss in self._frames:
            for channel, rows in enumerate(rss.tolist()):
                suffix = f"/{channel}" if len(rss) > 1 else ""
                for rx, row in zip(ids, rows, strict=True):
                    pairs = zip(ids, row, strict=True)
                    if heard := {tx: round(dbm) for tx, dbm in pairs if math.isfinite(dbm)}:
                        self.client.publish(topics.rss_of(rx) + suffix, json.dumps(heard))
            due += self._period
            if self._stop.wait(due - time.monotonic()):
                return


class Served:
    """`radioshadow serve` on a free port, with its data and its log in `folder`."""

    def __init__(
        self, folder: Path, *options: str | Path, environment: Mapping[str, str] | None = None
    ) -> None:
        self.log = folder / "serve.log"
        # The user's own settings would send alerts of a make-believe room to their phone.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("RADIOSHADOW_")}
        self._environment = inherited | dict(environment or {})
        self._token_file = folder / "data" / "token"
        own = ["serve", "--port", "0", "--data-dir", str(folder / "data")]
        self._command = [*RADIOSHADOW, *own, *map(str, options)]

    def __enter__(self) -> Self:
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self._command, env=self._environment, stdout=subprocess.PIPE, stderr=log, text=True
            )
        assert self.process.stdout
        if not (greeting := self.process.stdout.readline()):
            self.process.wait()
            raise OSError(f"serve did not start: {self.log.read_text()}")
        self.url = greeting.split()[-1]
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.communicate()

    @property
    def token(self) -> str:
        own = self._token_file.read_text().strip() if self._token_file.exists() else ""
        return self._environment.get("RADIOSHADOW_TOKEN", own)

    def metrics(self) -> dict[str, float]:
        """Its Prometheus metrics by name, summed over their labels."""
        request = Request(f"{self.url}/metrics", headers={"authorization": f"Bearer {self.token}"})
        with build_opener(ProxyHandler({})).open(request) as reply:
            families = text_string_to_metric_families(reply.read().decode())
        return {it.name: sum(sample.value for sample in it.samples) for it in families}
