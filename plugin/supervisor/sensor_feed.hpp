// The latest reading of one card's sensors.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "plugin/sensors/sensors.hpp"
#include "plugin/support/doorbell.hpp"
#include "plugin/support/thread.hpp"

namespace quarry {

/// Reads on a thread of its own, so that a sick card's driver holds up neither the supervisor nor another card.
class SensorFeed {
 public:
  SensorFeed(std::shared_ptr<Sensors> sensors, const PciAddress& card, Duration interval)
      : thread_("quarry-sensor", [sensors = std::move(sensors), card, interval, shared = shared_] {
          while (!shared->stopping) {
            const auto others = shared->open_here ? sensors->other_processes(card, true) : std::nullopt;
            const SensorReading reading = sensors->read(card);
            {
              const std::lock_guard lock(shared->mutex);
              shared->reading = reading;
              shared->other_processes = others;
              shared->read_at = Clock::now();
            }
            shared->doorbell.wait_until(Clock::now() + interval);
          }
        }) {}
  ~SensorFeed() { stop(); }

  void stop() {
    shared_->stopping = true;
    shared_->doorbell.ring();
  }

  /// Nothing while the first reading is awaited, and an empty one if the driver has stopped answering.
  std::optional<SensorReading> latest() const {
    const std::lock_guard lock(shared_->mutex);
    return Clock::now() - shared_->read_at < kShelfLife ? shared_->reading : SensorReading{};
  }

  /// Other processes are counted only while this one is known to have the card open, and so can be left out.
  void set_open_here(bool open) {
    if (shared_->open_here.exchange(open) != open) shared_->doorbell.ring();
  }

  std::optional<std::uint32_t> other_processes() const {
    const std::lock_guard lock(shared_->mutex);
    return shared_->other_processes;
  }

  const Thread& thread() const { return thread_; }

 private:
  static constexpr std::chrono::seconds kShelfLife{15};

  struct Shared {
    std::mutex mutex;
    std::optional<SensorReading> reading;
    std::optional<std::uint32_t> other_processes;
    Instant read_at = Clock::now();
    std::atomic<bool> open_here = false;
    std::atomic<bool> stopping = false;
    Doorbell doorbell;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  Thread thread_;
};

}  // namespace quarry
