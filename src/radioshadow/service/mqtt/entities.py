"""What Home Assistant is shown of a site."""

from collections.abc import Iterator
from typing import get_args

from radioshadow.data.fix import Doubt, Fix
from radioshadow.data.site import Site
from radioshadow.service.alerts.alarms import is_blind
from radioshadow.service.care.care import Care
from radioshadow.service.monitor import Monitor
from radioshadow.service.mqtt.home_assistant import Entity
from radioshadow.service.mqtt.topics import Topics, identifier

RESTLESS = ("x", "y", "tolerates", "tolerates_broadcast")
"""States that change with most frames. Home Assistant stores every change, so these are paced."""
OCCUPIED = {"occupied": True, "empty": False, "unknown": None}
ALARM = {"disarmed": "disarmed", "armed": "armed_away", "triggered": "triggered"}
OCCUPANCY = {"device_class": "occupancy"}
DIAGNOSTIC = {"entity_category": "diagnostic"}
PROBLEM = {"device_class": "problem", **DIAGNOSTIC}
BY_NAME_ONLY = {"entity_category": "config"}
"""Keeps a control away from voice assistants, and from actions on a whole area or device."""
CERTIFICATE = (
    "The evidence still favours this answer with {} removed, so it is right unless more nodes "
    "than that lie or the model itself errs."
)


def entities(monitor: Monitor, care: Care, site: Site, topics: Topics) -> list[Entity]:
    fix = monitor.latest.fix
    return [
        *_whereabouts(fix, site),
        *_confidence(fix),
        *_nodes(monitor, fix, site),
        *_controls(monitor, topics),
        *_care_rules(care, topics),
    ]


def _whereabouts(fix: Fix, site: Site) -> Iterator[Entity]:
    yield Entity("occupancy", "binary_sensor", "Occupancy", OCCUPIED[fix.state], OCCUPANCY)
    for zone in site.zones:
        key, state = f"zone_{identifier(zone.name)}", OCCUPIED[fix.zones.get(zone.name, "unknown")]
        yield Entity(key, "binary_sensor", f"{zone.name} occupancy", state, OCCUPANCY)
    count = None if fix.state == "unknown" else len(fix.people)
    yield Entity("people", "sensor", "People", count, {"state_class": "measurement"})
    length = {"device_class": "distance", "unit_of_measurement": site.units}
    for axis in "xy":
        place = round(getattr(fix.people[0], axis), 1) if fix.people else None
        yield Entity(axis, "sensor", f"Position {axis}", place, length)


def _confidence(fix: Fix) -> Iterator[Entity]:
    reasons = {"device_class": "enum", "options": ["no_doubt", *get_args(Doubt)]}
    reason = fix.reason if fix.state == "unknown" else "no_doubt"
    yield Entity("reason", "sensor", "Why unknown", reason, reasons | DIAGNOSTIC)
    yield Entity("blind", "binary_sensor", "Mesh blind", is_blind(fix), PROBLEM)
    for key, name, removed in (
        ("tolerates", "Lying nodes tolerated", "every reading to or from any this many nodes"),
        (
            "tolerates_broadcast",
            "Lying nodes tolerated (broadcast)",
            "the reports and transmit power of any this many authenticated nodes",
        ),
    ):
        meaning = {"meaning": CERTIFICATE.format(removed)}
        yield Entity(key, "sensor", name, getattr(fix, key), DIAGNOSTIC, meaning)


def _nodes(monitor: Monitor, fix: Fix, site: Site) -> Iterator[Entity]:
    receiver, troubles = monitor.receiver, monitor.troubles
    tamper = bool(fix.suspect or receiver.flooding or receiver.shared)
    yield Entity("tamper", "binary_sensor", "Tamper", tamper, {"device_class": "tamper"})
    plain = [node for node in site.ids if node in receiver.unauthenticated]
    name = "Unauthenticated nodes"
    yield Entity("unauthenticated", "binary_sensor", name, bool(plain), PROBLEM, {"nodes": plain})
    for node in site.nodes:
        trouble = troubles.get(node.id)
        why = vars(trouble) if trouble else {} if node.enabled else {"cause": "switched_off"}
        state = bool(trouble) if monitor.model else None
        key = f"node_{identifier(node.id)}"
        yield Entity(key, "binary_sensor", f"Node {node.id}", state, PROBLEM, why)


def _controls(monitor: Monitor, topics: Topics) -> Iterator[Entity]:
    panel = {
        "command_topic": topics.arm,
        "payload_arm_away": "ON",
        "payload_disarm": "OFF",
        "supported_features": ["arm_away"],
        "code_arm_required": False,
    }
    yield Entity("alarm", "alarm_control_panel", "Alarm", ALARM[monitor.alarm_state], panel)
    vacuum = {"command_topic": topics.vacuum, "icon": "mdi:robot-vacuum", **BY_NAME_ONLY}
    yield Entity("vacuum", "switch", "Vacuum running", monitor.vacuum_running, vacuum)
    background = {"command_topic": topics.background, **BY_NAME_ONLY}
    yield Entity("background", "button", "Room is empty now", None, background)


def _care_rules(care: Care, topics: Topics) -> Iterator[Entity]:
    for it in care.statuses():
        details: dict[str, object] = {"status": it.state}
        if it.alert:
            time = care.local.at(it.alert.time).isoformat(timespec="seconds")
            details |= {"message": it.alert.message, "zone": it.alert.zone, "time": time}
        state = None if it.state in ("unknown", "off") else it.state != "ok"
        problem = {"device_class": "problem"}
        yield Entity(f"care_{it.id}", "binary_sensor", it.title, state, problem, details)
        press = {"command_topic": topics.acknowledge, "payload_press": it.id, **BY_NAME_ONLY}
        yield Entity(f"acknowledge_{it.id}", "button", f"Acknowledge: {it.title}", None, press)
