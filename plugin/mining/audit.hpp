// The exact check of a device's hits, and the proof of health that falls out of it.
//
// A device's filter is set wider than the target needs, so that it reports a steady trickle of hits: shares. Each is
// hashed again here. A card that works returns as many right ones as chance says, and next to no wrong ones.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "plugin/engines/engine.hpp"
#include "plugin/support/time.hpp"

namespace quarry {

inline constexpr double kSharesPerSecond = 64;

/// The filter for a batch of `count` nonces that stands for `interval` of a device's time, rests included.
///
/// It passes every seal under `target`, unless the batch holds dozens of those. Then it passes a few dozen of the best,
/// as one is enough: so no target floods the result slots.
u64 filter_threshold(const Hash& target, u32 count, Duration interval);

/// The chance that one nonce passes a filter.
constexpr double hit_chance(u64 threshold) { return (static_cast<double>(threshold) + 1) * 0x1p-64; }

struct ShareCount {
  double expected = 0;
  u32 right = 0;
  u32 wrong = 0;  ///< Repeated, outside the batch, over the threshold, or not the exact hash's bits.
};

/// Checks every hit. The best seal that wins, if any does, goes to `on_seal` before the other hits are looked at.
ShareCount check_hits(const Batch& batch, BatchResult& result, const PreHash& pre_hash, const Hash& target,
                      const std::function<void(const Seal&, const Hash&)>& on_seal);

/// Judges a device in windows of kWindow expected shares. docs/reliability.md derives the false-alarm rate.
class HealthJudge {
 public:
  static constexpr double kWindow = 512;
  static constexpr double kLeastRightFraction = 2.0 / 3;
  static constexpr u32 kMostWrong = 3;

  /// Gives the evidence once the device cannot be trusted.
  std::optional<std::string> weigh(const ShareCount& batch);

 private:
  ShareCount window_;
};

}  // namespace quarry
