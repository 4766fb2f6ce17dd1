// The `mining` section of the node config file, checked and with its defaults filled in.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "config/identity.hpp"

namespace quarry {

/// A card: by the index that `quarry devices` prints, by PCI address, or by UUID.
using CardName = std::variant<std::uint32_t, PciAddress, Uuid>;

/// As `quarry devices` prints it.
std::string card_name(const CardName& card);

/// An entry of `devices`. What it leaves out is taken from the top of the section.
struct CardSettings {
  CardName card;                      ///< `id`
  std::optional<EngineKind> engine;   ///< `engine`
  std::optional<std::string> kernel;  ///< `kernel`
  bool operator==(const CardSettings&) const = default;
};

struct CpuSettings {
  std::optional<bool> enabled;           ///< Unset: only where no GPU mines.
  std::optional<std::uint32_t> threads;  ///< Unset: all the cores that the process may use but one, and at least one.
  std::optional<std::string> kernel;     ///< Unset: the widest that the processor has.
  bool operator==(const CpuSettings&) const = default;
};

/// In degrees Celsius; `resume_at` is under `pause_at`.
struct TemperatureSettings {
  int pause_at = 0;
  int resume_at = 0;
  bool operator==(const TemperatureSettings&) const = default;
};

/// From `http.listen`: "9900", "127.0.0.1:9900" or "[::1]:9900". Port 0 takes any free port.
struct HttpSettings {
  std::string address = "127.0.0.1";  ///< A numeric IPv4 or IPv6 address.
  std::uint16_t port = 9900;
  bool operator==(const HttpSettings&) const = default;
};

struct Settings {
  bool enabled = false;
  std::optional<std::filesystem::path> plugin;  ///< Absolute.
  std::optional<std::string> plugin_sha256;     ///< Lower-case hex.
  std::optional<EngineKind> engine;             ///< Unset: "auto".
  std::optional<std::string> kernel;            ///< Unset: "auto". A kernel id, which implies its engine.
  std::vector<CardSettings> devices;            ///< Empty: every card.
  CpuSettings cpu;
  bool pipelined = true;
  std::optional<std::uint32_t> batch_nonces;  ///< Unset: batches are sized by time.
  std::uint32_t duty_percent = 100;
  std::optional<TemperatureSettings> temperature;
  std::optional<HttpSettings> http;
  std::chrono::seconds log_interval{60};  ///< `log_interval_seconds`; 0 turns the status line off.
  bool operator==(const Settings&) const = default;
};

/// A refused config. The text has the file, the line, the key and the likely fix.
class ConfigError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads the file at `path`, then applies `overrides`: a JSON object of `mining` keys, or nothing. With an empty path
/// the overrides stand alone. MINER_CUDA_KERNEL is the plugin's to apply. Throws ConfigError.
Settings load_settings(const std::filesystem::path& path, std::string_view overrides = {});

/// As load_settings, for a file whose bytes have been read already. `path` names it, and anchors a relative `plugin`.
Settings parse_settings(std::string_view bytes, const std::filesystem::path& path, std::string_view overrides = {});

/// A config file with every key written out, which gives these settings again.
std::string to_json(const Settings& settings);

/// Reads "127.0.0.1:9900", "[::1]:9900", "localhost:9900", ":9900" or "9900". The last three are on loopback.
std::optional<HttpSettings> parse_listen_address(std::string_view text);

/// "127.0.0.1:9900" or "[::1]:9900".
std::string listen_address(const HttpSettings& http);

/// The engine that a kernel id belongs to; nothing for an unknown id.
std::optional<EngineKind> engine_of_kernel(std::string_view kernel);

}  // namespace quarry
