# `radioshadow provision` writes this file afresh each time it runs.
# Your own settings go in ../{{ it.name }}.yaml, where they are kept and take precedence.
substitutions:
  radioshadow_key: !secret {{ it.secret("beacon") }}

esphome:
  name: "{{ it.name }}"
  min_version: 2026.6.4  # before it, any transmitter in range could overrun ESP-NOW's buffer
  includes:
    - {{ generated }}/radioshadow.h
  on_boot:
    - then:
        - lambda: |-
            radioshadow::node.start(id(broker), {
              "${radioshadow_key}",
              {{ topics.rss_of(it.node) | c }},
              {{ topics.challenge | c }},
              {{ milliseconds }},
              {{ it.site.ids.index(it.node) }},
              {
{% for id in it.site.ids %}
                { {{ (it.site.name ~ "/" ~ id) | c }}, {{ id | tojson | c }} },
{% endfor %}
              },
            });

esp32:
  board: {{ board }}
  framework:
    type: esp-idf

logger:
  level: INFO

wifi:
  networks:
    - ssid: !secret wifi_ssid
      password: !secret wifi_password
{% if access_point %}
      bssid: "{{ access_point }}"
  fast_connect: true
{% endif %}
  power_save_mode: none  # a sleeping radio misses broadcasts
  post_connect_roaming: false  # so does one that scans other channels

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
  idf_send_async: true  # or else a publish can block for longer than the watchdog allows
  # The broker lets this node publish its readings and nothing else.
  discovery: false
  discover_ip: false
  topic_prefix: null
  log_topic: null

hmac_sha256:

# No board is a peer, so no MAC need be known and ESP-NOW's limit of 20 peers does not apply.
# Every packet then arrives at on_unknown_peer; on_broadcast fires only for peers.
espnow:
  auto_add_peer: false
  peers:
    - "FF:FF:FF:FF:FF:FF"
  on_unknown_peer:
    - lambda: radioshadow::node.hear(info, data, size);

interval:
  - interval: 10ms
    then:
      - lambda: radioshadow::node.tick();
