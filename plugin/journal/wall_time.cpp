#include "plugin/journal/wall_time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace quarry {

using namespace std::chrono;

std::string format_time(WallTime time) {
  const auto midnight = floor<days>(time);
  const year_month_day date(midnight);
  const hh_mm_ss clock(floor<milliseconds>(time - midnight));
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()}, clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     clock.subseconds().count());
}

std::optional<WallTime> parse_time(std::string_view text) {
  constexpr std::string_view kForm = "0000-00-00T00:00:00.000Z";
  const auto fits = [](char found, char wanted) {
    return wanted == '0' ? found >= '0' && found <= '9' : found == wanted;
  };
  if (!std::ranges::equal(text, kForm, fits)) return std::nullopt;

  const auto number_at = [&](std::size_t at) {
    int number = 0;
    std::from_chars(text.data() + at, text.data() + text.size(), number);
    return number;
  };
  const year_month_day date = year(number_at(0)) / number_at(5) / number_at(8);
  const int hour = number_at(11), minute = number_at(14), second = number_at(17);
  if (!date.ok() || date.year() < 1970y || date.year() > 2199y) return std::nullopt;
  if (hour > 23 || minute > 59 || second > 59) return std::nullopt;
  return sys_days(date) + hours(hour) + minutes(minute) + seconds(second) + milliseconds(number_at(20));
}

}  // namespace quarry
