// Wakes one sleeping thread.
#pragma once

#include <semaphore.h>

#include <atomic>
#include <ctime>

#include "plugin/support/time.hpp"

namespace quarry {

/// Ringing never blocks. A condition variable cannot promise that: glibc's may wait for a starved waiter to wake.
/// Rings coalesce, and a wait may end for no reason, so the sleeper looks at its state again after each.
class Doorbell {
 public:
  Doorbell() { sem_init(&semaphore_, 0, 0); }
  ~Doorbell() { sem_destroy(&semaphore_); }
  Doorbell(const Doorbell&) = delete;
  Doorbell& operator=(const Doorbell&) = delete;

  void ring() {
    if (!rung_.exchange(true)) sem_post(&semaphore_);
  }

  void wait() {
    if (sem_wait(&semaphore_) == 0) rung_.exchange(false);
  }

  void wait_until(Instant deadline) {
    const auto nanoseconds = std::chrono::nanoseconds(deadline.time_since_epoch()).count();
    const timespec at{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
    if (sem_clockwait(&semaphore_, CLOCK_MONOTONIC, &at) == 0) rung_.exchange(false);
  }

 private:
  sem_t semaphore_{};
  std::atomic<bool> rung_ = false;
};

}  // namespace quarry
