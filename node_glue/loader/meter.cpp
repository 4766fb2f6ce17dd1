#include "node_glue/loader/meter.hpp"

#include <algorithm>
#include <cstring>

namespace quarry::host {

Template endless_template(u64 id) {
  std::array<u8, 64> greatest{};
  greatest.fill(0xff);
  Template block{.id = id, .difficulty = Difficulty::from_big_endian(greatest)};
  std::memcpy(block.pre_hash.data(), &id, sizeof id);
  return block;
}

bool at_full_speed(const Json& status) {
  bool mining = false;
  for (const Json& device : status["devices"].children()) {
    const std::string& state = device["state"].text();
    if (state == "starting" || state == "tuning") return false;
    if (state == "mining" && device["hashes"].count() == 0) return false;
    mining |= state == "mining";
  }
  return mining;
}

void check_not_failed(const Json& status) {
  if (status["state"].text() != "failed") return;
  std::string why = status["reason"].text();
  for (const Json& problem : status["health"]["problems"].children()) why += "\n  " + problem.text();
  throw DeviceError(why);
}

const Json& same_device(const Json& status, const Json& device) {
  const Json& devices = status["devices"];
  const auto id_of = [](const Json& entry) { return entry["id"].text(); };
  const auto match = std::ranges::find(devices.children(), id_of(device), id_of);
  return match != devices.children().end() ? *match : device;
}

std::optional<double> rate_between(const Json& before, const Json& after) {
  double rate = 0;
  for (const Json& now : after["devices"].children()) {
    const Json& then = same_device(before, now);
    const u64 start = then["counted_ns"].count(), end = now["counted_ns"].count();
    if (start != 0 && end > start && now["hashes"].count() > then["hashes"].count()) {
      rate +=
          1e9 * static_cast<double>(now["hashes"].count() - then["hashes"].count()) / static_cast<double>(end - start);
    } else if (now["state"].text() == "mining" && start != 0) {
      return std::nullopt;
    }
  }
  return rate > 0 ? std::optional(rate) : std::nullopt;
}

}  // namespace quarry::host
