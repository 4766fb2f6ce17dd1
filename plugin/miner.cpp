#include "plugin/miner.hpp"

#include "plugin/supervisor/supervisor.hpp"

namespace quarry {
namespace {

/// Beyond the supervisor's wait for the devices, for it to let go of the drivers.
constexpr std::chrono::milliseconds kReleaseTime{200};

}  // namespace

Miner::Miner(const HostOptions& options, Environment environment) : log_(std::make_shared<Log>(options.on_log)) {
  try {
    supervisor_ =
        std::make_shared<Supervisor>(std::move(environment), ConfigSource(options.config_path, options.overrides),
                                     options.data_folder, board_, log_);
    supervising_.emplace("quarry-loop", [supervisor = supervisor_] { supervisor->run(); });
    courier_.emplace("quarry-seal", [this, on_seal = options.on_seal] { deliver_seals(on_seal); });
  } catch (...) {
    stop();
    throw;
  }
}

void Miner::deliver_seals(const std::function<void(const Find&)>& on_seal) {
  while (const std::optional<Find> find = board_->take()) {
    SealRecords& records = supervisor_->records();
    try {
      records.journal.found({.found_at = std::chrono::system_clock::now(),
                             .height = find->job->height,
                             .pre_hash = find->job->pre_hash,
                             .seal = find->seal,
                             .difficulty = find->job->difficulty,
                             .device = find->device,
                             .kernel = find->kernel,
                             .effort = board_->effort.exchange(0)});
    } catch (const std::bad_alloc&) {  // The seal matters more than its record.
    }
    records.record_seal_delay(Clock::now() - find->found_at);
    on_seal(*find);
  }
}

void Miner::report(const Outcome& outcome) {
  if (outcome.fate == Fate::kRefused) board_->refuse(outcome.seal);
  supervisor_->records().journal.report(outcome);
}

Snapshot Miner::snapshot() { return supervisor_->snapshot(); }

void Miner::stop() {
  board_->close();
  if (supervising_) {
    supervisor_->stop();
    supervising_->wait_until(Clock::now() + Supervisor::kStopTime + kReleaseTime);
    supervising_.reset();
  }
  if (courier_) courier_->join();
  log_->close();
}

}  // namespace quarry
