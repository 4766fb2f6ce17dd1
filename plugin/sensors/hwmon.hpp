// Sensors that a card's kernel driver shows in sysfs: amdgpu, i915, xe and nouveau.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <mutex>

#include "plugin/sensors/sensors.hpp"

namespace quarry {

/// Safe to call from any thread.
class Hwmon {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Hwmon(std::filesystem::path pci_devices) : pci_devices_(std::move(pci_devices)) {}

  /// A card that counts energy in place of power gives its mean power since the last reading, and none at the first.
  SensorReading read(const PciAddress& card, Clock::time_point now);

 private:
  struct Energy {
    double joules;
    Clock::time_point when;
  };

  std::optional<double> mean_watts(const PciAddress& card, Energy latest);

  const std::filesystem::path pci_devices_;
  std::mutex mutex_;
  std::map<PciAddress, Energy> energy_;
};

}  // namespace quarry
