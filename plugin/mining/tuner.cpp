#include "plugin/mining/tuner.hpp"

#include <algorithm>

namespace quarry {

std::string to_string(const Variant& variant) {
  return variant.shape.empty() ? variant.kernel : variant.kernel + " " + variant.shape;
}

Tuner::Tuner(const std::vector<Variant>& variants, std::optional<std::size_t> presumed_best)
    : presumed_best_(presumed_best) {
  for (const Variant& variant : variants) entrants_.push_back({variant});
}

std::optional<std::size_t> Tuner::on_trial() const {
  if (presumed_best_) return std::nullopt;
  std::optional<std::size_t> next;
  // However slow the first round is, it is finished: a result with a gap could not be kept.
  std::size_t fewest_turns = spent_ < kBudget ? kRounds : 1;
  for (std::size_t i = 0; i < entrants_.size(); ++i) {
    if (!entrants_[i].fault.empty() || entrants_[i].rates.size() >= fewest_turns) continue;
    next = i;
    fewest_turns = entrants_[i].rates.size();
  }
  return next;
}

std::optional<std::size_t> Tuner::leader() const {
  if (presumed_best_) return presumed_best_;
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < entrants_.size(); ++i) {
    if (entrants_[i].fault.empty() && (!best || entrants_[i].median() > entrants_[*best].median())) best = i;
  }
  return best;
}

void Tuner::record(std::size_t variant, double rate) {
  std::vector<double>& rates = entrants_.at(variant).rates;
  rates.insert(std::ranges::upper_bound(rates, rate), rate);
}

void Tuner::disqualify(std::size_t variant, std::string fault) {
  entrants_.at(variant).fault = std::move(fault);
  if (presumed_best_ == variant) presumed_best_.reset();
}

bool Tuner::conclusive() const {
  return std::ranges::all_of(entrants_, [](const Entrant& each) { return each.fault.empty() && !each.rates.empty(); });
}

std::vector<Tuner::Score> Tuner::table() const {
  std::vector<Score> scores;
  scores.reserve(entrants_.size());
  for (const Entrant& entrant : entrants_) {
    const auto rate = entrant.rates.empty() ? std::nullopt : std::optional(entrant.median());
    scores.push_back({entrant.variant, rate, entrant.fault, leader() == scores.size()});
  }
  return scores;
}

}  // namespace quarry
