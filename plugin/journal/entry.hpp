// The journal's lines. docs/journal.md describes the format.
#pragma once

#include <variant>

#include "plugin/journal/block.hpp"

namespace quarry {

struct DatedOutcome {
  WallTime time;
  Outcome outcome;
};

/// A seal that was found, or what became of one.
using Entry = std::variant<Block, DatedOutcome>;

/// No line of ours comes near this, and a longer one is not read.
inline constexpr std::size_t kLongestLine = std::size_t{64} << 10;

/// One line, with its newline.
std::string format_entry(const Entry& entry);

/// Takes any bytes. Gives nothing for a damaged line, or for a version, event or fate that this release does not know.
/// Unknown fields are passed over.
std::optional<Entry> parse_entry(std::string_view line);

}  // namespace quarry
