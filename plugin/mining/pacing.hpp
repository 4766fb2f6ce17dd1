// How large a batch is, and how long a device rests after it.
#pragma once

#include <optional>

#include "kernels/nonce_line.hpp"
#include "plugin/support/time.hpp"

namespace quarry {

/// Sizes batches by time, from the rate of the last one. Sizes are whole grids that fit on a line. The first is one
/// grid and each is at most eight times the largest so far, so a slow card never meets a display's watchdog.
class BatchSizer {
 public:
  /// The bound on a size that the user has fixed.
  static constexpr std::chrono::milliseconds kLongestBatch{250};

  BatchSizer(u32 grid, Duration batch_time);

  /// For a target so far off that only time matters.
  u32 by_time() const;
  /// No more than by_time(), and less where a seal is expected so soon that a long batch would hold it up.
  u32 for_target(double expected_hashes) const;
  /// As near to `nonces` as is safe.
  u32 near(u32 nonces) const;

  /// Learns from a batch that was not cut short.
  void observe(u32 nonces, Duration busy);

  /// Nonces a second; 0 before the first batch.
  double rate() const { return rate_; }
  /// Whether by_time() has grown to its full size.
  bool ramped_up() const;

 private:
  double nonces_in(Duration time) const { return rate_ * in_seconds(time); }
  u32 whole_grids(double nonces) const;

  u32 grid_;
  Duration batch_time_;
  double rate_ = 0;
  double ramp_ = 0;
};

/// Keeps a device at work for a share of the time. A rest that is cut short, or overslept, is made up for later.
class DutyCycle {
 public:
  explicit DutyCycle(u32 percent = 100) : percent_(percent) {}

  u32 percent() const { return percent_; }
  void worked(Instant from, Instant to);
  /// When the next batch may start.
  Instant rested_at() const { return rested_at_; }

 private:
  u32 percent_;
  Instant rested_at_;
};

}  // namespace quarry
