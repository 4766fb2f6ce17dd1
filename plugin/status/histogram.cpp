#include "plugin/status/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace quarry {
namespace {

constexpr Duration kTick{100};

template <std::size_t Size>
constexpr std::array<Duration, Size> make_edges() {
  std::array<Duration, Size> edges{};
  Duration edge{}, step = kTick;
  for (auto& slot : edges) {
    if (edge == 100 * step) step *= 10;
    slot = edge += step;
  }
  edges.back() = Duration::max();
  return edges;
}

/// The upper edge of each bucket, which belongs to it.
template <std::size_t Size>
constexpr auto kEdges = make_edges<Size>();

template <std::size_t Size>
std::size_t bucket_of(Duration duration) {
  return std::ranges::lower_bound(kEdges<Size>, duration) - kEdges<Size>.begin();
}

}  // namespace

void Histogram::record(Duration duration) {
  duration = std::max(duration, Duration::zero());
  ++buckets_[bucket_of<kBuckets>(duration)];
  ++count_;
  sum_ += duration;
  max_ = std::max(max_, duration);
}

Histogram& Histogram::operator+=(const Histogram& other) {
  for (std::size_t i = 0; i < kBuckets; ++i) buckets_[i] += other.buckets_[i];
  count_ += other.count_;
  sum_ += other.sum_;
  max_ = std::max(max_, other.max_);
  return *this;
}

Duration Histogram::quantile(double fraction) const {
  const double rank = std::max(1.0, std::ceil(fraction * static_cast<double>(count_)));
  u64 seen = 0;
  for (std::size_t i = 0; i < kBuckets; ++i) {
    seen += buckets_[i];
    if (static_cast<double>(seen) >= rank) return std::min(kEdges<kBuckets>[i], max_);
  }
  return max_;
}

u64 Histogram::count_up_to(Duration edge) const {
  return std::accumulate(buckets_.begin(), buckets_.begin() + bucket_of<kBuckets>(edge) + 1, u64{0});
}

}  // namespace quarry
