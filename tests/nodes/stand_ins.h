// What the firmware needs of ESP-IDF and ESPHome, but for HMAC, which is ESPHome's own on mbed TLS.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <string>

#define ESP_IDF_VERSION 5
#define ESP_IDF_VERSION_VAL(major, minor, patch) major
#define ESP_NOW_ETH_ALEN 6
#define ESP_OK 0

// Set by the test.
inline uint32_t clock_ms;
inline uint8_t board_number;
inline int (*transmit)(const uint8_t *to, const uint8_t *data, size_t size);
inline void (*publish_report)(const char *topic, const char *payload);
inline void (*restart_board)();

inline int esp_now_send(const uint8_t *to, const uint8_t *data, size_t size) { return transmit(to, data, size); }

namespace esphome {

inline uint32_t millis() { return clock_ms; }
inline void get_mac_address_raw(uint8_t *mac) { memset(mac, board_number, 6); }
inline char *format_hex_to(char *text, size_t, const uint8_t *data, size_t size) {
  for (size_t i = 0; i < size; i++)
    sprintf(text + 2 * i, "%02x", data[i]);
  return text;
}
inline struct Application {
  void safe_reboot() { restart_board(); }
} App;

namespace espnow {
static const uint8_t ESPNOW_BROADCAST_ADDR[6] = {0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};
struct Control {
  signed rssi : 8;
};
struct ESPNowRecvInfo {
  uint8_t src_addr[6], des_addr[6];
  Control *rx_ctrl;
};
}  // namespace espnow

namespace mqtt {
struct MQTTClientComponent {
  using Callback = std::function<void(const std::string &, const std::string &)>;
  void subscribe(const std::string &wanted, Callback then) { topic = wanted, callback = then; }
  void publish(const std::string &to, const std::string &payload) { publish_report(to.c_str(), payload.c_str()); }
  std::string topic;
  Callback callback;
};
}  // namespace mqtt

}  // namespace esphome
