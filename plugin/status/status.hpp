// The one snapshot that the log line, the metrics, the JSON and the page all read.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "config/identity.hpp"
#include "plugin/journal/block.hpp"
#include "plugin/status/histogram.hpp"
#include "plugin/status/rate_history.hpp"

namespace quarry {

enum class MinerState {
  kStarting,    ///< No device is ready yet.
  kMining,      ///< Also for the moment between a seal and the next template.
  kNoTemplate,  ///< The host has given nothing to mine.
  kSyncing,
  kNoPeers,
  kDisabled,  ///< By the config.
  kHot,       ///< Every working device is paused for heat.
  kFailed,    ///< No device works.
};

enum class DeviceState {
  kStarting,
  kTuning,
  kMining,
  kIdle,  ///< Ready, with nothing to mine.
  kHot,
  kRecovering,  ///< It failed, and will be rebuilt after a back-off.
  kSetAside,    ///< Its results cannot be trusted.
  kLost,        ///< Nothing can drive it until the process restarts.
};

/// Text may be any bytes: the renderers make it safe. Counts run from create, across rebuilds of the device.
struct DeviceStatus {
  std::optional<u32> index;  ///< As `quarry devices` prints it. Unset for the CPU, whose threads make one entry.
  std::string name;
  std::string driver;
  std::optional<PciAddress> pci;
  std::optional<Uuid> uuid;
  EngineKind engine{};
  std::string kernel;  ///< Empty until one is chosen.
  std::string shape;
  u32 threads = 0;  ///< For the CPU.

  DeviceState state{};
  std::string reason;  ///< Why it is not mining, where the state does not say it all.
  u64 faults = 0;
  std::string last_fault;

  u64 hashes = 0;
  /// When the last batch in `hashes` ended. Two such pairs give an exact rate.
  std::optional<Instant> counted_at;
  double hashrate = 0;                      ///< Counted, over the last few seconds.
  std::optional<double> verified_hashrate;  ///< Implied by the shares that the CPU has checked. Unset until some are.
  double verified_hashes = 0;               ///< The expected work behind all of the right shares.
  u64 shares_checked = 0;
  u64 shares_wrong = 0;        ///< Of those checked.
  double shares_expected = 0;  ///< How many the counted hashes hold, on average.
  u64 hashes_lost = 0;         ///< Of `hashes`, those whose seal would have come too late for its template.

  std::optional<double> temperature_celsius;
  std::optional<double> power_watts;
  std::optional<double> clock_mhz;
  std::optional<u32> other_processes;  ///< That compute on this card.

  Histogram host_time;     ///< The worker's own time on a batch, without its wait.
  Histogram device_time;   ///< The device's time on a batch.
  Histogram switch_delay;  ///< From a new template to the device's first hash of it.
};

struct Snapshot {
  Instant now;
  WallTime wall_now;
  Instant started_at;  ///< When create was called.

  MinerState state{};
  Instant state_since;
  std::string detail;  ///< What to add to the state's own words, such as the fault behind kFailed. May be empty.

  std::vector<DeviceStatus> devices;
  u32 effective_cpus = 0;  ///< Logical processors that the process may use.
  u64 hashes = 0;          ///< Since create, with those of devices that a reload has removed.
  u64 hashes_lost = 0;     ///< Likewise.
  RateHistory history;

  std::optional<Difficulty> difficulty;  ///< Of the latest template, even during a pause.
  u64 height = 0;                        ///< Likewise; 0 if unknown.
  u64 templates = 0;
  double effort = 0;  ///< Hashes over difficulty, summed since the last block or the start: 1 is an average wait.

  BlockSummary blocks;   ///< From Journal::summary().
  u64 stale_seals = 0;   ///< Valid, but too late for their template, and so never delivered.
  Histogram seal_delay;  ///< From a batch reaching the host's memory to the call of on_seal.

  std::optional<Duration> first_hash_after;  ///< From create.
  std::optional<Duration> driver_start;      ///< How much of that was the driver's own start.

  std::string config_fault;               ///< Why the last edit of the file was refused. Empty if it was applied.
  std::vector<std::string> restart_keys;  ///< Changed keys that only a restart applies.
  bool restart_restores_cuda = false;     ///< After a sticky error.
  std::vector<std::string> warnings;      ///< Other standing faults, such as a taken port or a limit with no sensor.
  std::string http_address;               ///< HttpServer::address(), or empty.
};

}  // namespace quarry
