// A thread fit for a guest in another program's process.
#pragma once

#include <pthread.h>

#include <condition_variable>
#include <csignal>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "plugin/support/time.hpp"

namespace quarry {

/// It takes none of the host's signals, lets no exception end the process, and may be given up on: destroying one that
/// has not ended leaves it running, so its body must own all that it uses.
class Thread {
 public:
  /// `name` is a literal of at most 15 characters.
  Thread(const char* name, std::function<void()> body) {
    const BlockedSignals inherited;
    thread_ = std::thread([name, body = std::move(body), end = end_]() mutable {
      pthread_setname_np(pthread_self(), name);
      try {
        // What the body owns is released before the end is announced, since that too may hang in a driver.
        std::exchange(body, nullptr)();
      } catch (...) {  // Bodies report their own failures. This is for a failure to do that, such as no memory.
      }
      const std::lock_guard lock(end->mutex);
      end->reached = true;
      end->changed.notify_all();
    });
  }

  ~Thread() {
    if (thread_.joinable()) ended() ? thread_.join() : thread_.detach();
  }
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;

  bool ended() const {
    const std::lock_guard lock(end_->mutex);
    return end_->reached;
  }

  /// Whether it ended in time.
  bool wait_until(Instant deadline) const {
    std::unique_lock lock(end_->mutex);
    return end_->changed.wait_until(lock, deadline, [this] { return end_->reached; });
  }

  /// Waits however long it takes.
  void join() {
    if (thread_.joinable()) thread_.join();
  }

 private:
  struct End {
    std::mutex mutex;
    std::condition_variable changed;
    bool reached = false;
  };

  /// All but those that a thread's own faults raise, which kill without a report if they are blocked.
  struct BlockedSignals {
    BlockedSignals() {
      sigset_t blocked;
      sigfillset(&blocked);
      for (const int fault : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP}) sigdelset(&blocked, fault);
      pthread_sigmask(SIG_BLOCK, &blocked, &before);
    }
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  };

  std::shared_ptr<End> end_ = std::make_shared<End>();
  std::thread thread_;
};

}  // namespace quarry
