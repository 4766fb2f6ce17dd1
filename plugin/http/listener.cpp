#include "plugin/http/listener.hpp"

#include <fmt/core.h>
#include <uv.h>

#include <stdexcept>
#include <system_error>

namespace quarry {
namespace {

constexpr int kBacklog = 512;
/// Holds a usual response whole. Left alone, the kernel would buffer megabytes for each client that does not read.
constexpr int kSendBuffer = 64 << 10;

union SocketAddress {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

std::string_view likely_fix(int error) {
  switch (error) {
    case EADDRINUSE:
      return "; another miner may have that port, so choose another in mining.http.listen";
    case EACCES:
      return "; choose a port above 1023 in mining.http.listen";
    case EADDRNOTAVAIL:
    case EAFNOSUPPORT:
    case EINVAL:
      return "; mining.http.listen needs a numeric address of this machine";
    default:
      return "";
  }
}

}  // namespace

Listener::Listener(const HttpSettings& settings) {
  const bool is_v6 = settings.address.find(':') != std::string::npos;
  const std::string host = is_v6 ? fmt::format("[{}]", settings.address) : settings.address;
  const auto fail = [&](int error) {
    throw std::runtime_error(fmt::format("cannot serve HTTP on {}:{}: {}{}", host, settings.port,
                                         std::generic_category().message(error), likely_fix(error)));
  };

  SocketAddress address{};
  socklen_t size = is_v6 ? sizeof address.v6 : sizeof address.v4;
  const int refused = is_v6 ? uv_ip6_addr(settings.address.c_str(), settings.port, &address.v6)
                            : uv_ip4_addr(settings.address.c_str(), settings.port, &address.v4);
  if (refused != 0) fail(EINVAL);

  socket_ = Descriptor(socket(is_v6 ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  const auto set = [&](int option, int value) {
    return setsockopt(socket_.get(), SOL_SOCKET, option, &value, sizeof value) == 0;
  };
  // SO_REUSEADDR lets a restarted node have its port while the last run's connections die away.
  if (!socket_ || !set(SO_REUSEADDR, 1) || !set(SO_SNDBUF, kSendBuffer) ||
      bind(socket_.get(), &address.any, size) != 0 || listen(socket_.get(), kBacklog) != 0 ||
      getsockname(socket_.get(), &address.any, &size) != 0) {
    fail(errno);
  }
  address_ = fmt::format("{}:{}", host, ntohs(is_v6 ? address.v6.sin6_port : address.v4.sin_port));
}

Descriptor Listener::accept() const {
  return Descriptor(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

}  // namespace quarry
