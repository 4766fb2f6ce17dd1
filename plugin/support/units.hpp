// Quantities as people read them.
#pragma once

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <string>

namespace quarry {

/// To four digits: "1.204 GH/s".
inline std::string format_rate(double hashes_per_second) {
  constexpr std::array kPrefixes = {"", "k", "M", "G", "T", "P"};
  std::size_t prefix = 0;
  for (; hashes_per_second >= 999.95 && prefix + 1 < kPrefixes.size(); ++prefix) hashes_per_second /= 1000;
  const int decimals = prefix == 0 ? 0 : hashes_per_second < 9.9995 ? 3 : hashes_per_second < 99.995 ? 2 : 1;
  return fmt::format("{:.{}f} {}H/s", hashes_per_second, decimals, kPrefixes[prefix]);
}

/// In the one unit that suits it: "40 ms", "1.5 s", "12 min", "3.2 h", "45 days".
inline std::string format_duration(std::chrono::duration<double> duration) {
  struct Unit {
    const char* name;
    double seconds;
    double below;
  };
  constexpr std::array<Unit, 6> kUnits = {{{"ms", 1e-3, 999.5},
                                           {"s", 1, 120},
                                           {"min", 60, 120},
                                           {"h", 3600, 48},
                                           {"days", 86'400, 730},
                                           {"years", 31'557'600, 1e6}}};
  for (const Unit& unit : kUnits) {
    const double count = duration.count() / unit.seconds;
    if (count < unit.below) return fmt::format("{:.{}f} {}", count, count < 9.95 ? 1 : 0, unit.name);
  }
  return fmt::format("{:.0e} years", duration.count() / kUnits.back().seconds);
}

}  // namespace quarry
