# The Home Assistant add-on. It is here because the Supervisor builds the folder that holds this file.
name: radioshadow
slug: radioshadow
version: "0.1.0"
description: Locate people who carry nothing, with a mesh of ESP32 boards
arch: [aarch64, amd64]
ingress: true
ingress_port: 8099
ingress_stream: true
panel_icon: mdi:radar
services: ["mqtt:want"]
map: ["addon_config:rw"]
ports:
  1884/tcp: 1884
ports_description:
  1884/tcp: The broker for the nodes
# The database must not be copied while it is written.
backup: cold
backup_exclude: [cache]
options:
  name: home
  nodes: 12
  broker: mqtt://homeassistant.local:1884
  board: esp32dev
  notify: []
  alert_zones: []
schema:
  name: str
  nodes: int(3,128)
  broker: match(^mqtt://.+$)
  board: str
  access_point: str?
  notify: [password]
  alert_zones: [str]
  publish_to: password?
