#include "plugin/http/server.hpp"

#include <sys/epoll.h>

#include <array>
#include <map>
#include <span>
#include <system_error>

#include "plugin/http/connection.hpp"
#include "plugin/http/listener.hpp"
#include "plugin/support/time.hpp"
#include "plugin/support/uv_handle.hpp"

namespace quarry {
namespace {

using namespace std::chrono_literals;

/// The most sockets that one turn of the loop serves, and the most that it accepts.
constexpr std::size_t kEventsInTurn = 8;
/// How much unspent allowance is saved up, so that a page load is not paced.
constexpr auto kBurst = 200ms;
constexpr u64 kListenerId = 0;

Descriptor make_epoll() {
  Descriptor epoll(epoll_create1(EPOLL_CLOEXEC));
  if (!epoll) throw std::system_error(errno, std::generic_category(), "cannot serve HTTP");
  return epoll;
}

}  // namespace

/// Every socket is in one epoll set, and the loop watches only that set. So when the allowance of events is spent, one
/// call makes the whole server deaf, and a flood piles up in the kernel instead of taking the loop's time.
class HttpServer::Impl {
 public:
  Impl(uv_loop_t& loop, const HttpSettings& settings, std::function<Snapshot()> take_snapshot, const HttpLimits& limits)
      : limits_(limits),
        site_(std::move(take_snapshot), limits.snapshot_age),
        listener_(settings),
        sockets_(make_epoll()),
        poll_(uv_poll_init, loop, sockets_.get()),
        timer_(uv_timer_init, loop) {
    poll_->data = timer_->data = this;
    watch(EPOLL_CTL_ADD, listener_.descriptor(), kListenerId, EPOLLIN);
    sleep(Clock::now());
  }

  const std::string& address() const { return listener_.address(); }

 private:
  /// By the order of arrival, which is also that of their deadlines.
  using Connections = std::map<u64, Connection>;

  void turn() noexcept {
    const auto now = Clock::now();
    while (!connections_.empty() && connections_.begin()->second.deadline() <= now) close(connections_.begin());
    if (now >= resting_until_) serve_ready(now);
    sleep(now);
  }

  void serve_ready(Instant now) {
    std::array<epoll_event, kEventsInTurn> events;
    const int count = epoll_wait(sockets_.get(), events.data(), events.size(), 0);
    for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
      spend_event(now);
      const u64 id = event.data.u64;
      if (id == kListenerId) {
        accept_some(now);
      } else if (const auto connection = connections_.find(id); connection != connections_.end()) {
        step(connection, EPOLL_CTL_MOD, now);
      }
    }
  }

  void accept_some(Instant now) {
    for (std::size_t i = 0; i < kEventsInTurn; ++i) {
      Descriptor socket = listener_.accept();
      if (!socket) return;
      spend_event(now);
      // Slow clients cannot shut others out: a newcomer takes the place of the oldest.
      if (connections_.size() >= limits_.connections) close(connections_.begin());
      try {
        const auto added =
            connections_.try_emplace(++last_id_, std::move(socket), limits_.request_bytes, now + limits_.lifetime);
        step(added.first, EPOLL_CTL_ADD, now);
      } catch (const std::bad_alloc&) {
        return;
      }
    }
  }

  void step(Connections::iterator at, int operation, Instant now) {
    auto& [id, connection] = *at;
    try {
      const Connection::Next next = connection.step(site_, now);
      if (next == Connection::Next::kClose) return close(at);
      watch(operation, connection.descriptor(), id, next == Connection::Next::kRead ? EPOLLIN : EPOLLOUT);
    } catch (const std::exception&) {
      close(at);  // Out of memory, which costs this client its answer and nothing more.
    }
  }

  void watch(int operation, int descriptor, u64 id, u32 events) {
    epoll_event event{.events = events, .data = {.u64 = id}};
    if (epoll_ctl(sockets_.get(), operation, descriptor, &event) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot serve HTTP");
    }
  }

  void close(Connections::iterator at) {
    // Closing alone would leave it in the set, were the host part-way between a fork and an exec.
    epoll_ctl(sockets_.get(), EPOLL_CTL_DEL, at->second.descriptor(), nullptr);
    connections_.erase(at);
  }

  void spend_event(Instant now) {
    resting_until_ = std::max(resting_until_, now - kBurst) + Duration(1s) / limits_.events_per_second;
  }

  /// Arranges the next turn: at the end of a rest, or else when a socket is ready or a deadline comes.
  void sleep(Instant now) {
    if (now < resting_until_) {
      uv_poll_stop(poll_.get());
      return wake_after(resting_until_ - now);
    }
    uv_poll_start(poll_.get(), UV_READABLE, [](uv_poll_t* poll, int, int) { static_cast<Impl*>(poll->data)->turn(); });
    if (connections_.empty()) {
      uv_timer_stop(timer_.get());
    } else {
      wake_after(connections_.begin()->second.deadline() - now);
    }
  }

  void wake_after(Duration wait) {
    const auto on_timer = [](uv_timer_t* timer) { static_cast<Impl*>(timer->data)->turn(); };
    uv_timer_start(timer_.get(), on_timer, std::chrono::ceil<std::chrono::milliseconds>(wait).count(), 0);
  }

  HttpLimits limits_;
  Site site_;
  Listener listener_;
  Descriptor sockets_;
  Connections connections_;
  u64 last_id_ = kListenerId;
  Instant resting_until_;
  UvHandle<uv_poll_t> poll_;  ///< After `sockets_`: libuv must let go of a descriptor before it is closed.
  UvHandle<uv_timer_t> timer_;
};

HttpServer::HttpServer(uv_loop_t& loop, const HttpSettings& settings, std::function<Snapshot()> take_snapshot,
                       const HttpLimits& limits)
    : impl_(std::make_unique<Impl>(loop, settings, std::move(take_snapshot), limits)) {}

HttpServer::~HttpServer() = default;

const std::string& HttpServer::address() const { return impl_->address(); }

}  // namespace quarry
