// The recent rate of a counter.
#pragma once

#include <deque>

#include "plugin/support/time.hpp"

namespace quarry {

class RateWindow {
 public:
  struct Reading {
    Instant at;
    double count = 0;
  };

  explicit RateWindow(Duration span) : span_(span) {}

  void record(const Reading& reading) {
    if (readings_.empty() || reading.at - readings_.back().at >= span_ / kReadings) readings_.push_back(reading);
    while (readings_.size() > 1 && reading.at - readings_[1].at >= span_) readings_.pop_front();
  }

  void clear() { readings_.clear(); }

  /// Per second, from the start of the window up to `latest`.
  double rate(const Reading& latest) const {
    if (readings_.empty() || latest.at <= readings_.front().at) return 0;
    return (latest.count - readings_.front().count) / in_seconds(latest.at - readings_.front().at);
  }

 private:
  static constexpr int kReadings = 32;

  Duration span_;
  std::deque<Reading> readings_;
};

}  // namespace quarry
