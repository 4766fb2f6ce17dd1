// What to try next after a device's fault, and when.
#pragma once

#include <set>

#include "plugin/mining/worker.hpp"

namespace quarry {

/// Pure policy, for one device. A route is an engine's view of the device; they come best first.
class Recovery {
 public:
  static constexpr std::chrono::seconds kFirstDelay{1};
  static constexpr std::chrono::seconds kUntrustedDelay{60};
  static constexpr std::chrono::minutes kLongestDelay{5};
  /// After this long without a fault, the earlier ones are forgotten.
  static constexpr std::chrono::minutes kProbation{10};
  static constexpr u32 kFaultsPerRoute = 3;

  explicit Recovery(std::vector<DeviceInfo> routes) : routes_(std::move(routes)) {}

  /// The route to try, without the variants that have been barred.
  DeviceInfo route() const;
  EngineKind engine() const { return routes_[route_].engine; }
  Instant retry_at() const { return retry_at_; }

  /// Notes a fault after `ran_for` on the current route. `suspect` is the variant that was being proved, if one was.
  void failed(WorkerFault::Kind kind, const std::optional<Variant>& suspect, Instant now, Duration ran_for);

  /// Moves off any engine in `lost`. False if that leaves no route.
  bool avoid(const std::set<EngineKind>& lost);
  /// Whether a better route than the current one is not lost.
  bool has_better_route(const std::set<EngineKind>& lost) const;
  /// Gives the best route one more try.
  void return_to_best_route();

 private:
  void take_next_route();

  std::vector<DeviceInfo> routes_;
  std::size_t route_ = 0;
  u32 faults_on_route_ = 0;
  Duration delay_{};
  Instant retry_at_;
  std::optional<Variant> suspect_;
  std::vector<Variant> barred_;
};

}  // namespace quarry
