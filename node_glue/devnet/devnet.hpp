// The built-in devnet: a Node and a Miner, joined on one event loop.
#pragma once

#include "node_glue/devnet/node.hpp"

namespace quarry::devnet {

struct Options {
  std::optional<u64> blocks;             ///< End after this many of ours.
  std::optional<Seconds> time_limit;     ///< End after this long.
  std::optional<Difficulty> difficulty;  ///< Unset: start at what suits the measured hash rate, and retarget.
  u64 finality_depth = kFinalityDepth;
  Scenario scenario;
};

struct Summary {
  Seconds elapsed{};
  u64 height = 0;
  u64 blocks = 0;  ///< Ours that were imported: the sum of the next four.
  u64 final = 0, best = 0, overtaken = 0, orphaned = 0;
  u64 stale = 0, invalid = 0;  ///< Seals that the node refused.
  config::Json status;         ///< The miner's, at the end.
};

/// Follows a run, on the thread that started it.
class Observer {
 public:
  virtual ~Observer() = default;

  /// The chain begins. `hashrate` is what was measured, if the difficulty was not given.
  virtual void on_start(const Difficulty& difficulty, std::optional<double> hashrate) = 0;
  /// `engine` is that of the last seal.
  virtual void on_event(const Event& event, std::string_view engine) = 0;
  /// Called at least ten times a second. Returning false ends the run.
  virtual bool on_tick(const Summary& so_far) = 0;
};

/// Starts a miner, and runs a chain for it until a limit or the observer ends it. Throws if the miner cannot start.
Summary run(const host::Plugin& plugin, const host::MinerOptions& miner, const Options& options, Observer& observer);

}  // namespace quarry::devnet
