// A libuv loop that runs one function, whenever its timer ends or another thread asks.
#pragma once

#include <uv.h>

#include <chrono>
#include <exception>
#include <functional>
#include <optional>

#include "plugin/support/uv_handle.hpp"

namespace quarry::devnet {

class EventLoop {
 public:
  /// Returns the longest wait before it should run again, or nothing to end the loop.
  using Step = std::function<std::optional<std::chrono::milliseconds>()>;

  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;

  /// Runs `step` until it asks to end. An exception from it ends the loop, and is thrown on from here.
  void run(Step step);

  /// Makes the step run soon. Any thread may call it.
  void wake() noexcept { uv_async_send(wake_up_.get()); }

 private:
  struct Loop : uv_loop_t {
    Loop();
    ~Loop();
  };

  template <class Handle>
  static void on_event(Handle* handle) {
    static_cast<EventLoop*>(handle->loop->data)->take_step();
  }
  void take_step() noexcept;

  Loop loop_;
  UvHandle<uv_timer_t> timer_;
  UvHandle<uv_async_t> wake_up_;
  Step step_;
  std::exception_ptr failure_;
};

}  // namespace quarry::devnet
