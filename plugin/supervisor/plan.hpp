// From the settings and the machine's devices, to who mines with what.
#pragma once

#include "config/settings.hpp"
#include "plugin/host/log.hpp"
#include "plugin/supervisor/inventory.hpp"

namespace quarry {

/// An engine, card or kernel that was asked for is absent. The text says what is there.
class PlanError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One device that is to mine.
struct Placement {
  std::optional<u32> index;  ///< Unset for the processor.
  std::string label;
  std::optional<PciAddress> pci;
  std::optional<Uuid> uuid;
  /// The ways to drive it, the best first, each with only the variants that the settings allow. Never empty.
  std::vector<DeviceInfo> routes;
  u32 threads = 1;
  bool operator==(const Placement&) const = default;
};

struct Plan {
  std::vector<Placement> placements;
  /// Each choice and its reason.
  std::vector<LogLine> notes;
};

/// The engines that make_plan needs to have been asked. The others' drivers need not be loaded into the node.
std::set<EngineKind> engines_needed(const Settings& settings);

/// Ignores `settings.enabled`, and places at least one device. Throws PlanError, or ConfigError for a bad
/// MINER_CUDA_KERNEL.
Plan make_plan(const Settings& settings, const Listings& listings, const Environment& environment);

}  // namespace quarry
