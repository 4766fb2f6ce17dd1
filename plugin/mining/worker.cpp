#include "plugin/mining/worker.hpp"

#include "plugin/mining/lines.hpp"
#include "plugin/mining/search.hpp"

namespace quarry {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kBatchPatience = 10s;
/// Opening a device, or compiling a shader for it, is slow on a busy machine.
constexpr std::chrono::seconds kStartPatience = 60s;
constexpr Duration kLongestCountedGap = 1s;

void work(const WorkOrder& order, Desk& desk) {
  const auto fail = [&](WorkerFault fault) {
    const std::lock_guard lock(desk.mutex);
    desk.report.fault = std::move(fault);
  };
  // Outside the handlers: a fault is reported before the device is closed, which may hang.
  std::unique_ptr<Device> device;
  try {
    random_prefix();  // A thread's first draw is slow, and would otherwise delay its first template.
    const Instant opening = Clock::now();
    device = order.engine->open(order.device);
    order.meter->record_open(Clock::now() - opening);
    Search(order, *device, desk).run();
  } catch (const Search::Failure& failure) {
    fail({failure.kind, failure.what()});
  } catch (const EngineError& error) {
    const bool sticky = error.scope() == EngineError::Scope::kProcess;
    fail({sticky ? WorkerFault::Kind::kEngine : WorkerFault::Kind::kDevice, error.what()});
  } catch (const std::exception& error) {
    fail({WorkerFault::Kind::kDevice, error.what()});
  }
}

}  // namespace

Worker::Worker(WorkOrder order, const Pace& pace) {
  desk_->pace = pace;
  const char* name = order.device.engine == EngineKind::kCpu ? "quarry-cpu" : "quarry-gpu";
  thread_.emplace(name, [order = std::move(order), desk = desk_] { work(order, *desk); });
}

void Worker::set_pace(const Pace& pace) {
  {
    const std::lock_guard lock(desk_->mutex);
    if (std::exchange(desk_->pace, pace) == pace) return;
  }
  desk_->pace_changed = true;
  desk_->doorbell.ring();
}

void Worker::stop() {
  desk_->stopping = true;
  desk_->doorbell.ring();
}

WorkerReport Worker::report() const {
  const std::lock_guard lock(desk_->mutex);
  return desk_->report;
}

std::optional<WorkerFault> Worker::check_pulse(Instant now) {
  const Duration gap = now - std::exchange(checked_at_, now).value_or(now);
  const u64 steps = desk_->steps;
  if (std::exchange(steps_seen_, steps) != steps || desk_->asleep) {
    stuck_for_ = {};
    return std::nullopt;
  }
  stuck_for_ += std::min(gap, kLongestCountedGap);

  const WorkerReport seen = report();
  const bool starting = seen.proving || seen.phase == WorkerReport::Phase::kStarting;
  const std::chrono::seconds patience = starting ? kStartPatience : kBatchPatience;
  if (stuck_for_ < patience) return std::nullopt;
  return WorkerFault{WorkerFault::Kind::kDevice,
                     fmt::format("{} hung for {} s", starting ? "its start" : "a batch", patience.count())};
}

}  // namespace quarry
