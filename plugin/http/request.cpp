#include "plugin/http/request.hpp"

#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>

namespace quarry {

namespace http = boost::beast::http;

struct RequestParser::Impl {
  http::request_parser<http::empty_body> parser;
  std::string unparsed;  ///< Beast wants again what it has not consumed.
  std::size_t room = 0;
};

RequestParser::RequestParser(std::size_t limit) : impl_(std::make_unique<Impl>()) {
  impl_->room = limit;
  impl_->parser.header_limit(static_cast<std::uint32_t>(limit + 1));  // `room` runs out first.
  impl_->parser.skip(true);                                           // No route reads a body.
}

RequestParser::~RequestParser() = default;

std::optional<Request> RequestParser::feed(std::string_view bytes) {
  using enum Request::Kind;
  auto& [parser, unparsed, room] = *impl_;
  bytes = bytes.substr(0, room);
  room -= bytes.size();
  unparsed += bytes;

  boost::beast::error_code error;
  unparsed.erase(0, parser.put(boost::asio::buffer(unparsed), error));
  if (error && error != http::error::need_more) return Request{kMalformed};
  if (!parser.is_header_done()) return room == 0 ? std::optional(Request{kTooLarge}) : std::nullopt;

  const http::verb method = parser.get().method();
  const auto target = parser.get().target();
  const auto path = target.substr(0, target.find('?'));
  return Request{method == http::verb::get    ? kGet
                 : method == http::verb::head ? kHead
                                              : kOtherMethod,
                 {path.data(), path.size()}};
}

}  // namespace quarry
