// The read-only HTTP server: the page at /, and /status, /health and /metrics.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "config/settings.hpp"
#include "plugin/status/status.hpp"

struct uv_loop_s;

namespace quarry {

struct HttpLimits {
  std::size_t request_bytes = 8192;
  std::size_t connections = 64;                 ///< One more closes the oldest.
  std::chrono::milliseconds lifetime{5000};     ///< For a connection to ask, and to take its answer.
  std::chrono::milliseconds snapshot_age{250};  ///< How long one snapshot serves.
  u32 events_per_second = 500;                  ///< Accepts, reads and writes. Any more wait in the kernel.
};

/// Lives on one libuv loop: make, use and destroy it on that loop's thread, or while the loop is not running. It never
/// blocks the loop and never raises SIGPIPE.
class HttpServer {
 public:
  /// Listens at once, or throws std::runtime_error with the address, the cause and the likely fix.
  /// `take_snapshot` is called on the loop's thread.
  HttpServer(uv_loop_s& loop, const HttpSettings& settings, std::function<Snapshot()> take_snapshot,
             const HttpLimits& limits = {});
  /// Frees the port at once. The loop must then run once more, for libuv to let go of the handles.
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  /// Such as "127.0.0.1:9900" or "[::1]:9900", with the port that was taken if 0 was asked for.
  const std::string& address() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace quarry
