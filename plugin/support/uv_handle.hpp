// A libuv handle that closes itself.
#pragma once

#include <uv.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace quarry {

/// No callback comes once it is destroyed. libuv keeps the memory until the loop next runs, so the loop must do so.
///
///     UvHandle<uv_timer_t> timer(uv_timer_init, loop);
template <class Handle>
class UvHandle {
 public:
  /// Calls `init(&loop, handle, arguments...)`, and throws std::runtime_error if that fails.
  template <class Init, class... Arguments>
  UvHandle(Init init, uv_loop_t& loop, Arguments... arguments) {
    auto handle = std::make_unique<Handle>();
    if (const int error = init(&loop, handle.get(), arguments...); error != 0) {
      throw std::runtime_error(std::string("cannot make a libuv handle: ") + uv_strerror(error));
    }
    handle_.reset(handle.release());
  }

  Handle* get() const { return handle_.get(); }
  Handle* operator->() const { return handle_.get(); }

 private:
  struct Close {
    void operator()(Handle* handle) const {
      uv_close(reinterpret_cast<uv_handle_t*>(handle),
               [](uv_handle_t* done) { delete reinterpret_cast<Handle*>(done); });
    }
  };

  std::unique_ptr<Handle, Close> handle_;
};

}  // namespace quarry
