// Reading one HTTP/1 request.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace quarry {

struct Request {
  enum class Kind { kGet, kHead, kOtherMethod, kMalformed, kTooLarge };

  Kind kind{};
  std::string path;  ///< Without its query.
};

class RequestParser {
 public:
  /// `limit` is the most bytes that the request line and the headers may take.
  explicit RequestParser(std::size_t limit);
  ~RequestParser();

  /// Takes the next bytes, and gives the request once its headers have ended or it has gone wrong. Feed it no further.
  std::optional<Request> feed(std::string_view bytes);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace quarry
