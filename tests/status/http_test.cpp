#include <uv.h>

#include <csignal>
#include <list>

#include "plugin/http/server.hpp"
#include "plugin/http/site.hpp"
#include "plugin/status/render.hpp"
#include "plugin/support/descriptor.hpp"
#include "plugin/support/uv_handle.hpp"
#include "tests/status/samples.hpp"
#include "tests/support/test.hpp"

namespace quarry::test {
namespace {

class Loop {
 public:
  Loop() { REQUIRE(uv_loop_init(&loop_) == 0); }
  ~Loop() {
    turn();
    CHECK(uv_loop_close(&loop_) == 0);
  }

  uv_loop_t& get() { return loop_; }
  void turn() { uv_run(&loop_, UV_RUN_NOWAIT); }

 private:
  uv_loop_t loop_{};
};

/// A server on a free loopback port. Its loop runs on the test's thread, while a client waits.
struct Fixture {
  explicit Fixture(HttpLimits limits = {.lifetime = 5min}, u32 port = 0) {
    limits.snapshot_age = 0ms;
    const HttpSettings settings{.port = static_cast<std::uint16_t>(port)};
    server.emplace(
        loop.get(), settings, [this] { return snapshot; }, limits);
  }

  u32 port() const { return std::stoi(server->address().substr(server->address().rfind(':') + 1)); }

  Snapshot snapshot = mining_snapshot();
  Loop loop;
  std::optional<HttpServer> server;
};

class Client {
 public:
  explicit Client(Fixture& fixture, std::string_view bytes = "")
      : loop_(fixture.loop), socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{};
    uv_ip4_addr("127.0.0.1", static_cast<int>(fixture.port()), &address);
    REQUIRE(connect(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0);
    say(bytes);
  }

  void say(std::string_view bytes) const { send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  /// Takes what has come, and tells whether the server has finished.
  bool ended() {
    std::array<char, 1 << 16> bytes;
    ssize_t count = 0;
    while ((count = recv(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT)) > 0) {
      received_.append(bytes.data(), count);
    }
    return count == 0 || errno != EAGAIN;
  }

  std::string response() {
    REQUIRE(eventually([&] {
      loop_.turn();
      return ended();
    }));
    return received_;
  }

 private:
  Loop& loop_;
  Descriptor socket_;
  std::string received_;
};

std::string get(const std::string& path) { return "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n"; }
std::string status_of(const std::string& response) { return response.substr(std::strlen("HTTP/1.1 "), 3); }
std::string body_of(const std::string& response) { return response.substr(response.find("\r\n\r\n") + 4); }

TEST_CASE("each route gives its rendering, on loopback by default") {
  Fixture fixture;
  CHECK(fixture.server->address().starts_with("127.0.0.1:"));
  const auto ask = [&](const std::string& path) { return Client(fixture, get(path)).response(); };
  CHECK(body_of(ask("/status?pretty")) == render_json(fixture.snapshot) + '\n');
  CHECK(body_of(ask("/metrics")) == render_metrics(fixture.snapshot));
  CHECK_THAT(ask("/metrics"), has("Content-Type: text/plain; version=0.0.4"));
  CHECK(body_of(ask("/")) == read_file(QUARRY_SOURCE_DIR "/plugin/http/page/index.html"));
  CHECK_THAT(ask("/"), has("Content-Security-Policy: default-src 'self'"));

  CHECK(status_of(ask("/health")) == "200");
  fixture.snapshot.state = MinerState::kFailed;
  CHECK(status_of(ask("/health")) == "503");

  const std::string whole = ask("/status");
  CHECK_THAT(whole, has("Content-Length: " + std::to_string(body_of(whole).size()) + "\r\n"));
  CHECK(Client(fixture, "HEAD /status HTTP/1.0\r\n\r\n").response() + body_of(whole) == whole);
}

TEST_CASE("a bad request gets the status that says why") {
  const auto [request, status] = GENERATE(table<std::string, std::string>({
      {get("/nothing"), "404"},
      {get("/../blocks.jsonl"), "404"},
      {"POST /status HTTP/1.1\r\nContent-Length: 20000\r\n\r\n" + std::string(20'000, 'x'), "405"},
      {"PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", "405"},
      {"PUT / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n", "405"},
      {"GET / HTTP/9.9\r\n\r\n", "400"},
      {std::string("\x16\x03\x01\x00\r\n\r\n", 8), "400"},
      {get('/' + std::string(9000, 'x')), "431"},
      {"GET / HTTP/1.1\r\nCookie: " + std::string(30'000, 'x'), "431"},
  }));
  Fixture fixture;
  CHECK(status_of(Client(fixture, request).response()) == status);
}

TEST_CASE("a request may come a byte at a time, up to the limit exactly") {
  const std::string request = get("/status");
  for (const std::size_t limit : {request.size(), request.size() - 1}) {
    RequestParser parser(limit);
    for (std::size_t i = 0; i + 1 < limit; ++i) REQUIRE_FALSE(parser.feed(request.substr(i, 1)));
    const std::optional<Request> parsed = parser.feed(request.substr(limit - 1));
    REQUIRE(parsed);
    CHECK(parsed->kind == (limit == request.size() ? Request::Kind::kGet : Request::Kind::kTooLarge));
  }
}

TEST_CASE("one snapshot serves every request for a while") {
  int taken = 0;
  Site site([&] { return ++taken, mining_snapshot(); }, 250ms);
  const Instant start(1h);
  const Response first = site.answer({.path = "/status"}, start);
  site.answer({.path = "/metrics"}, start + 100ms);
  CHECK(site.answer({.path = "/status"}, start + 249ms) == first);
  CHECK(taken == 1);
  site.answer({.path = "/status"}, start + 250ms);
  CHECK(taken == 2);
}

TEST_CASE("a taken port is a clear error, and a freed one can be had at once") {
  Fixture first;
  const u32 port = first.port();
  CHECK_THROWS_WITH(Fixture({}, port),
                    has("127.0.0.1:" + std::to_string(port) + ": Address already in use") && has("http.listen"));

  Client answered(first, get("/")), waiting(first);
  answered.response();
  first.server.reset();
  CHECK(Fixture({}, port).port() == port);
  CHECK(waiting.response().empty());
}

TEST_CASE("an address that cannot be listened on is named, with the fix") {
  Loop loop;
  CHECK_THROWS_WITH(HttpServer(loop.get(), {.address = "localhost", .port = 0}, mining_snapshot),
                    has("localhost:0") && has("needs a numeric address"));
}

TEST_CASE("a silent client is cut off") {
  Fixture fixture({.lifetime = 20ms});
  CHECK(Client(fixture, "GET / HT").response().empty());
}

TEST_CASE("slow clients cannot shut others out") {
  Fixture fixture({.connections = 4, .lifetime = 5min});
  std::list<Client> slow;
  for (int i = 0; i < 10; ++i) slow.emplace_back(fixture, "GET /");
  CHECK(status_of(Client(fixture, get("/health")).response()) == "200");
  CHECK(slow.front().response().empty());

  slow.back().say(" HTTP/1.1\r\n\r\n");
  CHECK(status_of(slow.back().response()) == "200");
}

TEST_CASE("a long response waits for its reader, and one who leaves raises no SIGPIPE") {
  const auto before = std::signal(SIGPIPE, SIG_DFL);
  Fixture fixture;
  fixture.snapshot.config_fault = std::string(400'000, 'x');  // It is there twice: more than a socket's buffers hold.
  const auto ask = [&] { return Client(fixture, get("/status")); };
  ask();
  const std::string response = ask().response();
  CHECK(response.size() > 800'000);
  CHECK(response.ends_with("}\n"));
  std::signal(SIGPIPE, before);
}

TEST_CASE("a flood is served no faster than the allowance, and the loop sleeps meanwhile") {
  constexpr int kRequests = 60;
  Fixture fixture({.lifetime = 5min, .events_per_second = 100});
  std::list<Client> flood;
  for (int i = 0; i < kRequests; ++i) flood.emplace_back(fixture, get("/health"));

  // A turn that sleeps would never end once the flood is served, but for this timer.
  const UvHandle<uv_timer_t> tick(uv_timer_init, fixture.loop.get());
  uv_timer_start(
      tick.get(), [](uv_timer_t*) {}, 100, 100);
  const auto start = Clock::now();
  int turns = 0;
  for (; !flood.back().ended(); ++turns) uv_run(&fixture.loop.get(), UV_RUN_ONCE);
  const auto taken = Clock::now() - start;

  // 20 events are saved up at the start, and a turn may overdraw by 9.
  CHECK(taken >= (kRequests - 29) * 10ms);
  CHECK(turns < kRequests + taken / 100ms);
  for (Client& client : flood) CHECK(status_of(client.response()) == "200");
}

}  // namespace
}  // namespace quarry::test
