#include "plugin/supervisor/fleet.hpp"

#include <algorithm>

namespace quarry {
namespace {

/// An index may change as more engines are asked, so it decides only where nothing else can.
bool same_device(const Placement& a, const Placement& b) {
  return a.pci == b.pci && a.uuid == b.uuid && (a.pci || a.index == b.index);
}

MinerState state_of(const std::vector<DeviceStatus>& devices, std::optional<PauseReason> pause) {
  const auto any = [&](DeviceState state) { return std::ranges::count(devices, state, &DeviceStatus::state) != 0; };
  const bool ready = any(DeviceState::kMining) || any(DeviceState::kTuning) || any(DeviceState::kIdle);
  if (!ready && !any(DeviceState::kStarting)) return any(DeviceState::kHot) ? MinerState::kHot : MinerState::kFailed;
  if (pause == PauseReason::kSyncing) return MinerState::kSyncing;
  if (pause == PauseReason::kNoPeers) return MinerState::kNoPeers;
  if (!ready) return MinerState::kStarting;
  return pause ? MinerState::kNoTemplate : MinerState::kMining;
}

}  // namespace

void Fleet::apply(const Settings& settings, const Plan& plan) {
  commons_.settings = settings;
  for (Crew& crew : crews_) {
    const auto places_it = [&](const Placement& placement) { return same_device(placement, crew.placement()); };
    if (std::ranges::none_of(plan.placements, places_it)) crew.dismiss();
  }
  for (const Placement& placement : plan.placements) {
    auto crew =
        std::ranges::find_if(crews_, [&](const Crew& each) { return same_device(placement, each.placement()); });
    if (crew == crews_.end()) crew = crews_.emplace(crews_.end(), commons_, placement);
    crew->assign(placement);
    crews_.splice(crews_.end(), crews_, crew);  // Into the plan's order.
  }
}

void Fleet::tick(Instant now) {
  for (Crew& crew : crews_) crew.tick(now);
}

void Fleet::disband(Instant deadline) {
  for (Crew& crew : crews_) crew.dismiss();
  for (const Crew& crew : crews_) {
    if (!crew.wait_until(deadline))
      commons_.log->warning("{} did not stop in time, and is left", crew.placement().label);
  }
}

u64 Fleet::hashes() const {
  u64 sum = 0;
  for (const Crew& crew : crews_) sum += crew.totals().hashes;
  return sum;
}

void Fleet::describe(Snapshot& snapshot) const {
  for (const Crew& crew : crews_) {
    const Meter::Totals totals = crew.totals();
    if (crew.on_duty()) {
      snapshot.devices.push_back(crew.status(snapshot.now));
      for (std::string& warning : crew.warnings()) snapshot.warnings.push_back(std::move(warning));
    }
    snapshot.hashes += crew.on_duty() ? snapshot.devices.back().hashes : totals.hashes;
    snapshot.hashes_lost += crew.on_duty() ? snapshot.devices.back().hashes_lost : totals.hashes_lost;

    if (!totals.first_hash_at) continue;
    const Duration first_hash_after = *totals.first_hash_at - snapshot.started_at;
    if (first_hash_after < snapshot.first_hash_after.value_or(Duration::max())) {
      snapshot.first_hash_after = first_hash_after;
      snapshot.driver_start = totals.open_time;
    }
  }
  snapshot.effective_cpus = commons_.environment.cpus;
  snapshot.restart_restores_cuda = commons_.lost_engines.contains(EngineKind::kCuda);
  snapshot.state =
      commons_.settings.enabled ? state_of(snapshot.devices, commons_.board->summary().pause) : MinerState::kDisabled;
  if (snapshot.state == MinerState::kFailed && !snapshot.devices.empty()) {
    snapshot.detail = snapshot.devices.front().last_fault;
  }
}

}  // namespace quarry
