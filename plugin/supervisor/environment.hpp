// All that the plugin takes from the machine, so that tests can supply another.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "plugin/engines/engine.hpp"
#include "plugin/sensors/sensors.hpp"
#include "plugin/support/time.hpp"

namespace quarry {

/// One of each kind.
using Engines = std::map<EngineKind, std::shared_ptr<Engine>>;

struct Environment {
  Engines engines;
  std::shared_ptr<Sensors> sensors;
  u32 cpus = 1;             ///< Logical processors that the process may use.
  std::string cuda_kernel;  ///< The value of MINER_CUDA_KERNEL.
  /// The clock of all policy: watchdogs, back-offs, rates and intervals. Workers time their batches by the real one.
  std::function<Instant()> now = Clock::now;
  /// How often, in real time, the supervisor looks at its workers and at the config file.
  std::chrono::milliseconds tick{250};
};

/// What the ABI's calls use. It loads no driver. The library defines it in system.cpp, and tests of the ABI link their
/// own.
Environment make_environment();

}  // namespace quarry
