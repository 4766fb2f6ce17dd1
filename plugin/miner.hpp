// One running miner: what stands behind a quarry_miner.
#pragma once

#include "plugin/host/log.hpp"
#include "plugin/mining/job_board.hpp"
#include "plugin/status/status.hpp"
#include "plugin/supervisor/environment.hpp"

namespace quarry {

class Supervisor;

/// What a host gives to a miner or a tool.
struct HostOptions {
  std::filesystem::path config_path;  ///< Empty for none, as are the next two.
  std::string overrides;
  std::filesystem::path data_folder;
  std::function<void(const Find&)> on_seal;
  Log::Sink on_log;
};

/// Any thread may make any call, also from a callback, except stop(). Only stop() waits for a device.
class Miner {
 public:
  /// Throws ConfigError or PlanError.
  Miner(const HostOptions& options, Environment environment);
  ~Miner() { stop(); }
  Miner(const Miner&) = delete;
  Miner& operator=(const Miner&) = delete;

  void set_template(const Job& job) { board_->post(job); }
  void pause(PauseReason reason) { board_->pause(reason); }
  void report(const Outcome& outcome);
  Snapshot snapshot();

  /// Waits for a running callback however long it takes, and for a driver only so long. No callback follows.
  void stop();

 private:
  void deliver_seals(const std::function<void(const Find&)>& on_seal);

  std::shared_ptr<JobBoard> board_ = std::make_shared<JobBoard>();
  std::shared_ptr<Log> log_;
  std::shared_ptr<Supervisor> supervisor_;
  std::optional<Thread> supervising_;
  std::optional<Thread> courier_;
};

}  // namespace quarry
