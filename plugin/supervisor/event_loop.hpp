// The plugin's private libuv loop.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>

#include "plugin/support/uv_handle.hpp"

namespace quarry {

class EventLoop {
 public:
  /// Throws std::runtime_error if the process is out of descriptors.
  EventLoop();
  /// Whatever else had handles on the loop must have closed them.
  ~EventLoop() { close(); }
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;

  uv_loop_t& get() { return loop_; }

  /// Until stop(), calling `on_tick` at intervals. That must not throw.
  void run(std::chrono::milliseconds interval, std::function<void()> on_tick);
  /// Any thread may call it, at any time.
  void stop();
  /// Frees the loop's descriptors ahead of its destruction.
  void close();

 private:
  uv_loop_t loop_{};
  std::mutex mutex_;
  std::optional<UvHandle<uv_async_t>> stopper_;  ///< Unset once the loop is closed.
};

}  // namespace quarry
