#include "plugin/supervisor/recovery.hpp"

#include <algorithm>

namespace quarry {

DeviceInfo Recovery::route() const {
  DeviceInfo route = routes_[route_];
  std::erase_if(route.variants, [&](const Variant& variant) { return std::ranges::count(barred_, variant) != 0; });
  return route.variants.empty() ? routes_[route_] : route;
}

void Recovery::failed(WorkerFault::Kind kind, const std::optional<Variant>& suspect, Instant now, Duration ran_for) {
  using enum WorkerFault::Kind;
  if (ran_for >= kProbation) {
    delay_ = {};
    faults_on_route_ = 0;
  }
  delay_ = std::clamp<Duration>(2 * delay_, kind == kUntrusted ? kUntrustedDelay : kFirstDelay, kLongestDelay);
  retry_at_ = now + delay_;

  // One variant that the driver cannot load must not keep the others from mining. Twice in a row is no accident.
  const bool same_suspect = suspect && suspect == suspect_;
  suspect_ = suspect;
  if (same_suspect && std::ranges::count(barred_, *suspect) == 0) barred_.push_back(*suspect);
  if (kind != kDevice || ++faults_on_route_ >= kFaultsPerRoute) take_next_route();
}

bool Recovery::avoid(const std::set<EngineKind>& lost) {
  for (std::size_t tried = 0; tried < routes_.size(); ++tried) {
    if (!lost.contains(engine())) return true;
    take_next_route();
  }
  return false;
}

bool Recovery::has_better_route(const std::set<EngineKind>& lost) const {
  return std::ranges::any_of(std::span(routes_).first(route_),
                             [&](const DeviceInfo& route) { return !lost.contains(route.engine); });
}

void Recovery::return_to_best_route() {
  route_ = 0;
  faults_on_route_ = kFaultsPerRoute - 1;
  delay_ = {};
}

void Recovery::take_next_route() {
  route_ = (route_ + 1) % routes_.size();
  faults_on_route_ = 0;
  barred_.clear();
  suspect_.reset();
}

}  // namespace quarry
