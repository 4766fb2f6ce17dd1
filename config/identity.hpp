// The names by which users, drivers and sensors mean the same engine or card.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace quarry {

enum class EngineKind { kCuda, kVulkan, kCpu };

/// "cuda", "vulkan" or "cpu".
std::string_view to_string(EngineKind engine);

struct PciAddress {
  std::uint32_t domain = 0, bus = 0, device = 0, function = 0;

  /// Reads "0000:01:00.0", nvidia-smi's "00000000:01:00.0" or lspci's "01:00.0", in either case.
  static std::optional<PciAddress> parse(std::string_view text);
  auto operator<=>(const PciAddress&) const = default;
};

/// As sysfs writes it: "0000:01:00.0".
std::string to_string(const PciAddress& address);

struct Uuid {
  std::array<std::uint8_t, 16> bytes{};

  /// Reads 32 hex digits, with or without dashes and nvidia-smi's "GPU-" prefix, in either case.
  static std::optional<Uuid> parse(std::string_view text);
  auto operator<=>(const Uuid&) const = default;
};

/// Lower case, in groups of 8-4-4-4-12.
std::string to_string(const Uuid& uuid);

}  // namespace quarry
