// What the server answers.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "plugin/http/request.hpp"
#include "plugin/status/status.hpp"

namespace quarry {

/// A whole HTTP response. Connections share one, so that many slow readers cost no more memory than one.
using Response = std::shared_ptr<const std::string>;

/// However often it is asked, it takes one snapshot, and renders each route once, in each `snapshot_age`.
class Site {
 public:
  Site(std::function<Snapshot()> take_snapshot, std::chrono::milliseconds snapshot_age)
      : take_snapshot_(std::move(take_snapshot)), snapshot_age_(snapshot_age) {}

  Response answer(const Request& request, Instant now);

 private:
  Response get(const std::string& path, Instant now);
  Response render(std::string_view path);
  const Snapshot& snapshot();

  std::function<Snapshot()> take_snapshot_;
  std::chrono::milliseconds snapshot_age_;
  Instant fresh_until_;
  std::optional<Snapshot> snapshot_;
  std::map<std::string, Response> rendered_;
};

}  // namespace quarry
