// Monotonic time. On Linux this is CLOCK_MONOTONIC, which is also the ABI's clock.
#pragma once

#include <chrono>

namespace quarry {

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using Duration = Clock::duration;

constexpr double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace quarry
