#include "plugin/http/connection.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace quarry {

Connection::Next Connection::step(Site& site, Instant now) {
  return response_ && sent_ < response_->size() ? write() : read(site, now);
}

Connection::Next Connection::read(Site& site, Instant now) {
  std::array<char, 4096> bytes;
  const ssize_t count = recv(socket_.get(), bytes.data(), bytes.size(), 0);
  if (count <= 0) return count < 0 && errno == EAGAIN ? Next::kRead : Next::kClose;
  if (response_) return Next::kRead;

  const std::optional<Request> request = parser_.feed({bytes.data(), static_cast<std::size_t>(count)});
  if (!request) return Next::kRead;
  response_ = site.answer(*request, now);
  return write();
}

Connection::Next Connection::write() {
  // libuv's own streams write without MSG_NOSIGNAL, and SIGPIPE would kill a host that does not ignore it.
  const ssize_t count = send(socket_.get(), response_->data() + sent_, response_->size() - sent_, MSG_NOSIGNAL);
  if (count < 0) return errno == EAGAIN ? Next::kWrite : Next::kClose;
  sent_ += count;
  if (sent_ < response_->size()) return Next::kWrite;

  // To close with bytes unread would reset the connection, and lose the response. So read on until the client closes.
  shutdown(socket_.get(), SHUT_WR);
  return Next::kRead;
}

}  // namespace quarry
