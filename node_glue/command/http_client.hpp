// Just enough of an HTTP client to read a miner's status.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace quarry::command {

struct Endpoint {
  std::string host, port;

  /// Reads "9900", "rig", "rig:9900", "[::1]:9900" or any of those as an http:// URL. Throws UsageError.
  static Endpoint parse(std::string_view text);
  std::string str() const;
  bool operator==(const Endpoint&) const = default;
};

/// The body of a successful GET. Throws std::runtime_error, with the cause, for anything else.
std::string http_get(const Endpoint& endpoint, std::string_view path, std::chrono::seconds time_limit);

}  // namespace quarry::command
