// What a device has done, across all of its threads and rebuilds.
#pragma once

#include <mutex>
#include <optional>

#include "plugin/mining/audit.hpp"
#include "plugin/status/histogram.hpp"

namespace quarry {

/// One batch, once it has been checked.
struct BatchRecord {
  u32 hashes = 0;
  u32 lost = 0;  ///< Of `hashes`, those whose seal would have come after its job had ended.
  ShareCount shares;
  double verified_hashes = 0;
  Instant began;
  Instant ended;
  Duration host_time{};
  Duration device_time{};
  std::optional<Duration> switch_delay;  ///< For the first batch of a template.
};

/// Workers write it, and any thread may read it.
class Meter {
 public:
  struct Totals {
    u64 hashes = 0;
    u64 hashes_lost = 0;
    u64 shares_checked = 0;
    u64 shares_wrong = 0;
    double shares_expected = 0;
    double verified_hashes = 0;
    std::optional<Instant> first_hash_at;
    std::optional<Instant> counted_at;  ///< When the last batch in `hashes` ended.
    Duration open_time{};               ///< How long the driver took to open the device, before its first hash.
  };

  struct Timings {
    Histogram host_time;
    Histogram device_time;
    Histogram switch_delay;
  };

  void record_open(Duration time) {
    const std::lock_guard lock(mutex_);
    if (!totals_.first_hash_at) totals_.open_time = time;
  }

  void record(const BatchRecord& batch) {
    const std::lock_guard lock(mutex_);
    totals_.hashes += batch.hashes;
    totals_.hashes_lost += batch.lost;
    totals_.shares_checked += batch.shares.right + batch.shares.wrong;
    totals_.shares_wrong += batch.shares.wrong;
    totals_.shares_expected += batch.shares.expected;
    totals_.verified_hashes += batch.verified_hashes;
    totals_.first_hash_at = totals_.first_hash_at.value_or(batch.began);
    totals_.counted_at = std::max(totals_.counted_at, std::optional(batch.ended));
    timings_.host_time.record(batch.host_time);
    timings_.device_time.record(batch.device_time);
    if (batch.switch_delay) timings_.switch_delay.record(*batch.switch_delay);
  }

  Totals totals() const {
    const std::lock_guard lock(mutex_);
    return totals_;
  }

  Timings timings() const {
    const std::lock_guard lock(mutex_);
    return timings_;
  }

 private:
  mutable std::mutex mutex_;
  Totals totals_;
  Timings timings_;
};

}  // namespace quarry
