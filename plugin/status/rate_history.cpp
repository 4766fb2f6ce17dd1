#include "plugin/status/rate_history.hpp"

namespace quarry {
namespace {

constexpr std::size_t kMostPoints = 120;
constexpr std::chrono::seconds kLongestStep{32};

}  // namespace

void RateHistory::record(Instant now, u64 hashes) {
  // A timer that runs at the step itself may fire a little early.
  constexpr std::chrono::milliseconds kSlack{100};
  if (!readings_.empty() && now - readings_.back().at < step_ - kSlack) return;
  readings_.push_back({now, hashes});
  if (readings_.size() <= kMostPoints) return;

  if (step_ < kLongestStep) {
    for (std::size_t i = 0; i <= kMostPoints / 2; ++i) readings_[i] = readings_[2 * i];
    readings_.resize(kMostPoints / 2 + 1);
    step_ *= 2;
  } else {
    readings_.erase(readings_.begin());
  }
}

std::vector<RateHistory::Point> RateHistory::points() const {
  std::vector<Point> points;
  for (std::size_t i = 1; i < readings_.size(); ++i) {
    const Reading &from = readings_[i - 1], &to = readings_[i];
    const u64 hashes = to.hashes > from.hashes ? to.hashes - from.hashes : 0;
    points.push_back({to.at, static_cast<double>(hashes) / std::chrono::duration<double>(to.at - from.at).count()});
  }
  return points;
}

}  // namespace quarry
