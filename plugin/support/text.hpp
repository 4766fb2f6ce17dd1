// Text from users and drivers may be any bytes.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace quarry {

/// The length of the well-formed UTF-8 character that `text` starts with, or 0 if it starts with none.
constexpr std::size_t utf8_length(std::string_view text) {
  const auto byte_in = [&](std::size_t at, int low, int high) {
    return at < text.size() && static_cast<unsigned char>(text[at]) >= low &&
           static_cast<unsigned char>(text[at]) <= high;
  };
  const auto tail = [&](std::size_t at) { return byte_in(at, 0x80, 0xbf); };
  if (byte_in(0, 0x00, 0x7f)) return 1;
  if (byte_in(0, 0xc2, 0xdf)) return tail(1) ? 2 : 0;
  // After four of the lead bytes the second has a narrower range: no overlong forms, surrogates or values over
  // U+10FFFF.
  if (byte_in(0, 0xe0, 0xef)) {
    return byte_in(1, text[0] == '\xe0' ? 0xa0 : 0x80, text[0] == '\xed' ? 0x9f : 0xbf) && tail(2) ? 3 : 0;
  }
  if (byte_in(0, 0xf0, 0xf4)) {
    return byte_in(1, text[0] == '\xf0' ? 0x90 : 0x80, text[0] == '\xf4' ? 0x8f : 0xbf) && tail(2) && tail(3) ? 4 : 0;
  }
  return 0;
}

/// `text` as one line of valid UTF-8: a control character becomes a space, and a stray byte becomes U+FFFD.
inline std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; })) return std::string(text);
  std::string clean;
  clean.reserve(text.size());
  while (!text.empty()) {
    const std::string_view character = text.substr(0, utf8_length(text));
    if (character.empty()) {
      clean += "\xef\xbf\xbd";
    } else if (character < " " || (character >= "\x7f" && character < "\xc2\xa0")) {
      clean += ' ';
    } else {
      clean += character;
    }
    text.remove_prefix(std::max<std::size_t>(character.size(), 1));
  }
  return clean;
}

}  // namespace quarry
