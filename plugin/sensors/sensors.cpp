#include "plugin/sensors/sensors.hpp"

#include "plugin/sensors/hwmon.hpp"
#include "plugin/sensors/nvml.hpp"

namespace quarry {
namespace {

class SystemSensors final : public Sensors {
 public:
  explicit SystemSensors(const std::filesystem::path& pci_devices) : hwmon_(pci_devices) {}

  SensorReading read(const PciAddress& card) override {
    if (Sensors* const session = nvml()) {
      if (const SensorReading reading = session->read(card); reading != SensorReading{}) return reading;
    }
    return hwmon_.read(card, Clock::now());
  }

  std::optional<std::uint32_t> other_processes(const PciAddress& card, bool open_here) override {
    Sensors* const session = nvml();
    return session != nullptr ? session->other_processes(card, open_here) : std::nullopt;
  }

 private:
  using Clock = Hwmon::Clock;

  /// Null while NVML does not start. It is tried again each minute, since a node may be up before the driver is.
  Sensors* nvml() {
    const std::lock_guard lock(mutex_);
    if (nvml_ == nullptr && Clock::now() >= next_try_) {
      nvml_ = open_nvml();
      next_try_ = Clock::now() + std::chrono::minutes(1);
    }
    return nvml_.get();
  }

  Hwmon hwmon_;
  std::mutex mutex_;
  std::unique_ptr<Sensors> nvml_;
  Clock::time_point next_try_;
};

}  // namespace

std::unique_ptr<Sensors> make_sensors(const std::filesystem::path& pci_devices) {
  return std::make_unique<SystemSensors>(pci_devices);
}

}  // namespace quarry
