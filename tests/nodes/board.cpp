// One board as a library. lambdas.h holds the lambdas of the generated configs.
#include "radioshadow.h"

#define id(name) name
static esphome::mqtt::MQTTClientComponent client, *broker = &client;
#include "lambdas.h"

extern "C" {

void boot(int config, uint8_t number, uint32_t now, decltype(transmit) radio, decltype(publish_report) network,
          decltype(restart_board) power) {
  board_number = number, clock_ms = now, transmit = radio, publish_report = network, restart_board = power;
  on_boot(config);
}

void tick(uint32_t now) {
  clock_ms = now;
  on_interval();
}

void hear(const uint8_t *to, const uint8_t *data, uint8_t size, int rssi) {
  esphome::espnow::Control control{rssi};
  esphome::espnow::ESPNowRecvInfo info{{}, {}, &control};
  memcpy(info.des_addr, to, 6);
  on_unknown_peer(info, data, size);
}

const char *subscription() { return client.topic.c_str(); }

void deliver(const char *payload) { client.callback(client.topic, payload); }
}
