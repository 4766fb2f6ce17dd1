// The supervision of one device: its workers, its faults and its heat.
#pragma once

#include <list>

#include "plugin/mining/worker.hpp"
#include "plugin/status/status.hpp"
#include "plugin/supervisor/plan.hpp"
#include "plugin/supervisor/rate_window.hpp"
#include "plugin/supervisor/recovery.hpp"
#include "plugin/supervisor/sensor_feed.hpp"
#include "plugin/supervisor/thermostat.hpp"

namespace quarry {

/// What the crews of one miner share.
struct Commons {
  Environment environment;
  std::shared_ptr<JobBoard> board;
  std::shared_ptr<Log> log;
  std::shared_ptr<TuningCache> cache;
  Settings settings;
  std::set<EngineKind> lost_engines;  ///< To a sticky error.
};

/// A card has one worker, and the processor one for each thread. No call but wait_until blocks.
class Crew {
 public:
  Crew(Commons& commons, const Placement& placement);

  const Placement& placement() const { return placement_; }
  bool on_duty() const { return on_duty_; }

  /// Starts afresh with a new placement of the same device. With the one it is working on, nothing changes.
  void assign(const Placement& placement);
  /// Stops work and frees the device. Its counts are kept.
  void dismiss();
  /// Waits for the threads of a dismissed crew, and gives whether they all ended.
  bool wait_until(Instant deadline) const;

  /// Applies the settings, and acts on faults, hangs, heat and back-offs.
  void tick(Instant now);

  Meter::Totals totals() const { return meter_->totals(); }
  DeviceStatus status(Instant now) const;
  /// Standing faults that its state does not show.
  std::vector<std::string> warnings() const;

 private:
  void watch_heat(Instant now);
  void watch_workers(Instant now);
  void start(Instant now);
  void fail(const WorkerFault& fault, const std::optional<Variant>& suspect, Instant now);
  void retire_workers();
  void sample_rates(Instant now);
  void forget_rates();

  Pace pace() const;
  bool stuck() const;
  bool ready() const;
  bool expected_to_hash() const;
  DeviceState state(const WorkerReport& report) const;
  std::string reason(DeviceState state, Instant now) const;
  std::optional<double> celsius() const;

  Commons& commons_;
  Placement placement_;
  bool on_duty_ = false;
  std::shared_ptr<Meter> meter_ = std::make_shared<Meter>();
  RateWindow counted_;
  RateWindow right_shares_;
  RateWindow expected_shares_;

  std::list<Worker> workers_;
  std::list<Worker> retired_;  ///< Told to stop, and perhaps stuck in a driver.
  Instant started_at_;
  std::optional<Variant> announced_;

  Recovery recovery_;
  u64 faults_ = 0;
  std::string last_fault_;
  /// From a fault until the device is ready again.
  std::optional<DeviceState> down_;

  std::optional<SensorFeed> sensor_;
  Thermostat thermostat_;
};

}  // namespace quarry
