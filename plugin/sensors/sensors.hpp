// What a card says of itself. Sensors only read: Quarry never changes a card's settings.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include "config/identity.hpp"

namespace quarry {

/// A value that could not be read is absent, never zero.
struct SensorReading {
  std::optional<double> celsius;
  std::optional<double> watts;
  std::optional<std::uint32_t> clock_mhz;  ///< Of the cores that run kernels.
  bool operator==(const SensorReading&) const = default;
};

/// Safe to call from any thread. Calls do not throw, but they enter a driver: the first may take a second, and on a
/// sick card one may never return.
class Sensors {
 public:
  virtual ~Sensors() = default;

  /// Empty for a card that has no readable sensor.
  virtual SensorReading read(const PciAddress& card) = 0;

  /// How many other processes compute on the card; nothing if its driver does not say. `open_here` says whether this
  /// process has the card open: in a container the driver knows it by another id, and it would be counted.
  virtual std::optional<std::uint32_t> other_processes(const PciAddress& card, bool open_here) = 0;
};

/// NVML where it knows the card, else the kernel's hwmon files under `pci_devices`. Making one costs nothing: NVML is
/// loaded on first use.
std::unique_ptr<Sensors> make_sensors(const std::filesystem::path& pci_devices = "/sys/bus/pci/devices");

}  // namespace quarry
