# A radioshadow node. Flash it with: esphome run yard-0.yaml
# It broadcasts its id, and reports how strongly it hears the site's other nodes.
# `radioshadow provision` writes this file afresh each time it runs.
esphome:
  name: "yard-0"
  min_version: 2025.8.0

esp32:
  board: esp32dev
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
    password: !secret yard_0_ota

mqtt:
  id: broker
  broker: "192.168.1.10"
  port: 1883
  username: "0@yard"
  password: !secret yard_0_mqtt
  # Secret, because whoever connects with a client's id throws that client off.
  client_id: !secret yard_0_client
  clean_session: true
  reboot_timeout: 0s
  # The broker lets this node publish its readings and nothing else.
  discovery: false
  discover_ip: false
  topic_prefix: null
  log_topic: null

globals:
  - id: heard  # dBm from each node since the last report; 0 is nothing
    type: int8_t[3]

# No peers are listed, so no MAC need be known and ESP-NOW's limit of 20 peers does not apply.
# Every broadcast then arrives at on_unknown_peer; on_broadcast fires only for peers.
espnow:
  auto_add_peer: false
  on_unknown_peer:
    - lambda: |-
        static const char *const beacons[] = {
          "yard/1",
          "yard/2",
          "yard/0",
        };
        for (int i = 0; i < 3; i++) {
          if (size == strlen(beacons[i]) && memcmp(data, beacons[i], size) == 0) {
            const int rssi = info.rx_ctrl->rssi;
            id(heard)[i] = rssi < 0 ? rssi : -1;
          }
        }

interval:
  # Twice a report, so that one lost broadcast leaves no hole.
  - interval: 250ms
    then:
      - espnow.broadcast:
          data: [121, 97, 114, 100, 47, 48]
  - interval: 500ms
    then:
      - lambda: |-
          static const char *const keys[] = {
            "\0421\042",
            "\0422\042",
            "\0420\042",
          };
          std::string report = "{";
          for (int i = 0; i < 3; i++) {
            if (id(heard)[i] != 0) {
              char reading[8];
              snprintf(reading, sizeof reading, ":%d", id(heard)[i]);
              report.append(report.size() > 1 ? "," : "").append(keys[i]).append(reading);
              id(heard)[i] = 0;
            }
          }
          id(broker).publish(std::string("radioshadow/yard/rss/0"), report + "}");
