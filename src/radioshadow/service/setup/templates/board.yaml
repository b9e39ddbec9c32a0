# A radioshadow node. Flash it with: esphome run {{ it.name }}.yaml
# This file is yours: add sensors, a fixed address or any other setting below.
packages:
  radioshadow: !include {{ generated }}/{{ it.name }}.yaml
