#include "plugin/supervisor/event_loop.hpp"

#include <system_error>

namespace quarry {

EventLoop::EventLoop() {
  if (const int code = uv_loop_init(&loop_)) throw std::system_error(-code, std::generic_category(), "no event loop");
  try {
    stopper_.emplace(uv_async_init, loop_, [](uv_async_t* stopper) { uv_stop(stopper->loop); });
  } catch (...) {
    uv_loop_close(&loop_);
    throw;
  }
}

void EventLoop::run(std::chrono::milliseconds interval, std::function<void()> on_tick) {
  const UvHandle<uv_timer_t> timer(uv_timer_init, loop_);
  timer->data = &on_tick;
  const auto fire = [](uv_timer_t* fired) { (*static_cast<std::function<void()>*>(fired->data))(); };
  uv_update_time(&loop_);
  uv_timer_start(timer.get(), fire, interval.count(), interval.count());
  uv_run(&loop_, UV_RUN_DEFAULT);
}

void EventLoop::stop() {
  const std::lock_guard lock(mutex_);
  if (stopper_) uv_async_send(stopper_->get());
}

void EventLoop::close() {
  {
    const std::lock_guard lock(mutex_);
    if (!stopper_) return;
    stopper_.reset();
  }
  uv_run(&loop_, UV_RUN_DEFAULT);
  uv_loop_close(&loop_);
}

}  // namespace quarry
