// Words and numbers as people type them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace quarry::config {

inline constexpr std::string_view kNoBreakSpace = "\u00a0";

/// Without spaces, tabs and no-break spaces at either end.
std::string_view trim(std::string_view text);

/// Trimmed, and with ASCII letters in lower case.
std::string fold(std::string_view text);

/// The line, counted from 1, on which the byte at `offset` lies.
std::uint32_t line_at(std::string_view text, std::size_t offset);

/// Fit for a message: cut to a readable length, and with control characters written as \xNN.
std::string excerpt(std::string_view text);

/// The exact value of a decimal such as "4", "04.0" or "40e-1". Nothing unless it is whole and of 18 digits or fewer.
std::optional<std::int64_t> parse_decimal(std::string_view text);

/// Whether this is like "1,000" or "1.000": a thousand in one country and one in the next.
bool is_doubtful_number(std::string_view text);

/// As parse_decimal, but also "+4", "0x10" and groups of three such as "1_000_000". Nothing if it is doubtful.
std::optional<std::int64_t> parse_typed_number(std::string_view text);

/// The position of the name that `word` is likeliest to be a slip for, if any is close.
std::optional<std::size_t> nearest(std::string_view word, const std::vector<std::string>& names);

/// "a", "a or b", "a, b or c".
std::string one_of(const std::vector<std::string>& choices);

}  // namespace quarry::config
