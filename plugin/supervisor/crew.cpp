#include "plugin/supervisor/crew.hpp"

#include <algorithm>
#include <cmath>

namespace quarry {
namespace {

using namespace std::chrono_literals;
using Phase = WorkerReport::Phase;

constexpr Duration kCountedSpan = 4s;
/// Long enough for its shares to give the rate within 2%.
constexpr Duration kVerifiedSpan = 60s;
constexpr int kTicksPerSensorReading = 4;
/// How long a card stays on a fallback engine before the better one is tried again.
constexpr Duration kFallbackTerm = 1h;
/// Each hang leaves a thread behind. With this many, the card is left alone until one returns.
constexpr std::size_t kMostStuckWorkers = 8;

/// A reading of `count` on the policy clock. It is dated at the end of the last batch, which makes a rate exact, unless
/// that is so long ago that the rate should be seen to fall.
RateWindow::Reading dated(double count, const Meter::Totals& totals, Instant now) {
  const Duration age = totals.counted_at ? Clock::now() - *totals.counted_at : Duration::max();
  return {age < 100ms ? now - age : now, count};
}

}  // namespace

Crew::Crew(Commons& commons, const Placement& placement)
    : commons_(commons),
      counted_(kCountedSpan),
      right_shares_(kVerifiedSpan),
      expected_shares_(kVerifiedSpan),
      recovery_(placement.routes) {
  assign(placement);
}

void Crew::assign(const Placement& placement) {
  const bool same_work = on_duty_ && placement.routes == placement_.routes && placement.threads == placement_.threads;
  placement_ = placement;
  if (same_work) return;
  retire_workers();
  recovery_ = Recovery(placement.routes);
  down_.reset();
  if (!std::exchange(on_duty_, true)) sensor_.reset();
}

void Crew::dismiss() {
  on_duty_ = false;
  retire_workers();
  if (sensor_) sensor_->stop();
}

bool Crew::wait_until(Instant deadline) const {
  bool ended = !sensor_ || sensor_->thread().wait_until(deadline);
  for (const Worker& worker : retired_) ended = worker.thread().wait_until(deadline) && ended;
  return ended;
}

void Crew::tick(Instant now) {
  retired_.remove_if([](const Worker& worker) { return worker.thread().ended(); });
  if (!on_duty_) return;
  try {
    watch_workers(now);
    if (workers_.empty() && recovery_.avoid(commons_.lost_engines) && now >= recovery_.retry_at() && !stuck())
      start(now);
    watch_heat(now);
  } catch (const std::system_error& error) {
    if (now >= recovery_.retry_at()) fail({.what = fmt::format("no thread for it: {}", error.what())}, {}, now);
  }
  for (Worker& worker : workers_) worker.set_pace(pace());
  if (sensor_) sensor_->set_open_here(ready());
  sample_rates(now);
}

void Crew::watch_workers(Instant now) {
  if (workers_.empty()) return;
  for (Worker& worker : workers_) {
    const WorkerReport report = worker.report();
    // A CPU thread has no driver to hang in, and at its priority may go a long time without running.
    const auto fault = report.fault || !placement_.index ? report.fault : worker.check_pulse(now);
    if (fault) return fail(*fault, report.proving ? report.variant : std::nullopt, now);
  }
  if (commons_.lost_engines.contains(recovery_.engine())) {
    return fail({WorkerFault::Kind::kEngine, "a sticky error on another card"}, {}, now);
  }

  const WorkerReport report = workers_.front().report();
  if (report.phase != Phase::kStarting) down_.reset();
  if (report.phase == Phase::kMining && !report.proving &&
      std::exchange(announced_, report.variant) != report.variant) {
    commons_.log->info("{}: mining with {}", placement_.label, to_string(*report.variant));
  }
  if (now - started_at_ >= kFallbackTerm && retired_.empty() && recovery_.has_better_route(commons_.lost_engines)) {
    retire_workers();
    recovery_.return_to_best_route();
    commons_.log->info("{}: trying {} again", placement_.label, to_string(recovery_.engine()));
  }
}

void Crew::start(Instant now) {
  WorkOrder order{.engine = commons_.environment.engines.at(recovery_.engine()),
                  .device = recovery_.route(),
                  .label = placement_.label,
                  .cache = commons_.cache,
                  .board = commons_.board,
                  .meter = meter_,
                  .log = commons_.log};
  // The widest CPU kernel always wins, and timings at the lowest priority would say little.
  if (!placement_.index || order.device.variants.size() == 1) order.presumed_best = 0;
  started_at_ = now;
  for (u32 i = 0; i < placement_.threads; ++i) workers_.emplace_back(order, pace());
}

void Crew::fail(const WorkerFault& fault, const std::optional<Variant>& suspect, Instant now) {
  using enum WorkerFault::Kind;
  const DeviceInfo route = recovery_.route();
  retire_workers();
  ++faults_;
  last_fault_ = fmt::format("{} ({}): {}", to_string(route.engine), route.driver, fault.what);
  if (fault.kind == kEngine) commons_.lost_engines.insert(route.engine);
  recovery_.failed(fault.kind, suspect, now, now - started_at_);
  started_at_ = now;
  down_ = fault.kind == kSelfTest || fault.kind == kUntrusted ? DeviceState::kSetAside : DeviceState::kRecovering;

  const std::string next =
      recovery_.avoid(commons_.lost_engines)
          ? fmt::format("trying {} in {:.0f} s", to_string(recovery_.engine()), in_seconds(recovery_.retry_at() - now))
          : "nothing else can drive it";
  const std::string cure =
      fault.kind == kEngine ? fmt::format("; only a restart brings {} back", to_string(route.engine)) : "";
  commons_.log->error("{} {}: {}; {}{}", placement_.label, down_ == DeviceState::kSetAside ? "is set aside" : "failed",
                      last_fault_, next, cure);
}

void Crew::retire_workers() {
  for (Worker& worker : workers_) worker.stop();
  retired_.splice(retired_.end(), workers_);
  announced_.reset();
  forget_rates();
}

void Crew::forget_rates() {
  for (RateWindow* window : {&counted_, &right_shares_, &expected_shares_}) window->clear();
}

void Crew::watch_heat(Instant now) {
  if (!placement_.index) return;
  if (placement_.pci && !sensor_) {
    sensor_.emplace(commons_.environment.sensors, *placement_.pci, kTicksPerSensorReading * commons_.environment.tick);
  }
  if (sensor_ && !sensor_->latest()) return;
  for (const auto& [level, line] : thermostat_.update(commons_.settings.temperature, celsius(), now)) {
    commons_.log->write(level, fmt::format("{}: {}", placement_.label, line));
  }
}

void Crew::sample_rates(Instant now) {
  const Meter::Totals totals = meter_->totals();
  if (!expected_to_hash() || !totals.counted_at) return forget_rates();
  counted_.record(dated(static_cast<double>(totals.hashes), totals, now));
  right_shares_.record({now, static_cast<double>(totals.shares_checked - totals.shares_wrong)});
  expected_shares_.record({now, totals.shares_expected});
}

Pace Crew::pace() const {
  const Settings& settings = commons_.settings;
  return {settings.pipelined, settings.batch_nonces, settings.duty_percent, thermostat_.hot()};
}

bool Crew::stuck() const { return placement_.index && retired_.size() >= kMostStuckWorkers; }

bool Crew::expected_to_hash() const { return ready() && !thermostat_.hot() && !commons_.board->summary().pause; }

bool Crew::ready() const {
  if (workers_.empty()) return false;
  const WorkerReport report = workers_.front().report();
  return report.phase != Phase::kStarting && !report.fault;
}

std::optional<double> Crew::celsius() const {
  return sensor_ ? sensor_->latest().value_or(SensorReading{}).celsius : std::nullopt;
}

DeviceState Crew::state(const WorkerReport& report) const {
  if (workers_.empty() && (stuck() || commons_.lost_engines.contains(recovery_.engine()))) return DeviceState::kLost;
  if (report.phase == Phase::kStarting) return down_.value_or(DeviceState::kStarting);
  if (thermostat_.hot()) return DeviceState::kHot;
  if (report.phase == Phase::kTuning) return DeviceState::kTuning;
  return report.phase == Phase::kMining ? DeviceState::kMining : DeviceState::kIdle;
}

std::string Crew::reason(DeviceState state, Instant now) const {
  switch (state) {
    case DeviceState::kHot:
      return commons_.settings.temperature
                 ? fmt::format("until it cools to {} °C", commons_.settings.temperature->resume_at)
                 : "";
    case DeviceState::kRecovering:
    case DeviceState::kSetAside:
      if (!workers_.empty()) return last_fault_ + "; trying again now";
      return fmt::format("{}; next try in {} s", last_fault_,
                         std::max(std::ceil(in_seconds(recovery_.retry_at() - now)), 0.0));
    case DeviceState::kLost:
      return last_fault_.empty() ? "a sticky error on another card" : last_fault_;
    default:
      return "";
  }
}

DeviceStatus Crew::status(Instant now) const {
  const DeviceInfo route = recovery_.route();
  const WorkerReport report = workers_.empty() ? WorkerReport{} : workers_.front().report();
  const Variant variant = report.variant.value_or(Variant{});
  const Meter::Totals totals = meter_->totals();
  const Meter::Timings timings = meter_->timings();
  const SensorReading sensors = sensor_ ? sensor_->latest().value_or(SensorReading{}) : SensorReading{};
  const bool hashing = expected_to_hash();

  DeviceStatus status{.index = placement_.index,
                      .name = route.name,
                      .driver = route.driver,
                      .pci = placement_.pci,
                      .uuid = placement_.uuid,
                      .engine = route.engine,
                      .kernel = variant.kernel,
                      .shape = variant.shape,
                      .threads = placement_.index ? 0 : placement_.threads,
                      .state = state(report),
                      .faults = faults_,
                      .last_fault = last_fault_,
                      .hashes = totals.hashes,
                      .counted_at = totals.counted_at,
                      .hashrate = hashing ? counted_.rate(dated(static_cast<double>(totals.hashes), totals, now)) : 0,
                      .verified_hashes = totals.verified_hashes,
                      .shares_checked = totals.shares_checked,
                      .shares_wrong = totals.shares_wrong,
                      .shares_expected = totals.shares_expected,
                      .hashes_lost = totals.hashes_lost,
                      .temperature_celsius = sensors.celsius,
                      .power_watts = sensors.watts,
                      .clock_mhz = sensors.clock_mhz,
                      .other_processes = sensor_ ? sensor_->other_processes() : std::nullopt,
                      .host_time = timings.host_time,
                      .device_time = timings.device_time,
                      .switch_delay = timings.switch_delay};
  status.reason = reason(status.state, now);
  const double right = right_shares_.rate({now, static_cast<double>(totals.shares_checked - totals.shares_wrong)});
  const double expected = expected_shares_.rate({now, totals.shares_expected});
  if (expected > 0) {
    status.verified_hashrate = status.hashrate * right / expected;
  } else if (totals.shares_checked > 0 && !hashing) {
    status.verified_hashrate = 0;
  }
  return status;
}

std::vector<std::string> Crew::warnings() const {
  std::vector<std::string> warnings;
  if (thermostat_.blind()) warnings.push_back(placement_.label + " has a temperature limit and no readable sensor");
  if (!workers_.empty() && recovery_.has_better_route(commons_.lost_engines)) {
    warnings.push_back(fmt::format("{} fell back to {} after a fault: {}", placement_.label,
                                   to_string(recovery_.engine()), last_fault_));
  }
  return warnings;
}

}  // namespace quarry
