// One client: one request, one response.
#pragma once

#include "plugin/http/site.hpp"
#include "plugin/support/descriptor.hpp"

namespace quarry {

class Connection {
 public:
  enum class Next { kRead, kWrite, kClose };

  /// `socket` must not block.
  Connection(Descriptor socket, std::size_t request_limit, Instant deadline)
      : socket_(std::move(socket)), parser_(request_limit), deadline_(deadline) {}

  /// Does at most one read and one write, and tells what to wait for.
  Next step(Site& site, Instant now);

  int descriptor() const { return socket_.get(); }
  Instant deadline() const { return deadline_; }

 private:
  Next read(Site& site, Instant now);
  Next write();

  Descriptor socket_;
  RequestParser parser_;
  Instant deadline_;
  Response response_;  ///< Null until the request is in.
  std::size_t sent_ = 0;
};

}  // namespace quarry
