// One client: one request, one response.
#pragma once

#include "plugin/http/site.hpp"
#include "plugin/support/descriptor.hpp"

namespace quarry {

class Connection {
 public:
  enum class Next { kRead, kWrite, kClose };

  /// `socket` must not block.
  Connection(Descriptor socket, std::size_t request_limit, Site::Instant deadline)
      : socket_(std::move(socket)), parser_(request_limit), deadline_(deadline) {}

  /// Does at most one read and one write, and tells what to wait for.
  Next step(Site& site, Site::Instant now);

  int descriptor() const { return socket_.get(); }
  Site::Instant deadline() const { return deadline_; }

 private:
  Next read(Site& site, Site::Instant now);
  Next write();

  Descriptor socket_;
  RequestParser parser_;
  Site::Instant deadline_;
  Response response_;  ///< Null until the request is in.
  std::size_t sent_ = 0;
};

}  // namespace quarry
