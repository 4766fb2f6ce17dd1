#include "plugin/http/site.hpp"

#include <fmt/core.h>

#include <span>

#include "plugin/status/render.hpp"

namespace quarry {

namespace embedded {
std::span<const std::byte> page_html();
std::span<const std::byte> page_css();
std::span<const std::byte> page_js();
}  // namespace embedded

namespace {

constexpr std::string_view kOk = "200 OK";
constexpr std::string_view kJson = "application/json";

Response respond(std::string_view status, std::string_view type, std::string_view body) {
  return std::make_shared<const std::string>(
      fmt::format("HTTP/1.1 {}\r\n"
                  "Content-Type: {}; charset=utf-8\r\n"
                  "Content-Length: {}\r\n"
                  "Allow: GET, HEAD\r\n"
                  "Cache-Control: no-store\r\n"
                  "Connection: close\r\n"
                  "Content-Security-Policy: default-src 'self'; img-src data:\r\n"
                  "X-Content-Type-Options: nosniff\r\n"
                  "\r\n{}",
                  status, type, body.size(), body));
}

Response respond_with_file(std::string_view type, std::span<const std::byte> bytes) {
  return respond(kOk, type, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

Response refuse(std::string_view status, std::string_view why) {
  return respond(status, "text/plain", fmt::format("{}\n", why));
}

Response without_body(const Response& response) {
  constexpr std::string_view kEndOfHeaders = "\r\n\r\n";
  return std::make_shared<const std::string>(*response, 0, response->find(kEndOfHeaders) + kEndOfHeaders.size());
}

}  // namespace

Response Site::answer(const Request& request, Instant now) {
  switch (request.kind) {
    case Request::Kind::kGet:
      return get(request.path, now);
    case Request::Kind::kHead:
      return without_body(get(request.path, now));
    case Request::Kind::kOtherMethod:
      return refuse("405 Method Not Allowed", "This server is read-only: use GET or HEAD.");
    case Request::Kind::kTooLarge:
      return refuse("431 Request Header Fields Too Large", "The request is too large.");
    case Request::Kind::kMalformed:
      break;
  }
  return refuse("400 Bad Request", "This is not a plain HTTP/1 request.");
}

Response Site::get(const std::string& path, Instant now) {
  if (now >= fresh_until_) {
    fresh_until_ = now + snapshot_age_;
    snapshot_.reset();
    rendered_.clear();
  }
  if (const auto known = rendered_.find(path); known != rendered_.end()) return known->second;
  if (Response response = render(path)) return rendered_[path] = std::move(response);
  return refuse("404 Not Found", "There is only /, /status, /health and /metrics.");
}

/// Null for an unknown path.
Response Site::render(std::string_view path) {
  if (path == "/") return respond_with_file("text/html", embedded::page_html());
  if (path == "/page.css") return respond_with_file("text/css", embedded::page_css());
  if (path == "/page.js") return respond_with_file("text/javascript", embedded::page_js());
  if (path == "/status") return respond(kOk, kJson, render_json(snapshot()) + '\n');
  if (path == "/metrics") return respond(kOk, "text/plain; version=0.0.4", render_metrics(snapshot()));
  if (path == "/health") {
    const HealthReport health = render_health(snapshot());
    return respond(health.passing ? kOk : "503 Service Unavailable", kJson, health.json + '\n');
  }
  return nullptr;
}

const Snapshot& Site::snapshot() {
  if (!snapshot_) snapshot_ = take_snapshot_();
  return *snapshot_;
}

}  // namespace quarry
