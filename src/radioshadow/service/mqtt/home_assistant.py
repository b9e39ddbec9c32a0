"""The site as a Home Assistant device: its discovery config and its entities' states."""

from importlib.metadata import version
from typing import Any

from radioshadow.data.fix import Fix
from radioshadow.data.site import Site
from radioshadow.service.mqtt.topics import Topics, identifier

UNKNOWN = "None"
RESTLESS = ("x", "y", "tolerates")
"""States that change with most frames. Home Assistant stores every change, so these are paced."""


def discovery(site: Site, topics: Topics, simulated: bool) -> dict[str, Any]:
    components: dict[str, dict[str, Any]] = {}

    def add(platform: str, key: str, name: str, **options: Any) -> None:
        if platform != "button":
            options["state_topic"] = topics.entities
            options["value_template"] = f"{{{{ value_json['{key}'] }}}}"
        unique_id = f"{topics.device_id}_{key}"
        components[key] = {"platform": platform, "unique_id": unique_id, "name": name, **options}

    problem = {"device_class": "problem", "entity_category": "diagnostic"}
    add("binary_sensor", "occupancy", "Occupancy", device_class="occupancy")
    for zone in site.zones:
        add("binary_sensor", _zone(zone.name), f"{zone.name} occupancy", device_class="occupancy")
    add("sensor", "people", "People", state_class="measurement")
    for axis in "xy":
        add(
            "sensor",
            axis,
            f"Position {axis}",
            device_class="distance",
            unit_of_measurement=site.units,
        )
    add("sensor", "tolerates", "Lying nodes tolerated", entity_category="diagnostic")
    add("binary_sensor", "tamper", "Tamper", device_class="tamper")
    add("binary_sensor", "blind", "Mesh blind", **problem)
    for node in site.ids:
        add("binary_sensor", _node(node), f"Node {node}", **problem)
    add("switch", "armed", "Armed", command_topic=topics.arm)
    add("button", "background", "Room is empty now", command_topic=topics.background)
    return {
        "device": {
            "identifiers": [topics.device_id],
            "name": f"{site.name} (simulated)" if simulated else site.name,
            "model": "radioshadow",
        },
        "origin": {"name": "radioshadow", "sw_version": version("radioshadow")},
        "availability_topic": topics.availability,
        "components": components,
    }


def states(fix: Fix, site: Site, armed: bool, ignored: frozenset[str]) -> dict[str, Any]:
    """`ignored` are nodes whose reports do not reach the pipeline."""
    known, first = fix.state != "unknown", fix.people[0] if fix.people else None

    def switch(on: object, known: bool = True) -> str:
        return ("ON" if on else "OFF") if known else UNKNOWN

    return {
        "occupancy": switch(fix.people, known),
        **{
            _zone(zone.name): switch(any(zone.contains(it.x, it.y) for it in fix.people), known)
            for zone in site.zones
        },
        "people": len(fix.people) if known else UNKNOWN,
        "x": round(first.x, 1) if first else UNKNOWN,
        "y": round(first.y, 1) if first else UNKNOWN,
        "tolerates": UNKNOWN if fix.tolerates is None else fix.tolerates,
        "tamper": switch(fix.suspect or ignored),
        "blind": switch(not known),
        **{_node(node): switch(node in (*fix.dead, *fix.suspect, *ignored)) for node in site.ids},
        "armed": switch(armed),
    }


def _zone(name: str) -> str:
    return f"zone_{identifier(name)}"


def _node(name: str) -> str:
    return f"node_{identifier(name)}"
