#include "plugin/status/figures.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace quarry {
namespace {

using namespace std::chrono_literals;

/// What the chain's difficulty aims at.
constexpr std::chrono::seconds kBlockTime = 12s;
/// Longer than any start, tuning or watchdog takes.
constexpr std::chrono::seconds kStalledAfter = 120s;

bool has_failed(const DeviceStatus& device) {
  return device.state == DeviceState::kRecovering || device.state == DeviceState::kSetAside ||
         device.state == DeviceState::kLost;
}

void add(std::optional<double>& sum, const std::optional<double>& term) {
  if (term) sum = sum.value_or(0) + *term;
}

std::string count_of(u32 count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string with_detail(std::string_view words, std::string_view detail) {
  return detail.empty() ? std::string(words) : fmt::format("{}: {}", words, detail);
}

std::string mining_on(const std::vector<DeviceStatus>& devices) {
  u32 gpus = 0, threads = 0;
  for (const DeviceStatus& device : devices) {
    // A device idles for a moment after each seal.
    if (device.state != DeviceState::kMining && device.state != DeviceState::kIdle) continue;
    device.engine == EngineKind::kCpu ? threads += device.threads : ++gpus;
  }
  std::string words = "mining";
  if (gpus > 0) words += " on " + count_of(gpus, "GPU");
  if (threads > 0) words += (gpus > 0 ? " and " : " on ") + count_of(threads, "CPU thread");
  return words;
}

std::string state_words(const Snapshot& snapshot) {
  switch (snapshot.state) {
    case MinerState::kStarting:
      return "starting the devices";
    case MinerState::kMining:
      return mining_on(snapshot.devices);
    case MinerState::kNoTemplate:
      return "waiting for a block template from the node";
    case MinerState::kSyncing:
      return "paused while the node is syncing";
    case MinerState::kNoPeers:
      return "paused while the node has no peers";
    case MinerState::kDisabled:
      return "switched off in the config";
    case MinerState::kHot:
      return "paused until the devices cool down";
    case MinerState::kFailed:
      break;
  }
  return "no device is working";
}

std::optional<std::string> problem_of(const DeviceStatus& device) {
  const auto says = [&](std::string_view words) {
    const std::string& cause = device.reason.empty() && has_failed(device) ? device.last_fault : device.reason;
    return with_detail(fmt::format("{} ({}) {}", device_id(device), device.name, words), cause);
  };
  switch (device.state) {
    case DeviceState::kHot:
      return says("is paused for heat");
    case DeviceState::kRecovering:
      return says("failed, and will be tried again");
    case DeviceState::kSetAside:
      return says("is set aside");
    case DeviceState::kLost:
      return says("is lost until the node restarts");
    default:
      return std::nullopt;
  }
}

/// Whether the miner has claimed for a long time to be starting or mining, with no batch to show for it.
bool is_stalled(const Snapshot& snapshot) {
  if (snapshot.state != MinerState::kStarting && snapshot.state != MinerState::kMining) return false;
  auto last_sign = snapshot.state_since;
  for (const DeviceStatus& device : snapshot.devices) {
    last_sign = std::max(last_sign, device.counted_at.value_or(last_sign));
  }
  return snapshot.now - last_sign > kStalledAfter;
}

}  // namespace

std::string_view to_string(MinerState state) { return kMinerStateNames.at(static_cast<std::size_t>(state)); }
std::string_view to_string(DeviceState state) { return kDeviceStateNames.at(static_cast<std::size_t>(state)); }

std::string device_id(const DeviceStatus& device) { return device.index ? fmt::format("gpu{}", *device.index) : "cpu"; }

std::optional<double> megahashes_per_joule(const DeviceStatus& device) {
  if (device.power_watts.value_or(0) <= 0) return std::nullopt;
  return device.hashrate / 1e6 / *device.power_watts;
}

Figures::Figures(const Snapshot& snapshot) {
  for (const DeviceStatus& device : snapshot.devices) {
    const bool is_cpu = device.engine == EngineKind::kCpu;
    (is_cpu ? cpu_hashrate : gpu_hashrate) += device.hashrate;
    add(power_watts, device.power_watts);
    if (has_failed(device)) continue;
    add(verified_hashrate, device.verified_hashrate);
    is_cpu ? cpu_threads += device.threads : ++gpus;
  }
  hashrate = cpu_hashrate + gpu_hashrate;
  if (snapshot.difficulty && hashrate > 0) {
    expected_block_seconds = snapshot.difficulty->approximate() / hashrate;
    network_share = std::min(1.0, in_seconds(kBlockTime) / *expected_block_seconds);
  }
}

std::string state_reason(const Snapshot& snapshot) { return with_detail(state_words(snapshot), snapshot.detail); }

Health::Health(const Snapshot& snapshot) {
  if (snapshot.state == MinerState::kFailed) problems.push_back(state_reason(snapshot));
  if (is_stalled(snapshot)) problems.push_back(fmt::format("no batch has ended for over {} s", kStalledAfter.count()));
  failing = !problems.empty();

  if (snapshot.restart_restores_cuda) {
    problems.emplace_back("CUDA has failed for this process: a restart of the node is needed to bring it back");
  }
  for (const DeviceStatus& device : snapshot.devices) {
    if (auto problem = problem_of(device)) problems.push_back(std::move(*problem));
  }
  if (!snapshot.config_fault.empty()) {
    problems.push_back("the config was refused, so the old settings stand: " + snapshot.config_fault);
  }
  for (const std::string& key : snapshot.restart_keys) {
    problems.push_back(fmt::format("the change to \"{}\" needs a restart of the node", key));
  }
  if (!snapshot.blocks.fault.empty()) problems.push_back("journal: " + snapshot.blocks.fault);
  problems.insert(problems.end(), snapshot.warnings.begin(), snapshot.warnings.end());
}

std::string_view Health::status() const {
  if (failing) return "failing";
  return problems.empty() ? "ok" : "degraded";
}

}  // namespace quarry
