#include "plugin/journal/block.hpp"

#include <array>

namespace quarry {
namespace {

constexpr std::array<std::string_view, 7> kFateNames = {"submitted", "refused",  "imported", "best",
                                                        "final",     "orphaned", "unknown"};

}  // namespace

std::string_view to_string(Fate fate) { return kFateNames.at(static_cast<std::size_t>(fate)); }

std::optional<Fate> parse_fate(std::string_view name) {
  for (std::size_t i = 0; i < kFateNames.size(); ++i) {
    if (kFateNames[i] == name) return static_cast<Fate>(i);
  }
  return std::nullopt;
}

u64& BlockCounts::of(Fate fate) {
  switch (fate) {
    case Fate::kRefused:
      return refused;
    case Fate::kFinal:
      return final;
    case Fate::kOrphaned:
      return orphaned;
    case Fate::kUnknown:
      return unknown;
    default:
      return pending;
  }
}

BlockCounts operator+(const BlockCounts& a, const BlockCounts& b) {
  return {a.found + b.found, a.pending + b.pending,   a.refused + b.refused,
          a.final + b.final, a.orphaned + b.orphaned, a.unknown + b.unknown};
}

}  // namespace quarry
