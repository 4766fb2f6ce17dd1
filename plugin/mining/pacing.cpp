#include "plugin/mining/pacing.hpp"

#include <algorithm>

namespace quarry {
namespace {

using namespace std::chrono_literals;

constexpr double kGrowth = 8;
/// With this many batches to a seal, waiting for the end of the last adds 1.6% to the time.
constexpr double kBatchesPerSeal = 32;
/// Under this, the host cannot be sure to queue one batch while the other runs.
constexpr Duration kShortestUsefulBatch = 1ms;

/// The most rest that can be taken in advance, and the most that can be owed beyond one batch's own.
constexpr Duration kRestCredit = 20ms;
constexpr Duration kRestDebt = 1s;

}  // namespace

BatchSizer::BatchSizer(u32 grid, Duration batch_time)
    : grid_(std::clamp<u32>(grid, 1, kLineLength)), batch_time_(batch_time) {}

u32 BatchSizer::by_time() const { return whole_grids(nonces_in(batch_time_)); }

u32 BatchSizer::for_target(double expected_hashes) const {
  const double least = std::min(expected_hashes, nonces_in(kShortestUsefulBatch));
  return std::min(by_time(), whole_grids(std::max(expected_hashes / kBatchesPerSeal, least)));
}

u32 BatchSizer::near(u32 nonces) const { return whole_grids(std::min<double>(nonces, nonces_in(kLongestBatch))); }

void BatchSizer::observe(u32 nonces, Duration busy) {
  rate_ = nonces / in_seconds(std::max<Duration>(busy, 1us));
  ramp_ = std::max(ramp_, kGrowth * nonces);
}

bool BatchSizer::ramped_up() const {
  return rate_ > 0 && ramp_ >= std::min<double>(nonces_in(batch_time_), kLineLength);
}

u32 BatchSizer::whole_grids(double nonces) const {
  const auto allowed = static_cast<u32>(std::min({nonces, ramp_, double{kLineLength}}));
  return std::max<u32>(allowed / grid_, 1) * grid_;
}

void DutyCycle::worked(Instant from, Instant to) {
  if (percent_ >= 100) return;
  const Duration period = (to - from) * 100 / percent_;
  rested_at_ = std::min(std::max(rested_at_, from - kRestCredit), from + kRestDebt) + period;
}

}  // namespace quarry
