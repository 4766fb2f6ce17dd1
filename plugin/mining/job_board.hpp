// Where the host's latest template meets the workers' seals.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "plugin/engines/engine.hpp"
#include "plugin/support/doorbell.hpp"

namespace quarry {

/// A template, with what follows from it. It never changes once posted.
struct Job {
  u64 id = 0;
  u64 height = 0;
  PreHash pre_hash{};
  Difficulty difficulty;
  Hash target = difficulty.target();
  double expected_hashes = difficulty.approximate();
  Instant posted_at = Clock::now();
};

enum class PauseReason { kNoTemplate, kSyncing, kNoPeers };

/// A seal that wins `job` by the exact hash.
struct Find {
  std::shared_ptr<const Job> job;
  Seal seal{};
  Hash hash{};
  Instant found_at;
  EngineKind engine{};
  std::string device;
  std::string kernel;
};

/// Holds one job and one seal, and no queue of either. Any thread may make any call, and only take() blocks.
///
/// The epoch changes whenever the work does: on a template, a pause, a seal or a refusal. Workers compare it between
/// batches, and devices within them.
class JobBoard {
 public:
  struct Assignment {
    std::shared_ptr<const Job> job;  ///< Null while there is nothing to search for.
    u32 epoch = 0;
  };

  struct Summary {
    std::optional<PauseReason> pause;
    std::shared_ptr<const Job> latest;  ///< Even during a pause.
    std::optional<Instant> sealed_at;   ///< Set while the host has yet to answer a seal.
    u64 templates = 0;
    u64 stale_seals = 0;
  };

  /// While it lives, the device follows the board's epoch, and the bell rings for new work.
  class Subscription {
   public:
    Subscription(JobBoard& board, Device& device, Doorbell& doorbell);
    ~Subscription();
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;

   private:
    friend JobBoard;
    JobBoard& board_;
    Device& device_;
    Doorbell& doorbell_;
  };

  // The host's side.

  void post(const Job& job);
  void pause(PauseReason reason);
  /// If this is the seal of the standing job, the search for another begins.
  void refuse(const Seal& seal);
  /// Waits for the standing job's seal. Gives nothing once the board is closed. For one thread only.
  std::optional<Find> take();
  /// Ends all work for good.
  void close();
  Summary summary() const;

  // The workers' side.

  u32 epoch() const { return epoch_; }
  Assignment assignment() const;
  /// When a past epoch ended. For one too old to be remembered, the start of the clock.
  Instant end_of(u32 epoch) const;
  /// The first seal that wins the standing job, whichever job it was found for, ends the search. Others are stale.
  void offer(Find find);

  /// Hashes over difficulty, since whoever last zeroed it.
  std::atomic<double> effort = 0;

 private:
  bool accept(Find find);
  void cut_batches_short();
  void wake_workers();

  mutable std::mutex mutex_;
  Summary state_{.pause = PauseReason::kNoTemplate};
  bool closed_ = false;
  Seal accepted_{};
  std::optional<Find> untaken_;
  Doorbell taker_;
  std::atomic<u32> epoch_ = 0;
  std::array<Instant, 256> epoch_ends_{};  ///< By epoch, in a ring.
  std::vector<Subscription*> subscriptions_;
};

}  // namespace quarry
