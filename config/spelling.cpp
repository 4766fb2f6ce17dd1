#include "config/spelling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace quarry::config {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(kDigits) == std::string_view::npos;
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

template <class Integer>
std::optional<Integer> parse_all(std::string_view text, int base = 10) {
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// Whether the text is one to three digits, then groups of three that each follow `separator`.
bool is_grouped(std::string_view text, char separator) {
  const std::size_t head = text.find(separator);
  if (head > 3 || !all_digits(text.substr(0, head))) return false;
  for (text.remove_prefix(head); !text.empty(); text.remove_prefix(4)) {
    if (text.size() < 4 || text[0] != separator || !all_digits(text.substr(1, 3))) return false;
  }
  return true;
}

/// How many insertions, deletions, changes and swaps of neighbours turn one word into the other.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector distance(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = distance[i][j];
      best = std::max(i, j);
      if (i == 0 || j == 0) continue;
      const std::size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
      best = std::min({distance[i - 1][j] + 1, distance[i][j - 1] + 1, distance[i - 1][j - 1] + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        best = std::min(best, distance[i - 2][j - 2] + 1);
      }
    }
  }
  return distance.back().back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  for (std::size_t size = 0; size != text.size();) {
    size = text.size();
    for (const std::string_view space : {std::string_view(" "), std::string_view("\t"), kNoBreakSpace}) {
      take(text, space);
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string fold(std::string_view text) {
  std::string folded(trim(text));
  for (char& c : folded) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return folded;
}

std::uint32_t line_at(std::string_view text, std::size_t offset) {
  return 1 + static_cast<std::uint32_t>(std::ranges::count(text.substr(0, offset), '\n'));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLimit = 80;
  std::string shown;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool continues_character = (byte & 0xc0) == 0x80;
    if (shown.size() >= kLimit + (continues_character ? 3 : 0)) return shown + "...";
    shown += byte < 0x20 || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return shown;
}

std::optional<std::int64_t> parse_decimal(std::string_view text) {
  constexpr std::int64_t kMaxDigits = 18;
  const bool negative = take(text, "-");

  std::int64_t zeros = 0;
  if (const std::size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    std::string_view exponent = text.substr(e + 1);
    const bool shrinks = !take(exponent, "+") && take(exponent, "-");
    const auto size = parse_all<std::uint32_t>(exponent);
    if (!size) return std::nullopt;
    zeros = shrinks ? -std::int64_t{*size} : *size;
    text = text.substr(0, e);
  }
  std::string digits(text);
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    zeros -= static_cast<std::int64_t>(digits.size() - point);
  }
  if (!all_digits(digits)) return std::nullopt;

  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return 0;
  for (; digits.back() == '0'; ++zeros) digits.pop_back();
  if (zeros < 0 || std::ssize(digits) + zeros > kMaxDigits) return std::nullopt;
  return parse_all<std::int64_t>((negative ? "-" : "") + digits + std::string(zeros, '0'));
}

bool is_doubtful_number(std::string_view text) {
  take(text, "+");
  return text.size() < 8 && (is_grouped(text, ',') || is_grouped(text, '.'));
}

std::optional<std::int64_t> parse_typed_number(std::string_view text) {
  if (is_doubtful_number(text) || text.starts_with("+-")) return std::nullopt;
  take(text, "+");
  if (take(text, "0x") || take(text, "0X")) return parse_all<std::uint32_t>(text, 16);
  std::string plain(text);
  for (const char separator : {'_', ' ', ','}) {
    if (is_grouped(text, separator)) std::erase(plain, separator);
  }
  return parse_decimal(plain);
}

std::optional<std::size_t> nearest(std::string_view word, const std::vector<std::string>& names) {
  const std::string folded = fold(word);
  std::optional<std::size_t> best;
  std::size_t least = SIZE_MAX;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::size_t allowed = std::max<std::size_t>(1, names[i].size() / 3);
    if (folded.size() > names[i].size() + allowed) continue;
    const std::size_t distance = edit_distance(folded, names[i]);
    if (distance <= allowed && distance < least) {
      least = distance;
      best = i;
    }
  }
  return best;
}

std::string one_of(const std::vector<std::string>& choices) {
  std::string text;
  for (std::size_t i = 0; i < choices.size(); ++i) {
    text += i == 0 ? "" : i + 1 == choices.size() ? " or " : ", ";
    text += choices[i];
  }
  return text;
}

}  // namespace quarry::config
