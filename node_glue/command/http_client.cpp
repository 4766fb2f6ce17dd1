#include "node_glue/command/http_client.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <memory>

#include "config/spelling.hpp"
#include "node_glue/command/session.hpp"
#include "plugin/support/descriptor.hpp"

namespace quarry::command {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kLongestReply = 16 << 20;

[[noreturn]] void fail(int error) { throw std::system_error(error, std::generic_category()); }

void wait_for(const Descriptor& socket, short event, Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  pollfd request{socket.get(), event, 0};
  const int ready = left > 0 ? poll(&request, 1, static_cast<int>(left)) : 0;
  if (ready <= 0) fail(ready == 0 ? ETIMEDOUT : errno);
}

Descriptor connect_to(const Endpoint& endpoint, Clock::time_point deadline) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(endpoint.host.c_str(), endpoint.port.c_str(), &hints, &found); error != 0) {
    throw std::runtime_error(gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
  int error = 0;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    Descriptor connection(socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    error = connection && connect(connection.get(), address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
      wait_for(connection, POLLOUT, deadline);
      socklen_t size = sizeof error;
      getsockopt(connection.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    }
    if (error == 0) return connection;
  }
  fail(error);
}

}  // namespace

Endpoint Endpoint::parse(std::string_view text) {
  const UsageError refusal(fmt::format(R"(expected an address such as 9900, rig:9900 or http://[::1]:9900; found "{}")",
                                       config::excerpt(text)));
  if (text.starts_with("http://")) text = text.substr(7, text.find('/', 7) - 7);
  if (const auto local = parse_listen_address(text)) return {local->address, std::to_string(local->port)};

  HttpSettings http;
  const std::size_t colon = text.rfind(':');
  if (colon != text.npos && !text.ends_with(']')) {
    const auto port = parse_listen_address(text.substr(colon));
    if (!port) throw refusal;
    http = *port;
    text = text.substr(0, colon);
  }
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  const bool numeric = text.find_first_not_of("0123456789") == text.npos;
  if (numeric || (!bracketed && text.find_first_of(":/ ") != text.npos)) throw refusal;
  return {std::string(bracketed ? text.substr(1, text.size() - 2) : text), std::to_string(http.port)};
}

std::string Endpoint::str() const { return (host.find(':') == host.npos ? host : "[" + host + "]") + ":" + port; }

std::string http_get(const Endpoint& endpoint, std::string_view path, std::chrono::seconds time_limit) {
  const Clock::time_point deadline = Clock::now() + time_limit;
  const Descriptor connection = connect_to(endpoint, deadline);

  // In HTTP/1.0 a reply is never in chunks, and ends when the connection does.
  const std::string request = fmt::format("GET {} HTTP/1.0\r\nHost: {}\r\n\r\n", path, endpoint.str());
  if (send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL) < 0) fail(errno);
  std::string reply;
  for (ssize_t count = 1; count > 0;) {
    std::array<char, 1 << 14> block{};
    wait_for(connection, POLLIN, deadline);
    count = recv(connection.get(), block.data(), block.size(), 0);
    if (count < 0) fail(errno);
    reply.append(block.data(), count);
    if (reply.size() > kLongestReply) fail(EMSGSIZE);
  }

  const std::string first_line = reply.substr(0, reply.find("\r\n"));
  const std::size_t body = reply.find("\r\n\r\n");
  if (!first_line.starts_with("HTTP/1.") || first_line.find(" 200") != 8 || body == reply.npos) {
    throw std::runtime_error(fmt::format(R"(the reply starts "{}")", config::excerpt(first_line)));
  }
  return reply.substr(body + 4);
}

}  // namespace quarry::command
