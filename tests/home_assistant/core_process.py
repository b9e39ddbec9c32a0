"""A real Home Assistant core, run by its own Python and steered over standard input.

Arguments: its config folder, and its MQTT connection and options as JSON. It ends with the input.
"""

import asyncio
import json
import sys
from types import MappingProxyType

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.helpers import area_registry, device_registry, entity_registry
from homeassistant.setup import async_setup_component


async def start(folder, connection, options):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    config = {"http": {"server_host": ["127.0.0.1"], "server_port": connection.pop("http_port")}}
    for name in "homeassistant", "http", "mqtt":
        assert await async_setup_component(hass, name, config), name
    if not hass.config_entries.async_entries("mqtt"):
        entry = config_entries.ConfigEntry(
            domain="mqtt",
            title="broker",
            data=connection,
            options=options,
            source="user",
            version=2,
            minor_version=1,
            unique_id=None,
            discovery_keys=MappingProxyType({}),
            subentries_data=None,
        )
        await hass.config_entries.async_add(entry)
    await hass.async_start()
    return hass


async def entities(hass):
    """All that its registry holds, by name, ghosts included."""
    return {
        entry.original_name: {
            "id": entry.entity_id,
            "state": (state := hass.states.get(entry.entity_id)) and state.state,
            "attributes": state and state.attributes,
        }
        for entry in entity_registry.async_get(hass).entities.values()
    }


async def call(hass, domain, service, data):
    await hass.services.async_call(domain, service, data, blocking=True)


async def put_in_area(hass, name):
    area, devices = (
        area_registry.async_get(hass).async_create(name),
        device_registry.async_get(hass),
    )
    for entry in entity_registry.async_get(hass).entities.values():
        devices.async_update_device(entry.device_id, area_id=area.id)
    return area.id


async def connected(hass):
    return hass.data["mqtt"].client.connected


async def main(folder, connection, options):
    hass = await start(folder, json.loads(connection), json.loads(options))
    requests = {it.__name__: it for it in (entities, call, put_in_area, connected)}
    while line := await asyncio.to_thread(sys.stdin.readline):
        name, *arguments = json.loads(line)
        print(json.dumps(await requests[name](hass, *arguments), default=str), flush=True)
    await hass.async_stop()


asyncio.run(main(*sys.argv[1:]))
