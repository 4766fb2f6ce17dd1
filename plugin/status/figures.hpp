// What follows from a snapshot: sums over its devices, the odds, and its state and health in words.
#pragma once

#include <array>

#include "plugin/status/status.hpp"

namespace quarry {

/// A state's name in JSON and in metric labels is at the index of its value.
inline constexpr std::array<std::string_view, 8> kMinerStateNames = {"starting", "mining",   "no_template", "syncing",
                                                                     "no_peers", "disabled", "hot",         "failed"};
inline constexpr std::array<std::string_view, 8> kDeviceStateNames = {"starting", "tuning",     "mining",    "idle",
                                                                      "hot",      "recovering", "set_aside", "lost"};
std::string_view to_string(MinerState state);
std::string_view to_string(DeviceState state);

/// "gpu0", or "cpu".
std::string device_id(const DeviceStatus& device);
std::optional<double> megahashes_per_joule(const DeviceStatus& device);

struct Figures {
  explicit Figures(const Snapshot& snapshot);

  double hashrate = 0;
  double cpu_hashrate = 0;
  double gpu_hashrate = 0;
  std::optional<double> verified_hashrate;
  std::optional<double> power_watts;  ///< Of the cards that report it.
  u32 gpus = 0;                       ///< Those that have not failed.
  u32 cpu_threads = 0;                ///< Likewise.
  std::optional<double> network_share;
  std::optional<double> expected_block_seconds;
};

/// The state in plain words, such as "paused: the node has no peers".
std::string state_reason(const Snapshot& snapshot);

struct Health {
  explicit Health(const Snapshot& snapshot);

  bool failing = false;               ///< It should be mining, and is not.
  std::vector<std::string> problems;  ///< The gravest first.

  /// "ok", "degraded" or "failing".
  std::string_view status() const;
};

}  // namespace quarry
