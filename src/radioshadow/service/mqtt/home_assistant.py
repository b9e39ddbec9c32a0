"""Home Assistant's MQTT discovery: how a list of entities becomes one device."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, Literal

from radioshadow.service.mqtt.topics import HOME_ASSISTANT_STATUS, Topics

EXPIRY_SECONDS = 20

Platform = Literal["alarm_control_panel", "binary_sensor", "button", "sensor", "switch"]


@dataclass(frozen=True)
class Entity:
    key: str
    platform: Platform
    name: str
    state: str | float | bool | None
    """None is unknown."""
    options: Mapping[str, Any] = field(default_factory=dict)
    attributes: Mapping[str, Any] | None = None

    @property
    def description(self) -> tuple[object, ...]:
        """All that discovery says of it."""
        return self.key, self.platform, self.name, self.options


def states(entities: Iterable[Entity]) -> dict[str, Any]:
    """The one message from which each entity takes its state and attributes."""
    payload: dict[str, Any] = {"attributes": {}}
    for it in entities:
        if it.platform != "button":
            payload[it.key] = (
                ("ON" if it.state else "OFF") if isinstance(it.state, bool) else it.state
            )
        if it.attributes:
            payload["attributes"][it.key] = it.attributes
    return payload


def component(entity: Entity, topics: Topics) -> dict[str, Any]:
    key = entity.key
    config = {
        "platform": entity.platform,
        "unique_id": f"{topics.device_id}_{key}",
        "name": entity.name,
        **entity.options,
    }
    if entity.platform != "button":
        config["state_topic"] = topics.entities
        config["value_template"] = f"{{{{ value_json.get('{key}') }}}}"
    if entity.platform in ("binary_sensor", "sensor"):
        config["expire_after"] = EXPIRY_SECONDS
    if entity.attributes is not None:
        config["json_attributes_topic"] = topics.entities
        config["json_attributes_template"] = (
            f"{{{{ value_json.attributes.get('{key}', {{}}) | tojson }}}}"
        )
    return config


def revived(key: str, platform: Platform, topics: Topics) -> dict[str, Any]:
    """Enough of a former entity for Home Assistant to know it again, and so be able to remove it.
    It has neither a state nor a command that anyone heeds."""
    nowhere = f"{topics.root}/removed"
    return {
        "platform": platform,
        "unique_id": f"{topics.device_id}_{key}",
        "state_topic": nowhere,
        "command_topic": nowhere,
    }


def discovery(name: str, topics: Topics, components: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "device": {"identifiers": [topics.device_id], "name": name, "model": "radioshadow"},
        "origin": {"name": "radioshadow", "sw_version": version("radioshadow")},
        # Only fresh states make the entities available. A retained `online` outlives a service
        # that dies with the broker, so it is taken only as a sign that someone has reconnected,
        # as is Home Assistant's own greeting: the states must then be sent again.
        "availability_mode": "latest",
        "availability": [
            {"topic": topics.entities, "value_template": "online"},
            {"topic": topics.availability, "value_template": "offline"},
            {"topic": HOME_ASSISTANT_STATUS, "value_template": "offline"},
        ],
        "components": components,
    }
