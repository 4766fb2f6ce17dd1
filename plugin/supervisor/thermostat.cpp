#include "plugin/supervisor/thermostat.hpp"

#include <utility>

#include "plugin/support/units.hpp"

namespace quarry {

std::vector<LogLine> Thermostat::update(const std::optional<TemperatureSettings>& limit, std::optional<double> celsius,
                                        Instant now) {
  std::vector<LogLine> lines;
  sum_up(now, lines);

  // A hot card whose sensor fails stays paused.
  const bool hot = limit && (!celsius ? hot_ : hot_ ? *celsius > limit->resume_at : *celsius >= limit->pause_at);
  const bool pauses = !std::exchange(hot_, hot) && hot;
  if (pauses && quiet_) {
    ++quiet_->pauses;
  } else if (pauses) {
    quiet_ = Quiet{.since = now};
    pause_told_ = true;
    lines.emplace_back(LogLevel::kWarning,
                       fmt::format("paused at {:.0f} °C, until it cools to {} °C", *celsius, limit->resume_at));
  } else if (!hot && std::exchange(pause_told_, false)) {
    lines.emplace_back(LogLevel::kInfo, "no longer paused for heat");
  }

  blind_ = limit && !celsius;
  if (!blind_) {
    blindness_told_ = false;
  } else if (!blindness_told_ && (!blindness_told_at_ || now - *blindness_told_at_ >= kQuietTime)) {
    blindness_told_ = true;
    blindness_told_at_ = now;
    lines.emplace_back(LogLevel::kWarning, fmt::format("no temperature can be read, so {}",
                                                       hot ? "it stays paused" : "the limit does not protect it"));
  }
  return lines;
}

void Thermostat::sum_up(Instant now, std::vector<LogLine>& lines) {
  const Duration step = now - std::exchange(updated_at_, now);
  if (!quiet_) return;
  if (hot_) quiet_->paused += step;
  const Duration span = now - quiet_->since;
  if (span < kQuietTime) return;

  const Quiet ended = *std::exchange(quiet_, std::nullopt);
  if (ended.pauses == 0) return;
  quiet_ = Quiet{.since = now};
  lines.emplace_back(LogLevel::kWarning,
                     fmt::format("{} more pause{} for heat in {}, and {:.0f}% of that time paused; a lower "
                                 "\"duty_percent\" may keep it under the limit",
                                 ended.pauses, ended.pauses == 1 ? "" : "s", format_duration(span),
                                 100 * in_seconds(ended.paused) / in_seconds(span)));
}

}  // namespace quarry
