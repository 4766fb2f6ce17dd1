// A record of many durations, in fixed memory.
#pragma once

#include <array>
#include <chrono>

#include "kernels/field.hpp"
#include "plugin/support/time.hpp"

namespace quarry {

/// Rounds each duration up to two significant decimal digits, from 0.1 µs to 100 s. So a quantile is never too low and
/// at most 10% too high, and round figures such as 2 ms are exact edges. Not synchronised.
class Histogram {
 public:
  /// A negative duration counts as zero.
  void record(Duration duration);
  Histogram& operator+=(const Histogram& other);

  u64 count() const { return count_; }
  Duration sum() const { return sum_; }
  Duration max() const { return max_; }
  /// The least edge at or under which `fraction` of the durations lie, capped at max(). Zero if there are none.
  Duration quantile(double fraction) const;
  /// How many were no longer than `edge`, which has at most two significant digits.
  u64 count_up_to(Duration edge) const;

 private:
  /// Edges in tenths of a microsecond: 1 to 100, then 90 to each of seven decades, then one bucket for all the rest.
  static constexpr std::size_t kBuckets = 100 + 7 * 90 + 1;

  std::array<u64, kBuckets> buckets_{};
  u64 count_ = 0;
  Duration sum_{};
  Duration max_{};
};

}  // namespace quarry
