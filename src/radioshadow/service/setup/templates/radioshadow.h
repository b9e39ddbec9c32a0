// A radioshadow node. `radioshadow provision` writes this file afresh each time it runs.
//
// The service opens each round with a challenge. The node broadcasts one beacon, a keyed hash of
// that challenge, and answers the next challenge with the beacons that it heard. It holds no other
// node's key: the service tells whose each beacon is.
//
// While nobody challenges it, the node broadcasts its name and reports the names that it hears.
// Those plain beacons prove nothing.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <deque>
#include <string>
#include <vector>

#include <esp_now.h>

#include "esphome/components/espnow/espnow_component.h"
#include "esphome/components/hmac_sha256/hmac_sha256.h"
#include "esphome/components/mqtt/mqtt_client.h"
#include "esphome/core/application.h"
#include "esphome/core/hal.h"
#include "esphome/core/helpers.h"

namespace radioshadow {

constexpr size_t TAG_BYTES = 8, SIGNATURE_BYTES = 16, MAX_CHALLENGE = 64, MAX_SIGHTINGS = 512;
constexpr uint8_t MARK[] = {0xD5, 0x01};  // starts a beacon, and no text in UTF-8
constexpr uint32_t MAX_PERIOD_MS = 60000, UNCHALLENGED_MS = 5000, STALLED_MS = 30000;
using Tag = std::array<uint8_t, TAG_BYTES>;

struct Member {
  const char *plain_beacon;
  const char *json_id;
  int8_t heard = 0;  // dBm of its plain beacon since the last report; 0 is nothing
};

struct Settings {
  std::string key, report_topic, challenge_topic;
  uint32_t period_ms;  // until a challenge gives another
  size_t own;          // this node's place among the members
  std::vector<Member> members;
};

inline std::string hex(const uint8_t *bytes, size_t size) {
  std::string text(2 * size + 1, '\0');
  esphome::format_hex_to(text.data(), text.size(), bytes, size);
  text.pop_back();
  return text;
}

inline void add_member(std::string &object, const std::string &key, const std::string &value) {
  object.append(object.empty() ? "" : ",").append(key).append(":").append(value);
}

// The beacons heard lately. One that is heard twice gives no reading: the copies may differ in
// power or come from two places, and there is no telling which to believe.
class Sightings {
 public:
  void add(const Tag &tag, int8_t rssi, uint32_t now) {
    for (auto &it : this->all_) {
      if (it.tag == tag) {
        it.repeated = true;
        return;
      }
    }
    if (this->all_.size() < MAX_SIGHTINGS) {
      this->all_.push_back({tag, now, rssi});
    } else {
      this->overflowed_ = true;
      this->overflowed_at_ = now;
    }
  }

  void forget(uint32_t now, uint32_t memory) {
    while (!this->all_.empty() && now - this->all_.front().at > memory)
      this->all_.pop_front();
    if (now - this->overflowed_at_ > memory)
      this->overflowed_ = false;
  }

  // Those that have waited `hold` for a second copy, as JSON members. After an overflow, any of
  // them could be the second copy of one that found no room.
  std::string take(uint32_t now, uint32_t hold) {
    std::string members;
    for (auto &it : this->all_) {
      if (it.taken || now - it.at < hold)
        continue;
      it.taken = true;
      if (!this->overflowed_)
        add_member(members, '"' + hex(it.tag.data(), TAG_BYTES) + '"',
                   it.repeated ? "null" : std::to_string(it.rssi));
    }
    return members;
  }

 private:
  struct Sighting {
    Tag tag;
    uint32_t at;
    int8_t rssi;
    bool repeated = false, taken = false;
  };
  std::deque<Sighting> all_;
  bool overflowed_ = false;
  uint32_t overflowed_at_ = 0;
};

// Times are in milliseconds, and are only ever subtracted, so that the clock may wrap.
class Node {
 public:
  void start(esphome::mqtt::MQTTClientComponent *broker, Settings settings) {
    uint8_t mac[6];
    esphome::get_mac_address_raw(mac);
    this->board_ = hex(mac, sizeof mac);
    this->settings_ = std::move(settings);
    this->period_ = this->settings_.period_ms;
    this->challenged_at_ = this->sent_at_ = esphome::millis();
    this->broker_ = broker;
    broker->subscribe(this->settings_.challenge_topic,
                      [this](const std::string &, const std::string &it) { this->answer_(it); });
  }

  void hear(const esphome::espnow::ESPNowRecvInfo &info, const uint8_t *data, size_t size) {
    // A packet addressed to this node could have been sent at a power of its own.
    if (memcmp(info.des_addr, esphome::espnow::ESPNOW_BROADCAST_ADDR, ESP_NOW_ETH_ALEN) != 0)
      return;
    const int8_t rssi = std::min<int>(+info.rx_ctrl->rssi, -1);
    if (size == sizeof MARK + TAG_BYTES && memcmp(data, MARK, sizeof MARK) == 0) {
      Tag tag;
      memcpy(tag.data(), data + sizeof MARK, TAG_BYTES);
      this->sightings_.add(tag, rssi, esphome::millis());
    }
    for (auto &it : this->settings_.members) {
      if (size == strlen(it.plain_beacon) && memcmp(data, it.plain_beacon, size) == 0)
        it.heard = rssi;
    }
  }

  void tick() {
    if (this->broker_ == nullptr)
      return;
    const uint32_t now = esphome::millis(), period = this->period_;
    this->sightings_.forget(now, 3 * period);
    if (!this->beacon_.empty() && now - this->challenged_at_ >= this->slot_()) {
      this->broadcast_(this->beacon_);
      this->beacon_.clear();
    }
    if (now - this->challenged_at_ > std::max(UNCHALLENGED_MS, 4 * period))
      this->unchallenged_ = this->plain_wanted_ = true;
    // Twice a report, so that one lost broadcast leaves no hole.
    if (this->plain_wanted_ && due_(this->plain_at_, now, period / 2))
      this->broadcast_(this->settings_.members[this->settings_.own].plain_beacon);
    if (this->unchallenged_ && due_(this->reported_at_, now, period))
      this->publish_("{" + this->take_plain_() + "}");
  }

 private:
  // A challenge starts with the period, and whether some board still needs plain beacons.
  void answer_(const std::string &challenge) {
    unsigned period, plain_wanted;
    if (challenge.size() > MAX_CHALLENGE ||
        challenge.find_first_not_of("0123456789abcdef ") != std::string::npos ||
        sscanf(challenge.c_str(), "%5u %1u", &period, &plain_wanted) != 2 || period == 0 ||
        period > MAX_PERIOD_MS || challenge == this->challenge_)
      return;
    this->challenge_ = challenge;
    this->challenged_at_ = esphome::millis();
    this->period_ = period;
    this->plain_wanted_ = plain_wanted;
    this->unchallenged_ = false;
    this->beacon_.assign(MARK, MARK + sizeof MARK);
    this->beacon_.append(reinterpret_cast<const char *>(this->sign_("beacon", challenge).data()), TAG_BYTES);

    const std::string body = "{\"challenge\":\"" + challenge + "\",\"board\":\"" + this->board_ +
                             "\",\"beacons\":{" + this->sightings_.take(this->challenged_at_, period / 2) +
                             "},\"plain\":{" + this->take_plain_() + "}";
    this->publish_(body + ",\"signature\":\"" + hex(this->sign_("report", body).data(), SIGNATURE_BYTES) + "\"}");
  }

  // The nodes take turns, early enough that their beacons have waited half a period by the end.
  uint32_t slot_() const {
    return this->period_ / 20 + this->period_ / 5 * this->settings_.own / this->settings_.members.size();
  }

  static bool due_(uint32_t &last, uint32_t now, uint32_t every) {
    if (now - last < every)
      return false;
    last = now - last < 2 * every ? last + every : now;
    return true;
  }

  std::array<uint8_t, 32> sign_(const std::string &purpose, const std::string &text) const {
    const std::string message = purpose + " " + text;
    std::array<uint8_t, 32> digest;
    esphome::hmac_sha256::HmacSHA256 hmac;
    hmac.init(this->settings_.key);
    hmac.add(message.data(), message.size());
    hmac.calculate();
    hmac.get_bytes(digest.data());
    return digest;
  }

  std::string take_plain_() {
    std::string members;
    for (auto &it : this->settings_.members) {
      if (it.heard != 0)
        add_member(members, it.json_id, std::to_string(it.heard));
      it.heard = 0;
    }
    return members;
  }

  void publish_(const std::string &report) { this->broker_->publish(this->settings_.report_topic, report); }

  // Not through ESPHome's queue, which never sends again once it has lost a send callback.
  void broadcast_(const std::string &packet) {
    const auto *bytes = reinterpret_cast<const uint8_t *>(packet.data());
    if (esp_now_send(esphome::espnow::ESPNOW_BROADCAST_ADDR, bytes, packet.size()) == ESP_OK) {
      this->sent_at_ = esphome::millis();
    } else if (esphome::millis() - this->sent_at_ > std::max(STALLED_MS, 4 * this->period_)) {
      esphome::App.safe_reboot();
    }
  }

  esphome::mqtt::MQTTClientComponent *broker_ = nullptr;
  Settings settings_;
  Sightings sightings_;
  std::string board_, challenge_, beacon_;
  uint32_t period_ = 0, challenged_at_ = 0, plain_at_ = 0, reported_at_ = 0, sent_at_ = 0;
  bool unchallenged_ = false, plain_wanted_ = false;
};

inline Node node;

}  // namespace radioshadow
