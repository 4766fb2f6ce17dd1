// When a card pauses for heat, and what the log hears of it.
#pragma once

#include <vector>

#include "config/settings.hpp"
#include "plugin/host/log.hpp"
#include "plugin/support/time.hpp"

namespace quarry {

/// Pure policy, for one card.
///
/// A die cools by 15 °C within a second of its last batch, so a card at its limit pauses and resumes all day. Only the
/// first of a run of pauses gets lines of its own, and the others are summed up every kQuietTime.
class Thermostat {
 public:
  static constexpr std::chrono::minutes kQuietTime{10};

  /// Takes the latest reading, or that there is none. Gives what is worth logging.
  std::vector<LogLine> update(const std::optional<TemperatureSettings>& limit, std::optional<double> celsius,
                              Instant now);

  bool hot() const { return hot_; }
  /// There is a limit, and no temperature to hold to it.
  bool blind() const { return blind_; }

 private:
  /// The time since the log last heard of a pause.
  struct Quiet {
    Instant since;
    unsigned pauses = 0;
    Duration paused{};
  };

  void sum_up(Instant now, std::vector<LogLine>& lines);

  bool hot_ = false;
  bool pause_told_ = false;
  std::optional<Quiet> quiet_;
  Instant updated_at_;

  bool blind_ = false;
  bool blindness_told_ = false;
  std::optional<Instant> blindness_told_at_;
};

}  // namespace quarry
