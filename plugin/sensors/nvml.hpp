// NVIDIA cards' sensors, from libnvidia-ml.so.1.
#pragma once

#include <memory>

#include "plugin/sensors/sensors.hpp"

namespace quarry {

/// A session with NVML, or null if the library is missing or does not start. NVML counts its sessions, so a host's own
/// is not disturbed.
std::unique_ptr<Sensors> open_nvml();

}  // namespace quarry
