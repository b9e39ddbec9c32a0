# A radioshadow node. Flash it with: esphome run {{ it.name }}.yaml
# It broadcasts its id, and reports how strongly it hears the site's other nodes.
# `radioshadow provision` writes this file afresh each time it runs.
{% set ids = it.site.ids %}
esphome:
  name: "{{ it.name }}"
  min_version: 2025.8.0

esp32:
  board: {{ board }}
  framework:
    type: esp-idf

logger:
  level: INFO

wifi:
  ssid: !secret wifi_ssid
  password: !secret wifi_password
  power_save_mode: none  # a sleeping radio misses broadcasts

ota:
  - platform: esphome
    password: !secret {{ it.secret("ota") }}

mqtt:
  id: broker
  broker: {{ host | tojson }}
  port: {{ port }}
  username: {{ it.user | tojson }}
  password: !secret {{ it.secret("mqtt") }}
  # Secret, because whoever connects with a client's id throws that client off.
  client_id: !secret {{ it.secret("client") }}
{% if certificate %}
  certificate_authority: |
    {{ certificate.strip() | indent(4) }}
{% endif %}
  clean_session: true
  reboot_timeout: 0s
  # The broker lets this node publish its readings and nothing else.
  discovery: false
  discover_ip: false
  topic_prefix: null
  log_topic: null

globals:
  - id: heard  # dBm from each node since the last report; 0 is nothing
    type: int8_t[{{ ids | length }}]

# No peers are listed, so no MAC need be known and ESP-NOW's limit of 20 peers does not apply.
# Every broadcast then arrives at on_unknown_peer; on_broadcast fires only for peers.
espnow:
  auto_add_peer: false
  on_unknown_peer:
    - lambda: |-
        static const char *const beacons[] = {
{% for id in ids %}
          {{ (it.site.name ~ "/" ~ id) | c }},
{% endfor %}
        };
        for (int i = 0; i < {{ ids | length }}; i++) {
          if (size == strlen(beacons[i]) && memcmp(data, beacons[i], size) == 0) {
            const int rssi = info.rx_ctrl->rssi;
            id(heard)[i] = rssi < 0 ? rssi : -1;
          }
        }

interval:
  # Twice a report, so that one lost broadcast leaves no hole.
  - interval: {{ milliseconds // 2 }}ms
    then:
      - espnow.broadcast:
          data: {{ (it.site.name ~ "/" ~ it.node).encode() | list }}
  - interval: {{ milliseconds }}ms
    then:
      - lambda: |-
          static const char *const keys[] = {
{% for id in ids %}
            {{ id | tojson | c }},
{% endfor %}
          };
          std::string report = "{";
          for (int i = 0; i < {{ ids | length }}; i++) {
            if (id(heard)[i] != 0) {
              char reading[8];
              snprintf(reading, sizeof reading, ":%d", id(heard)[i]);
              report.append(report.size() > 1 ? "," : "").append(keys[i]).append(reading);
              id(heard)[i] = 0;
            }
          }
          id(broker).publish(std::string({{ topic | c }}), report + "}");
