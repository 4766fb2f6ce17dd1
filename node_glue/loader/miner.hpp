// The C ABI in C++ terms: typed values in, exceptions out.
#pragma once

#include <functional>
#include <string>

#include "config/json.hpp"
#include "kernels/pow.hpp"
#include "node_glue/loader/loader.hpp"

namespace quarry::host {

using config::Json;
using BlockHash = Bytes<32, struct BlockHashTag>;

enum class LogLevel : u32 {
  kError = QUARRY_LOG_ERROR,
  kWarning = QUARRY_LOG_WARNING,
  kInfo = QUARRY_LOG_INFO,
  kDebug = QUARRY_LOG_DEBUG,
};

enum class Pause : u32 {
  kNoTemplate = QUARRY_PAUSE_NO_TEMPLATE,
  kSyncing = QUARRY_PAUSE_SYNCING,
  kNoPeers = QUARRY_PAUSE_NO_PEERS,
};

enum class Fate : u32 {
  kRefused = QUARRY_FATE_REFUSED,
  kImported = QUARRY_FATE_IMPORTED,
  kBest = QUARRY_FATE_BEST,
  kFinal = QUARRY_FATE_FINAL,
  kOrphaned = QUARRY_FATE_ORPHANED,
};

struct Template {
  u64 id = 0;
  u64 height = 0;
  PreHash pre_hash{};
  Difficulty difficulty{1};
  bool operator==(const Template&) const = default;
};

struct Found {
  u64 template_id = 0;
  Seal seal{};
  std::string engine;
};

struct Outcome {
  Fate fate = Fate::kRefused;
  Seal seal{};
  u64 height = 0;
  BlockHash block_hash{};
  bool operator==(const Outcome&) const = default;
};

/// An engine, card or kernel is absent, or has failed.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What the plugin is started with. A path or text that is empty is left out.
struct MinerOptions {
  std::filesystem::path config;
  std::string overrides;
  std::filesystem::path data_dir;
  std::function<void(LogLevel, std::string_view)> on_log;  ///< On any thread. It must not throw.
};

/// A running miner. The plugin's errors are thrown as ConfigError, DeviceError or else std::runtime_error.
class Miner {
 public:
  /// `on_seal` runs on the plugin's threads until this is destroyed. It must not throw.
  Miner(const Plugin& plugin, MinerOptions options, std::function<void(Found)> on_seal);
  ~Miner();
  Miner(const Miner&) = delete;
  Miner& operator=(const Miner&) = delete;

  void set_template(const Template& block);
  void pause(Pause reason);
  void report(const Outcome& outcome);
  Json status() const;

 private:
  const quarry_api& api_;
  MinerOptions options_;
  std::function<void(Found)> on_seal_;
  quarry_miner* miner_ = nullptr;
};

/// Runs one of the plugin's diagnostics to its end, and returns its result. Throws as a Miner does.
Json run_tool(const Plugin& plugin, const MinerOptions& options, const Json& request,
              const std::function<void(const Json&)>& on_progress);

}  // namespace quarry::host
