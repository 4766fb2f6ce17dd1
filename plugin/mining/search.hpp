// The one mining loop, which serves every engine.
#pragma once

#include <deque>

#include "plugin/mining/lines.hpp"
#include "plugin/mining/pacing.hpp"
#include "plugin/mining/worker.hpp"

namespace quarry {

/// Keeps two batches of the standing job in flight, and checks each as it returns. Lives on its worker's thread.
class Search {
 public:
  /// The driver reports no error, but the device's answers are wrong.
  struct Failure : std::runtime_error {
    Failure(WorkerFault::Kind why, const std::string& what) : std::runtime_error(what), kind(why) {}
    WorkerFault::Kind kind;
  };

  Search(const WorkOrder& order, Device& device, Desk& desk);

  /// Until the desk says to stop. Throws Failure or EngineError.
  void run();

 private:
  struct Flight {
    std::size_t slot;
    Batch batch;
    std::shared_ptr<const Job> job;
    bool opens_job;  ///< The first batch of a template that found the device ready.
    bool on_trial;   ///< Its time goes to the tuner, if it is `full_sized`.
    bool full_sized;
    Instant started;    ///< When the host began to prepare it.
    Instant submitted;  ///< When the driver had taken it.
  };

  void step();
  void catch_up();
  bool tuning() const;
  std::size_t wanted_variant(bool on_trial) const;
  bool has_room(bool on_trial) const;

  void adopt(std::size_t variant);
  void prove(std::size_t variant);
  void launch(bool on_trial);
  void land();
  /// Of a batch that ended after its epoch did.
  u32 hashes_lost(const Batch& batch, const BatchResult& result, Instant ended) const;
  void learn(const Flight& flight, const BatchResult& result, Instant ended);
  void finish_tuning();
  void sleep(std::optional<Instant> until);
  void publish(WorkerReport::Phase phase);

  const WorkOrder& order_;
  Device& device_;
  Desk& desk_;
  JobBoard& board_;
  std::optional<JobBoard::Subscription> subscription_;

  JobBoard::Assignment assignment_;
  Pace pace_;
  WorkerReport::Phase phase_ = WorkerReport::Phase::kStarting;

  Tuner tuner_;
  std::optional<std::size_t> selected_;
  /// For each variant, once it has passed its self-test.
  std::vector<std::optional<BatchSizer>> sizers_;
  /// The rate of the last whole batch, of any variant.
  double rate_ = 0;

  LineCursor lines_;
  std::deque<Flight> flights_;
  std::size_t next_slot_ = 0;
  DutyCycle duty_;
  HealthJudge judge_;

  std::shared_ptr<const Job> launched_job_;
  /// Unset after a time with no work, which earns no shares.
  std::optional<Instant> launched_at_;
  /// Since when the device has been able to take work.
  std::optional<Instant> ready_since_;
};

}  // namespace quarry
