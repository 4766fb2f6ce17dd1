#include "node_glue/devnet/event_loop.hpp"

#include <algorithm>
#include <system_error>

namespace quarry::devnet {

EventLoop::Loop::Loop() : uv_loop_t() {
  const int result = uv_loop_init(this);
  if (result != 0) throw std::system_error(-result, std::generic_category(), "cannot start an event loop");
}

EventLoop::Loop::~Loop() {
  uv_run(this, UV_RUN_DEFAULT);  // Frees the handles, which have been closed by now.
  uv_loop_close(this);
}

EventLoop::EventLoop() : timer_(uv_timer_init, loop_), wake_up_(uv_async_init, loop_, on_event<uv_async_t>) {
  loop_.data = this;
}

void EventLoop::run(Step step) {
  step_ = std::move(step);
  wake();
  uv_run(&loop_, UV_RUN_DEFAULT);
  if (failure_) std::rethrow_exception(failure_);
}

void EventLoop::take_step() noexcept {
  try {
    if (const auto wait = step_ ? step_() : std::nullopt) {
      // With no wait at all, libuv would run the timer again and again without looking at anything else.
      const auto milliseconds = std::max<std::int64_t>(wait->count(), 1);
      uv_update_time(&loop_);
      uv_timer_start(timer_.get(), on_event<uv_timer_t>, milliseconds, 0);
      return;
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
  step_ = nullptr;
  uv_stop(&loop_);
}

}  // namespace quarry::devnet
