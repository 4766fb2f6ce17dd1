#include "plugin/sensors/hwmon.hpp"

#include <fstream>
#include <initializer_list>
#include <utility>

namespace quarry {
namespace {

namespace fs = std::filesystem;

/// The whole number in the first of the files that has one, over `per_unit`. A sleeping card's files fail to read.
std::optional<double> read_first(const fs::path& folder, std::initializer_list<const char*> names, double per_unit) {
  for (const char* name : names) {
    if (long long value = 0; std::ifstream(folder / name) >> value) return static_cast<double>(value) / per_unit;
  }
  return std::nullopt;
}

}  // namespace

SensorReading Hwmon::read(const PciAddress& card, Clock::time_point now) {
  SensorReading reading;
  // The folder is hwmonN, and N changes whenever the driver is loaded again.
  std::error_code error;
  const fs::directory_iterator first(pci_devices_ / to_string(card) / "hwmon", error);
  if (first == fs::directory_iterator{}) return reading;
  const fs::path& folder = first->path();

  // The first temperature is the die's edge, which matches NVML's; xe numbers its sensors from 2.
  reading.celsius = read_first(folder, {"temp1_input", "temp2_input"}, 1e3);
  reading.watts = read_first(folder, {"power1_average", "power1_input"}, 1e6);
  if (!reading.watts) {
    if (const auto joules = read_first(folder, {"energy1_input", "energy2_input"}, 1e6)) {
      reading.watts = mean_watts(card, {*joules, now});
    }
  }
  if (const auto mhz = read_first(folder, {"freq1_input"}, 1e6); mhz && *mhz >= 0 && *mhz < 1e6) {
    reading.clock_mhz = static_cast<std::uint32_t>(*mhz);
  }
  return reading;
}

std::optional<double> Hwmon::mean_watts(const PciAddress& card, Energy latest) {
  const std::lock_guard lock(mutex_);
  const Energy before = std::exchange(energy_.try_emplace(card, latest).first->second, latest);
  if (latest.when <= before.when || latest.joules < before.joules) return std::nullopt;
  return (latest.joules - before.joules) / std::chrono::duration<double>(latest.when - before.when).count();
}

}  // namespace quarry
