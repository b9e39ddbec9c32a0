"""The service's side of MQTT: the Fix, Home Assistant's entities, and its commands."""

import json
import logging
import threading
import time
from typing import Any

from paho.mqtt.client import MQTTMessage

from radioshadow.data.site import Site
from radioshadow.errors import InputError
from radioshadow.service.monitor import Monitor
from radioshadow.service.mqtt import home_assistant
from radioshadow.service.mqtt.broker import Broker
from radioshadow.service.mqtt.topics import HOME_ASSISTANT_STATUS, Topics

log = logging.getLogger(__name__)

HEARTBEAT = 1.0
POLL = 0.25
ENTITY_SECONDS = 5.0
"""Entities are repeated this often, and coordinates change no more often."""


class Publisher:
    """Whereabouts are never retained: a stale `empty` must not outlive the service."""

    def __init__(self, monitor: Monitor, broker: Broker) -> None:
        self._monitor, self._broker = monitor, broker
        self._topics = topics = Topics(monitor.site_name)
        self._introduce = threading.Event()
        self._announced: Site | None = None
        self._fix: dict[str, Any] = {}
        self._states: dict[str, Any] = {}
        self._fix_due = self._states_due = 0.0
        broker.leave_will(topics.availability, "offline")
        broker.on_connect.append(self._introduce.set)
        for topic in (HOME_ASSISTANT_STATUS, topics.arm, topics.background):
            broker.handle(topic, self._obey)
            broker.subscribe([topic])

    def run(self, stop: threading.Event) -> None:
        seen = None
        with self._broker:
            while not stop.is_set():
                seen = self._monitor.feed.after(seen, POLL)
                now, site = time.monotonic(), self._monitor.site
                if self._introduce.is_set() or site != self._announced:
                    self._announce(site, now)
                self._publish_fix(now)
                if site:
                    self._publish_states(site, now)
            self._broker.publish(self._topics.availability, "offline", retain=True)

    def _announce(self, site: Site | None, now: float) -> None:
        self._introduce.clear()
        if site and self._broker.connected:
            self._publish_discovery(site)
        self._broker.publish(self._topics.availability, "online", retain=True)
        self._announced, self._fix, self._states = site, {}, {}
        # Home Assistant subscribes to the states only once it has digested the config.
        self._states_due = now + 1

    def _publish_discovery(self, site: Site) -> None:
        config = home_assistant.discovery(site, self._topics, self._monitor.simulated)
        platforms = {key: {"platform": it["platform"]} for key, it in config["components"].items()}
        before = self._monitor.store.get("entities", {})
        if before.keys() - platforms.keys():
            # An entity is removed by a config that gives nothing but its platform.
            farewell = config | {"components": before | config["components"]}
            self._broker.publish(self._topics.discovery, json.dumps(farewell), retain=True)
        self._broker.publish(self._topics.discovery, json.dumps(config), retain=True)
        if before != platforms:
            self._monitor.store.set("entities", platforms)

    def _publish_fix(self, now: float) -> None:
        fix = self._monitor.public_fix()
        if now >= self._fix_due or fix | {"time": None} != self._fix:
            self._broker.publish(self._topics.state, json.dumps(fix))
            self._fix, self._fix_due = fix | {"time": None}, now + HEARTBEAT

    def _publish_states(self, site: Site, now: float) -> None:
        monitor = self._monitor
        ignored = monitor.receiver.flooding | monitor.receiver.shared
        states = home_assistant.states(monitor.latest.fix, site, monitor.armed, ignored)
        if now >= self._states_due:
            self._states_due = now + ENTITY_SECONDS
        else:
            if states["occupancy"] == self._states.get("occupancy"):
                states |= {key: self._states[key] for key in home_assistant.RESTLESS}
            if states == self._states:
                return
        self._broker.publish(self._topics.entities, json.dumps(states))
        self._states = states

    def _obey(self, message: MQTTMessage) -> None:
        topic, payload, receiver = message.topic, message.payload, self._monitor.receiver
        if topic == HOME_ASSISTANT_STATUS:
            if payload == b"online" and not message.retain:
                self._introduce.set()
        elif message.retain:
            receiver.drop("retained", topic)
        elif topic == self._topics.arm and payload in (b"ON", b"OFF"):
            self._monitor.arm(payload == b"ON")
        elif topic == self._topics.background and payload == b"PRESS":
            try:
                self._monitor.take_background()
            except InputError as error:
                log.warning("%s", error)
        else:
            receiver.drop("malformed", topic)
