"""One connection to an MQTT broker, which mends itself."""

import logging
import re
import socket
import ssl
import sys
import threading
from collections.abc import Callable, Iterable
from typing import Any, Self
from urllib.parse import unquote
from uuid import uuid4

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from radioshadow.errors import InputError
from radioshadow.service.credentials import secret
from radioshadow.service.url import Url

log = logging.getLogger(__name__)

KEEPALIVE = 5
MAX_PACKET = 1_000_000
"""The broker is asked to discard anything larger, which would otherwise be read into memory."""
PORTS = {"mqtt": 1883, "mqtts": 8883}
READ, WRITE = "subscribe to", "publish to"

Handler = Callable[[MQTTMessage], object]

paho_log = logging.getLogger("paho")
# paho says this at every retry of an outage, which `Broker` has already reported once.
paho_log.addFilter(lambda record: "Client is not connected" not in record.getMessage())


def address_of(url: Url) -> tuple[str, int]:
    if "@" in url.parts.path + url.parts.query.partition("=")[0]:
        raise InputError("in a broker's address, write a password's / as %2F and its ? as %3F")
    if url.scheme not in PORTS or not re.fullmatch(r"[\w.:%-]+", url.parts.hostname or ""):
        raise InputError("a broker's address looks like mqtt://host:1883 or mqtts://host:8883")
    return str(url.parts.hostname), url.port(PORTS[url.scheme])


class _Client(Client):
    """paho keeps each message until it is acknowledged, but offers no way to get at it."""

    def topic_of(self, message_id: int) -> str:
        return self._out_messages[message_id].topic

    def reconnect(self) -> MQTTErrorCode:
        with self._out_message_mutex:
            self._out_messages.clear()  # Sent again after an outage, they would pass for news.
        return super().reconnect()


class Broker:
    """Subscriptions outlive the connection. Handlers run on the connection's own thread."""

    def __init__(self, url: Url) -> None:
        self._host, self._port = address_of(url)
        self.on_connect: list[Callable[[], object]] = []
        self.on_refusal: list[Callable[[str], object]] = []
        self._refusals: dict[tuple[str, str], str] = {}
        self._asked: dict[int | None, list[str]] = {}
        self._asking = threading.Lock()
        self._filters: frozenset[str] = frozenset()
        self._handlers: list[tuple[str, Handler]] = []
        self._users, self._entering = 0, threading.Lock()
        self._complaint: str | None = None
        # An id that cannot be guessed, since whoever connects with it takes the connection over.
        self._client = client = _Client(
            CallbackAPIVersion.VERSION2, f"radioshadow{uuid4().hex:.12}", protocol=MQTTv5
        )
        if username := unquote(url.parts.username or "") or secret("MQTT_USERNAME"):
            password = unquote(url.parts.password or "") or secret("MQTT_PASSWORD")
            client.username_pw_set(username, password)
        if url.scheme == "mqtts":
            client.tls_set_context(_tls(url.options("ca", "cert", "key")))
        else:
            url.options()
        client.reconnect_delay_set(1, 2)
        client.enable_logger(paho_log)
        client.suppress_exceptions = True  # They are logged, and must not end the thread.
        client.on_socket_open = _send_at_once
        client.on_connect = self._connected
        client.on_connect_fail = self._unreachable
        client.on_disconnect = self._disconnected
        client.on_publish = self._published
        client.on_subscribe = self._subscribed
        client.on_message = self._received

    @property
    def connected(self) -> bool:
        return self._client.is_connected()

    def list_refusals(self) -> list[str]:
        """What the broker does not allow at present, in words."""
        return list(self._refusals.values())

    def leave_will(self, topic: str, payload: str) -> None:
        self._client.will_set(topic, payload, qos=1, retain=True)

    def __enter__(self) -> Self:
        """Connected from the first entry to the last exit, so that threads can share it."""
        with self._entering:
            self._users += 1
            if self._users == 1:
                properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
                properties.MaximumPacketSize = MAX_PACKET
                self._client.connect_async(self._host, self._port, KEEPALIVE, properties=properties)
                self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._entering:
            self._users -= 1
            if not self._users:
                self._client.disconnect()
                self._client.loop_stop()

    def handle(self, prefix: str, handler: Handler) -> None:
        self._handlers.append((prefix, handler))

    def subscribe(self, filters: Iterable[str], instead_of: Iterable[str] = ()) -> None:
        added, removed = set(filters) - self._filters, set(instead_of) - set(filters)
        self._filters = (self._filters | added) - removed
        if added and self.connected:
            self._ask_for(added)
        if removed and self.connected:
            self._client.unsubscribe(list(removed))
        for topic in removed:
            self._note(READ, topic, None)

    def publish(self, topic: str, payload: str, retain: bool = False) -> None:
        """Nothing is queued while the broker is away: by its return, it would be stale.

        A broker that stops reading counts as away after two keep-alives.
        """
        if self.connected:
            # Only a message that is to be acknowledged can be refused aloud.
            self._client.publish(topic, payload, qos=1, retain=retain)

    def _ask_for(self, filters: Iterable[str]) -> None:
        topics = sorted(filters)
        with self._asking:
            _, message_id = self._client.subscribe([(topic, 0) for topic in topics])
            self._asked[message_id] = topics

    def _subscribed(
        self, _: Client, __: Any, message_id: int, reasons: list[ReasonCode], ___: Any
    ) -> None:
        with self._asking:
            topics = self._asked.pop(message_id)
        for topic, reason in zip(topics, reasons, strict=True):
            self._note(READ, topic, reason)

    def _published(self, _: Client, __: Any, message_id: int, reason: ReasonCode, ___: Any) -> None:
        self._note(WRITE, self._client.topic_of(message_id), reason)

    def _note(self, action: str, topic: str, reason: ReasonCode | None) -> None:
        key = action, topic
        if reason is None or not reason.is_failure:
            self._refusals = {other: it for other, it in self._refusals.items() if other != key}
        elif key not in self._refusals:
            refusal = f"the broker does not let this login {action} {topic}: {reason}"
            log.warning("%s; mend its access list", refusal)
            for hook in self.on_refusal:
                hook(refusal)
            self._refusals = self._refusals | {key: refusal}

    def _connected(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason.is_failure:
            return self._complain(f"refused the connection: {reason}")
        log.info("connected to the broker at %s:%d", self._host, self._port)
        self._complaint = None
        if self._filters:
            self._ask_for(self._filters)
        for hook in self.on_connect:
            hook()
        return None

    def _unreachable(self, *_: Any) -> None:
        # paho calls this while handling the error, and passes it no other way.
        self._complain(f"cannot be reached: {sys.exception()}")

    def _disconnected(self, *_: Any) -> None:
        if self._users and self._complaint is None:
            self._complain("closed the connection")

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            self._complaint = complaint
            log.warning("the broker at %s:%d %s; retrying", self._host, self._port, complaint)

    def _received(self, _: Client, __: Any, message: MQTTMessage) -> None:
        topic = message.topic
        for prefix, handler in self._handlers:
            if topic.startswith(prefix):
                handler(message)


def _send_at_once(_: Client, __: Any, connection: Any) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _tls(files: dict[str, str]) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=files.get("ca"))
        if "cert" in files:
            context.load_cert_chain(files["cert"], files.get("key"))
    except OSError as error:
        raise InputError(f"{', '.join(files.values())}: unusable for TLS: {error}") from error
    return context
