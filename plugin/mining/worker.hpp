// A thread that mines on one device, as its supervisor sees it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "plugin/host/log.hpp"
#include "plugin/mining/job_board.hpp"
#include "plugin/mining/meter.hpp"
#include "plugin/mining/tuner.hpp"
#include "plugin/mining/tuning_cache.hpp"
#include "plugin/support/thread.hpp"

namespace quarry {

/// All that a worker uses. It shares in owning each part, since it may outlive the miner in a driver that hangs.
struct WorkOrder {
  std::shared_ptr<Engine> engine;
  DeviceInfo device;  ///< With only the variants that it may use, of which there is at least one.
  std::string label;  ///< Names the device in the log.
  std::optional<std::size_t> presumed_best;  ///< A variant to use without timing any.
  std::shared_ptr<TuningCache> cache;        ///< May be null.
  std::shared_ptr<JobBoard> board;
  std::shared_ptr<Meter> meter;
  std::shared_ptr<Log> log;
};

/// What can change while a worker runs.
struct Pace {
  bool pipelined = true;
  std::optional<u32> batch_nonces;
  u32 duty_percent = 100;
  bool held = false;  ///< No batch is started, as for a hot card.
  bool operator==(const Pace&) const = default;
};

struct WorkerFault {
  enum class Kind {
    kDevice,     ///< A driver call failed or hung.
    kEngine,     ///< The engine is lost to the whole process.
    kSelfTest,   ///< No variant passed.
    kUntrusted,  ///< Its shares prove it wrong.
  };
  Kind kind{};
  std::string what;
};

struct WorkerReport {
  enum class Phase { kStarting, kTuning, kMining, kIdle };
  Phase phase = Phase::kStarting;
  std::optional<Variant> variant;
  bool proving = false;              ///< `variant` is being loaded and tested for the first time.
  u64 turns_taken = 0;               ///< In tuning.
  std::vector<Tuner::Score> scores;  ///< Empty until tuning has ended.
  std::optional<WorkerFault> fault;  ///< The worker has stopped for good, or is closing its device.
};

/// What a worker and its supervisor share.
struct Desk {
  std::mutex mutex;
  Pace pace;
  WorkerReport report;

  Doorbell doorbell;
  std::atomic<bool> pace_changed = true;
  std::atomic<bool> stopping = false;
  std::atomic<u64> steps = 0;
  std::atomic<bool> asleep = false;  ///< At the doorbell, and so not in a driver.
};

/// No call waits for the device. Destroying a worker that has not ended leaves its thread to end by itself.
class Worker {
 public:
  Worker(WorkOrder order, const Pace& pace);
  ~Worker() { stop(); }

  void set_pace(const Pace& pace);
  /// The batches in flight are finished and checked, then the device is closed.
  void stop();
  WorkerReport report() const;
  const Thread& thread() const { return *thread_; }

  /// A watchdog, to be called at intervals: gives a fault once the worker has been in one driver call for too long.
  /// Time counts only as it is seen to pass, so a process that was stopped for a while raises no alarm.
  std::optional<WorkerFault> check_pulse(Instant now);

 private:
  std::shared_ptr<Desk> desk_ = std::make_shared<Desk>();
  std::optional<Thread> thread_;
  u64 steps_seen_ = 0;
  std::optional<Instant> checked_at_;
  Duration stuck_for_{};
};

}  // namespace quarry
