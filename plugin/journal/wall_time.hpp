// Times of day, as the journal and the status write them.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace quarry {

using WallTime = std::chrono::system_clock::time_point;

/// In UTC, to the millisecond: "2026-03-01T12:00:00.000Z".
std::string format_time(WallTime time);

/// Reads exactly that form, for the years 1970 to 2199.
std::optional<WallTime> parse_time(std::string_view text);

}  // namespace quarry
