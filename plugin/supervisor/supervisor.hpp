// The owner of policy: which devices mine, reloads, the status, and the HTTP server.
#pragma once

#include "plugin/http/server.hpp"
#include "plugin/supervisor/config_source.hpp"
#include "plugin/supervisor/event_loop.hpp"
#include "plugin/supervisor/fleet.hpp"
#include "plugin/supervisor/seal_records.hpp"

namespace quarry {

/// Nothing on the path of a template or a seal passes through here, so a slow disk or a busy client delays neither.
class Supervisor {
 public:
  /// How long run() waits for the devices once it is told to stop.
  static constexpr std::chrono::milliseconds kStopTime{1000};

  /// Reads the config, chooses devices and starts them. Throws ConfigError or PlanError.
  Supervisor(Environment environment, ConfigSource config, const std::filesystem::path& data_folder,
             std::shared_ptr<JobBoard> board, std::shared_ptr<Log> log);

  /// Serves until stop(), then closes the devices and lets go of the drivers, which may hang.
  void run();

  // Any thread may make these calls. None waits for a driver or the disk.

  void stop() { loop_.stop(); }
  Snapshot snapshot();
  SealRecords& records() { return *records_; }

 private:
  /// An edit that is waiting to hear which devices there are.
  struct Edit {
    Settings settings;
    Survey survey;
  };

  const Commons& commons() const { return fleet_->commons(); }
  void tick();
  void follow_config();
  Survey survey_for(const Settings& settings) const;
  void apply(const Settings& settings);
  void note_restart_keys(const Settings& settings);
  void serve_http(Instant now);
  void narrate(const Snapshot& snapshot);

  const std::function<Instant()> now_;
  const Instant started_at_;
  const std::shared_ptr<JobBoard> board_;
  const std::shared_ptr<Log> log_;
  std::optional<SealRecords> records_;
  Duration survey_time_{};

  // The loop's thread alone uses these.
  EventLoop loop_;
  ConfigSource config_;
  Settings first_settings_;
  Listings listings_;
  Plan plan_;
  std::optional<Edit> edit_;
  std::optional<HttpServer> http_;
  std::optional<HttpSettings> http_tried_;
  Instant http_retry_at_;
  MinerState narrated_state_ = MinerState::kStarting;
  bool stopped_ = false;  ///< The log has heard of a stoppage, and not of its end.
  Instant narrated_at_;
  std::string narrated_journal_fault_;

  /// Guards the rest. The loop's thread alone changes the fleet, and so may read it without the lock.
  std::mutex mutex_;
  std::unique_ptr<Fleet> fleet_;
  RateHistory history_;
  MinerState state_ = MinerState::kStarting;
  Instant state_since_;
  std::string config_fault_;
  std::vector<std::string> restart_keys_;
  std::string http_address_;
  std::string http_fault_;
};

}  // namespace quarry
