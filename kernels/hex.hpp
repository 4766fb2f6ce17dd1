// Byte strings as hexadecimal text.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "kernels/field.hpp"

namespace quarry {

/// Lower case, with no prefix.
std::string to_hex(std::span<const u8> bytes);

/// Fills `out` from text of either case, with or without "0x". Throws std::invalid_argument, naming the fault.
void from_hex(std::string_view text, std::span<u8> out);

template <class FixedBytes>
FixedBytes from_hex(std::string_view text) {
  FixedBytes bytes{};
  from_hex(text, bytes);
  return bytes;
}

}  // namespace quarry
