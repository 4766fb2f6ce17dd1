#include "config/identity.hpp"

#include <fmt/core.h>

#include <charconv>

namespace quarry {
namespace {

bool parse_hex(std::string_view text, std::uint32_t limit, std::uint32_t& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, 16);
  return error == std::errc{} && end == text.data() + text.size() && value <= limit;
}

/// Takes from `text` the hex number after its last `separator`, or all of it if it has none.
bool take_last(std::string_view& text, char separator, std::uint32_t limit, std::uint32_t& value) {
  const std::size_t at = text.rfind(separator);
  const std::string_view field = text.substr(at + 1);
  text = text.substr(0, at == std::string_view::npos ? 0 : at);
  return parse_hex(field, limit, value);
}

}  // namespace

std::string_view to_string(EngineKind engine) {
  constexpr std::array<std::string_view, 3> kNames = {"cuda", "vulkan", "cpu"};
  return kNames.at(static_cast<std::size_t>(engine));
}

std::optional<PciAddress> PciAddress::parse(std::string_view text) {
  PciAddress address;
  const bool valid = take_last(text, '.', 7, address.function) && take_last(text, ':', 31, address.device) &&
                     take_last(text, ':', 255, address.bus) &&
                     (text.empty() || parse_hex(text, UINT32_MAX, address.domain));
  return valid ? std::optional(address) : std::nullopt;
}

std::string to_string(const PciAddress& address) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", address.domain, address.bus, address.device, address.function);
}

std::optional<Uuid> Uuid::parse(std::string_view text) {
  if (text.starts_with("GPU-") || text.starts_with("gpu-")) text.remove_prefix(4);
  std::string digits(text);
  std::erase(digits, '-');
  Uuid uuid;
  if (digits.size() != 2 * uuid.bytes.size()) return std::nullopt;
  for (std::size_t i = 0; i < uuid.bytes.size(); ++i) {
    std::uint32_t byte = 0;
    if (!parse_hex(std::string_view(digits).substr(2 * i, 2), 255, byte)) return std::nullopt;
    uuid.bytes[i] = static_cast<std::uint8_t>(byte);
  }
  return uuid;
}

std::string to_string(const Uuid& uuid) {
  std::string text;
  for (std::size_t i = 0; i < uuid.bytes.size(); ++i) {
    text += fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", uuid.bytes[i]);
  }
  return text;
}

}  // namespace quarry
