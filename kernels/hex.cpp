#include "kernels/hex.hpp"

#include <fmt/format.h>

#include <charconv>
#include <stdexcept>

namespace quarry {

std::string to_hex(std::span<const u8> bytes) {
  constexpr const char* kDigits = "0123456789abcdef";
  std::string text(2 * bytes.size(), '0');
  char* out = text.data();
  for (const u8 byte : bytes) {
    *out++ = kDigits[byte >> 4];
    *out++ = kDigits[byte & 15];
  }
  return text;
}

void from_hex(std::string_view text, std::span<u8> out) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  if (const auto at = text.find_first_not_of("0123456789abcdefABCDEF"); at != std::string_view::npos) {
    throw std::invalid_argument(fmt::format("character {} is not a hex digit", at + 1));
  }
  if (text.size() != 2 * out.size()) {
    throw std::invalid_argument(fmt::format("expected {} hex digits, found {}", 2 * out.size(), text.size()));
  }
  for (std::size_t i = 0; i < out.size(); ++i) std::from_chars(&text[2 * i], &text[2 * i] + 2, out[i], 16);
}

}  // namespace quarry
