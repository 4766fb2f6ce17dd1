// One entrant in a benchmark: a miner on the live path, and the figures taken from it.
#pragma once

#include "node_glue/command/commands.hpp"

namespace quarry::command {

/// Calls throw host::DeviceError if a device fails, and std::runtime_error after Ctrl-C or if a card is busy.
class Trial {
 public:
  /// Loads the plugin, and mines until every device has been tuned and is at full speed.
  Trial(const Flags& flags, const BenchOptions& options);

  /// Mines through the warm-up, and then for `length` with the clock running. `label` is shown as progress.
  void run_round(Seconds length, std::string_view label);

  /// Leaves the devices to another trial until the next round.
  void rest() { miner_.pause(host::Pause::kNoTemplate); }

  /// After one round or more. docs/commands.md describes the fields.
  Json figures() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Reading {
    Json status;
    Clock::time_point time;
    Seconds process_time;
    u64 resident_bytes;
  };

  struct Round {
    Reading start, end;
    double rate;
    u64 templates;
  };

  class Mean {
   public:
    void add(std::optional<double> value) {
      sum_ += value.value_or(0);
      count_ += value ? 1 : 0;
    }
    /// NaN if there has been no value.
    double value() const { return sum_ / count_; }

   private:
    double sum_ = 0, count_ = 0;
  };

  /// Takes a reading, and checks that the measurement is still sound.
  Reading read();
  void check_cards_free(const Json& status);
  void next_template();
  /// Sleeps, but for handing over the templates that come due.
  void mine_for(Seconds length);
  /// How much a figure of each device grew within the rounds, summed. `field` names it within `group`, if it has one.
  double growth(std::string_view group, std::string_view field = {}) const;
  void sample_sensors(const Json& devices);

  const BenchOptions& options_;
  const Clock::time_point began_ = Clock::now();
  const Session session_;
  const Seconds load_time_ = Clock::now() - began_;
  host::Miner miner_;
  Json first_status_;
  Seconds time_reading_{};  ///< CPU time spent on readings, which a node would not take.
  bool warned_of_others_ = false;
  u64 templates_ = 0;
  Clock::time_point next_template_due_ = Clock::time_point::max();
  std::vector<Round> rounds_;
  Mean megahertz_, celsius_, watts_;
};

}  // namespace quarry::command
