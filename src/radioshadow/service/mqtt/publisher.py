"""The service's side of MQTT: the Fix, Home Assistant's entities, and its commands."""

import json
import threading
import time
from typing import Any

from paho.mqtt.client import MQTTMessage

from radioshadow.errors import InputError
from radioshadow.service.care.care import Care
from radioshadow.service.monitor import Monitor
from radioshadow.service.mqtt import home_assistant
from radioshadow.service.mqtt.broker import Broker
from radioshadow.service.mqtt.entities import RESTLESS, entities
from radioshadow.service.mqtt.home_assistant import Entity, Platform
from radioshadow.service.mqtt.topics import HOME_ASSISTANT_STATUS, Topics

HEARTBEAT = 1.0
POLL = 0.25
ENTITY_SECONDS = 5.0
"""Entities are repeated this often, and coordinates change no more often."""


class Publisher:
    """Whereabouts are never retained: a stale `empty` must not outlive the service."""

    def __init__(self, monitor: Monitor, care: Care, broker: Broker) -> None:
        self._monitor, self._care, self._broker = monitor, care, broker
        self._topics = topics = Topics(monitor.site_name)
        self._introduce = threading.Event()
        self._greeted = False
        """Home Assistant has just said that it is listening."""
        self._announced: list[tuple[object, ...]] = []
        self._fix: dict[str, Any] = {}
        self._states: dict[str, Any] = {}
        self._fix_due = self._states_due = 0.0
        broker.leave_will(topics.availability, "offline")
        broker.on_connect.append(lambda: broker.publish(topics.availability, "online", retain=True))
        broker.on_connect.append(self._introduce.set)
        for topic in (HOME_ASSISTANT_STATUS, *topics.commands):
            broker.handle(topic, self._obey)
            broker.subscribe([topic])

    def run(self, stop: threading.Event) -> None:
        seen = None
        with self._broker:
            while not stop.is_set():
                seen = self._monitor.feed.after(seen, POLL)
                now, site = time.monotonic(), self._monitor.site
                shown = entities(self._monitor, self._care, site, self._topics) if site else []
                if self._introduce.is_set() or [it.description for it in shown] != self._announced:
                    self._announce(shown, now)
                self._publish_fix(now)
                if shown:
                    self._publish_states(home_assistant.states(shown), now)
            self._broker.publish(self._topics.availability, "offline", retain=True)

    def _announce(self, shown: list[Entity], now: float) -> None:
        self._introduce.clear()
        if shown and self._broker.connected:
            self._publish_discovery(shown)
        self._announced, self._fix, self._states = [it.description for it in shown], {}, {}
        # Home Assistant subscribes to the states only once it has digested the config.
        self._states_due = now + 1

    def _publish_discovery(self, shown: list[Entity]) -> None:
        """Home Assistant removes an entity on a config that gives nothing but its platform, and
        only if it has had the entity's config since it started. So former entities are brought
        back and removed again, until it is known to have been listening."""
        monitor, topics = self._monitor, self._topics
        greeted, self._greeted = self._greeted, False
        name = f"{monitor.site_name} (simulated)" if monitor.simulated else monitor.site_name
        components = {it.key: home_assistant.component(it, topics) for it in shown}
        present = {it.key: {"platform": it.platform} for it in shown}
        known = monitor.store.load("entities", dict[str, dict[str, Platform]], {})
        former = {key: it for key, it in known.items() if key not in present}
        back = {
            key: home_assistant.revived(key, it["platform"], topics) for key, it in former.items()
        }
        for others in (back, former, {}) if former else ({},):
            config = home_assistant.discovery(name, topics, components | others)
            self._broker.publish(topics.discovery, json.dumps(config), retain=not others)
        if known != (kept := present if greeted else present | former):
            monitor.store.set("entities", kept)

    def _publish_fix(self, now: float) -> None:
        fix = self._monitor.public_fix()
        if now >= self._fix_due or fix | {"time": None} != self._fix:
            self._broker.publish(self._topics.state, json.dumps(fix))
            self._fix, self._fix_due = fix | {"time": None}, now + HEARTBEAT

    def _publish_states(self, states: dict[str, Any], now: float) -> None:
        if now >= self._states_due:
            self._states_due = now + ENTITY_SECONDS
        elif self._states and states["occupancy"] == self._states["occupancy"]:
            states |= {key: self._states[key] for key in RESTLESS}
            if states == self._states:
                return
        self._broker.publish(self._topics.entities, json.dumps(states))
        self._states = states

    def _obey(self, message: MQTTMessage) -> None:
        topic, payload, topics = message.topic, message.payload, self._topics
        monitor, is_switch = self._monitor, payload in (b"ON", b"OFF")
        if topic == HOME_ASSISTANT_STATUS:
            if payload == b"online" and not message.retain:
                self._greeted = True
                self._introduce.set()
        elif message.retain:
            monitor.receiver.drop("retained", topic)
        elif topic == topics.arm and is_switch:
            monitor.arm(payload == b"ON", by="Home Assistant")
        elif topic == topics.vacuum and is_switch:
            monitor.set_vacuum(payload == b"ON")
        elif (
            topic == topics.acknowledge and (rule := payload.decode("latin-1")) in self._care.rules
        ):
            self._care.acknowledge(rule)
        elif topic == topics.background and payload == b"PRESS":
            try:
                monitor.take_background()
            except InputError as error:
                monitor.note("background", f"Took no new background: {error}.", alert=True)
        else:
            monitor.receiver.drop("malformed", topic)
