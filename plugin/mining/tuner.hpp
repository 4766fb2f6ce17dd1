// Which of a device's variants to run next, and which is the fastest.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plugin/engines/engine.hpp"
#include "plugin/support/time.hpp"

namespace quarry {

/// Such as "cuda-loop 256".
std::string to_string(const Variant& variant);

/// Variants take turns at one full-sized batch each, so that a card's warming up or throttling falls on all alike, and
/// each is ranked by its median. The tuner only keeps the score: the worker runs the batches, on real work.
class Tuner {
 public:
  static constexpr std::size_t kRounds = 9;
  static constexpr std::chrono::seconds kBudget{2};

  struct Score {
    Variant variant;
    std::optional<double> rate;  ///< Nonces a second.
    std::string fault;           ///< Why it may not mine. Empty if it may.
    bool best = false;
  };

  /// With `presumed_best` there is no contest, unless that variant is disqualified.
  Tuner(const std::vector<Variant>& variants, std::optional<std::size_t> presumed_best);

  /// The variant whose turn it is; nothing once the contest is over.
  std::optional<std::size_t> on_trial() const;
  /// The fastest so far, or before any timing the likeliest; nothing if all are disqualified.
  std::optional<std::size_t> leader() const;

  /// Ends a variant's turn.
  void record(std::size_t variant, double rate);
  void spend(Duration time) { spent_ += time; }
  void disqualify(std::size_t variant, std::string fault);

  /// Whether every variant is sound and has been timed, so that the result is worth keeping.
  bool conclusive() const;
  std::vector<Score> table() const;

 private:
  struct Entrant {
    Variant variant;
    std::vector<double> rates;  ///< Sorted.
    std::string fault;

    double median() const { return rates.empty() ? 0 : rates[rates.size() / 2]; }
  };

  std::vector<Entrant> entrants_;
  std::optional<std::size_t> presumed_best_;
  Duration spent_{};
};

}  // namespace quarry
