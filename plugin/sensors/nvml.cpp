#include "plugin/sensors/nvml.hpp"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include "plugin/support/shared_library.hpp"

namespace quarry {
namespace {

// The little of NVML's ABI that is needed, so that a build without the Toolkit has sensors too. The tests run it
// against a stand-in that is compiled from nvml.h.
using Status = int;
constexpr Status kSuccess = 0;
constexpr Status kInsufficientSize = 7;
constexpr int kDieSensor = 0;
constexpr int kMultiprocessorClock = 1;

using Handle = struct OpaqueCard*;

struct Temperature {
  unsigned version = sizeof(Temperature) | 1U << 24;
  int sensor = kDieSensor;
  int celsius = 0;
};

struct Process {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance, compute_instance;
};

/// A function that some releases lack. Calling a missing one fails like an unsupported query.
template <class... Parameters>
class Query {
 public:
  Query(const SharedLibrary& library, const char* symbol)
      : function_(library.find<Status (*)(Parameters...)>(symbol)) {}
  Status operator()(Parameters... arguments) const { return function_ != nullptr ? function_(arguments...) : -1; }

 private:
  Status (*function_)(Parameters...);
};

class Nvml final : public Sensors {
 public:
  Nvml() {
    if (init_() != kSuccess) throw LibraryError("NVML does not start");
  }
  ~Nvml() override { shutdown_(); }

  SensorReading read(const PciAddress& address) override {
    SensorReading reading;
    const Handle card = find(address);
    if (card == nullptr) return reading;

    unsigned value = 0;
    if (Temperature temperature; temperature_(card, &temperature) == kSuccess) {
      reading.celsius = temperature.celsius;
    } else if (old_temperature_(card, kDieSensor, &value) == kSuccess) {
      reading.celsius = value;
    }
    if (milliwatts_(card, &value) == kSuccess) reading.watts = value / 1000.0;
    if (clock_(card, kMultiprocessorClock, &value) == kSuccess) reading.clock_mhz = value;
    return reading;
  }

  std::optional<std::uint32_t> other_processes(const PciAddress& address, bool open_here) override {
    const Handle card = find(address);
    if (card == nullptr) return std::nullopt;

    unsigned count = 0;
    Status status = processes_(card, &count, nullptr);
    std::vector<Process> processes;
    if (status == kInsufficientSize) {
      count += 16;  // More may start between the two calls.
      processes.resize(count);
      status = processes_(card, &count, processes.data());
    }
    if (status != kSuccess) return std::nullopt;
    processes.resize(count);
    const auto self = static_cast<unsigned>(getpid());
    const auto others = std::ranges::count_if(processes, [self](const Process& each) { return each.pid != self; });
    return open_here && others > 0 && others == count ? others - 1 : others;
  }

 private:
  Handle find(const PciAddress& address) const {
    Handle card = nullptr;
    return by_address_(to_string(address).c_str(), &card) == kSuccess ? card : nullptr;
  }

  const SharedLibrary library_{"libnvidia-ml.so.1"};
  const Query<> init_{library_, "nvmlInit_v2"};
  const Query<> shutdown_{library_, "nvmlShutdown"};
  const Query<const char*, Handle*> by_address_{library_, "nvmlDeviceGetHandleByPciBusId_v2"};
  const Query<Handle, Temperature*> temperature_{library_, "nvmlDeviceGetTemperatureV"};
  const Query<Handle, int, unsigned*> old_temperature_{library_, "nvmlDeviceGetTemperature"};
  const Query<Handle, unsigned*> milliwatts_{library_, "nvmlDeviceGetPowerUsage"};
  const Query<Handle, int, unsigned*> clock_{library_, "nvmlDeviceGetClockInfo"};
  const Query<Handle, unsigned*, Process*> processes_{library_, "nvmlDeviceGetComputeRunningProcesses_v3"};
};

}  // namespace

std::unique_ptr<Sensors> open_nvml() {
  try {
    return std::make_unique<Nvml>();
  } catch (const LibraryError&) {
    return nullptr;
  }
}

}  // namespace quarry
