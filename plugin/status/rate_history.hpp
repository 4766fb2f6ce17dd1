// The recent hash rate, for the page's chart.
#pragma once

#include <chrono>
#include <vector>

#include "kernels/field.hpp"
#include "plugin/support/time.hpp"

namespace quarry {

/// Readings of the hash counter: one a second at first, thinned as the run grows until they span about an hour.
class RateHistory {
 public:
  /// The mean rate, in hashes a second, from the point before until `end`.
  struct Point {
    Instant end;
    double rate;
  };

  /// Call it once a second or more often, mining or not, with the count of all hashes since the start.
  void record(Instant now, u64 hashes);
  /// Oldest first.
  std::vector<Point> points() const;

 private:
  struct Reading {
    Instant at;
    u64 hashes;
  };

  std::vector<Reading> readings_;
  std::chrono::milliseconds step_{1000};
};

}  // namespace quarry
