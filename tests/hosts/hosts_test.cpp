#include <fmt/core.h>

#include "node_glue/command/console.hpp"
#include "node_glue/command/http_client.hpp"
#include "node_glue/command/session.hpp"
#include "node_glue/devnet/node.hpp"
#include "node_glue/loader/meter.hpp"
#include "tests/support/test.hpp"

using namespace quarry;
using namespace quarry::devnet;
using namespace std::chrono_literals;
using config::Json;
using host::Fate;
using test::has;
namespace fs = std::filesystem;

namespace {

fs::path stand_in(std::string_view name) { return fs::path(QUARRY_STAND_INS) / fmt::format("{}.so", name); }

host::BlockHash block(u8 name) { return {{name}}; }
Seal seal(u8 name) { return {{name}}; }

/// The events in a few letters each: T is a template, M a block of ours and R a rival's, with their heights.
std::string brief(const Events& events) {
  struct {
    std::string operator()(const NewTemplate& next) const { return fmt::format("T{}", next.block.height); }
    std::string operator()(const Mined& mined) const { return fmt::format("M{}", mined.block.height); }
    std::string operator()(const RivalBlock& rival) const { return fmt::format("R{}", rival.height); }
    std::string operator()(host::Pause reason) const { return reason == host::Pause::kSyncing ? "sync" : "alone"; }
    std::string operator()(const Refused& refused) const {
      return refused.cause == Refused::Cause::kStale ? "stale" : "invalid";
    }
    std::string operator()(const host::Outcome& outcome) const {
      constexpr std::array kFates = {"", "refused", "imported", "best", "final", "orphaned"};
      return fmt::format("{}{}", kFates.at(static_cast<u32>(outcome.fate)), outcome.height);
    }
  } name;
  std::string text;
  for (const Event& event : events) text += (text.empty() ? "" : " ") + std::visit(name, event);
  return text;
}

host::Template template_in(const Events& events) {
  host::Template last;
  for (const Event& event : events) {
    if (const auto* next = std::get_if<NewTemplate>(&event)) last = next->block;
  }
  return last;
}

/// At which every seal wins but the one of all zeros.
ChainRules easiest(u64 finality_depth = kFinalityDepth) { return {Difficulty(1), false, finality_depth}; }

/// Plays rounds in which the miner takes `luck` to find each seal.
Events play(const Scenario& scenario, int rounds, Seconds luck) {
  Node node(easiest(3), scenario);
  Events all;
  Seconds now{};
  const auto keep = [&](const Events& events) { all.insert(all.end(), events.begin(), events.end()); };
  for (int round = 0; round < rounds; ++round) {
    keep(node.open_round(now));
    while (node.due()) keep(node.advance(now = *node.due()));
    keep(node.submit(template_in(all).id, seal(1), now += luck));
  }
  return all;
}

Settings with_flags(const command::Flags& flags, std::string_view mining) {
  const std::string file = fmt::format(R"({{"mining": {}}})", mining);
  return parse_settings(file, "node.json", overrides_for(flags, parse_settings(file, "node.json")).dump());
}

}  // namespace

TEST_CASE("each way in which a plugin fails to load has its own message, with the path") {
  const test::TemporaryFolder folder;
  const std::string whole = test::read_file(stand_in("plugin"));
  std::string for_arm = whole;
  for_arm[18] = '\xb7';
  const std::vector<std::pair<fs::path, std::string>> cases = {
      {folder.path() / "none.so", "does not exist"},
      {folder.path(), "is not a file"},
      {folder.write("text.so", std::string(100, 'x')), "is not a shared library"},
      {folder.write("half.so", whole.substr(0, whole.size() / 3)), "is cut short"},
      {folder.write("arm.so", for_arm), "was built for a processor other than x86-64"},
      {stand_in("dependent"), "lacks a dependency (no_symbol.so: "},
      {stand_in("no_symbol"), "has no symbol quarry_get_api"},
      {stand_in("other_abi"), "has ABI version 2, and this program needs version 1"},
      {stand_in("short_table"), "gave a table of functions that is too short"},
  };
  for (const auto& each : cases) {
    CHECK_THROWS_WITH(host::load_plugin({.plugin = each.first}), has(each.first.string() + " " + each.second));
  }
}

TEST_CASE("a plugin whose hash is wrong is never mapped") {
  const test::TemporaryFolder folder;
  const fs::path copy = folder.write("copy.so", test::read_file(stand_in("plugin")));
  CHECK_THROWS_WITH(host::load_plugin({.plugin = copy, .plugin_sha256 = std::string(64, '0')}), has("plugin_sha256"));
  CHECK_THAT(test::read_file("/proc/self/maps"), !has(copy.string()));
  CHECK(host::load_plugin({.plugin = copy}).api->version == std::string("stand-in"));
  CHECK_THAT(test::read_file("/proc/self/maps"), has(copy.string()));
}

TEST_CASE("the search starts beside the real program, and stops at a library that is unfit") {
  const test::TemporaryFolder folder;
  const fs::path root = fs::canonical(folder.path());
  fs::create_symlink(folder.write("prefix/bin/quarry", ""), root / "link");

  folder.write("prefix/lib/libquarry.so.1", test::read_file(stand_in("plugin")));
  CHECK(host::load_plugin({}, root / "link").path == root / "prefix/lib/libquarry.so.1");
  folder.write("prefix/lib/libquarry.so", test::read_file(stand_in("other_abi")));
  CHECK_THROWS_WITH(host::load_plugin({}, root / "link"), has("ABI version 2"));
}

TEST_CASE("the difficulty steps by the chain's rule") {
  const Difficulty minimum(kMinimumDifficulty);
  const auto after = [&](u64 difficulty, Timestamp gap) {
    return retarget(Difficulty(difficulty), gap, minimum).decimal();
  };
  CHECK(after(4'000'000, 100ms) == "4001953");
  CHECK(after(4'000'000, 7999ms) == "4001953");
  CHECK(after(4'000'000, 8s) == "4000000");
  CHECK(after(4'000'000, 15'999ms) == "4000000");
  CHECK(after(4'000'000, 16s) == "3998047");
  CHECK(after(4'000'000, 800s) == "3806653");
  CHECK(after(4'000'000, 24h) == "3806653");
  CHECK(after(131'100, 60s) == "131072");
  const Difficulty greatest = host::endless_template(0).difficulty;
  CHECK(retarget(greatest, 1s, minimum) == greatest);

  int blocks = 0;
  for (Difficulty now(4'000'000); now < Difficulty(8'000'000); ++blocks) now = retarget(now, 1s, minimum);
  CHECK(blocks == 1421);
}

TEST_CASE("the best chain has the most work, and of equals was seen first") {
  Chain chain({.start = Difficulty(4'000'000), .finality_depth = 3});
  const auto add = [&](u8 parent, u8 name, Timestamp time, bool ours) {
    const auto marked = ours ? std::optional(seal(name)) : std::nullopt;
    Events events;
    for (const auto& outcome : chain.import(chain.header(block(parent)), block(name), time, marked)) {
      CHECK(outcome.seal[0] == outcome.block_hash[0]);
      events.emplace_back(outcome);
    }
    return brief(events);
  };
  CHECK(add(0, 1, 1h, true) == "best1");
  CHECK(chain.best().next_difficulty == Difficulty(4'000'000));  // Block 1 counts as 12 s.

  // Our branch is slow, so its second block is easier than the rival's, and it loses at the same height.
  CHECK(add(1, 2, 1h + 60s, true) == "best2");
  CHECK(add(1, 12, 1h + 1s, false).empty());
  CHECK(chain.best().hash == block(2));
  CHECK(add(2, 3, 1h + 61s, true) == "best3");
  CHECK(add(12, 13, 1h + 2s, false) == "imported2 imported3");
  CHECK(add(13, 14, 1h + 3s, false) == "final1");
  CHECK(add(14, 15, 1h + 4s, true) == "orphaned2 orphaned3 best5");
  CHECK_THROWS_AS(chain.header(block(3)), std::out_of_range);
}

TEST_CASE("the node checks seals itself, and keeps its template after refusing one") {
  Node node({.start = Difficulty(1 << 30)}, {});
  const host::Template hard = template_in(node.open_round(0s));
  CHECK(brief(node.submit(hard.id, seal(1), 1s)) == "invalid");

  Node easy(easiest(), {});
  const u64 id = template_in(easy.open_round(0s)).id;
  CHECK(brief(easy.submit(id, Seal{}, 1s)) == "invalid");
  CHECK(brief(easy.submit(id + 1, seal(1), 1s)) == "stale");
  CHECK(brief(easy.submit(id, seal(1), 1s)) == "M1 best1");
  CHECK(brief(easy.submit(id, seal(2), 1s)) == "stale");
}

TEST_CASE("a rebuild replaces the template on the same parent") {
  Node node(easiest(), {.rebuild_every = 2s});
  const host::Template first = template_in(node.open_round(10s));
  CHECK(node.advance(11.9s).empty());
  const host::Template second = template_in(node.advance(12s));
  CHECK(second.height == 1);
  CHECK(second.pre_hash != first.pre_hash);
  CHECK(node.due() == 14s);
  CHECK(brief(node.submit(first.id, seal(1), 13s)) == "stale");
  CHECK(brief(node.submit(second.id, seal(1), 13s)) == "M1 best1");
}

TEST_CASE("pauses hold off seals and rebuilds, and a sync brings blocks") {
  Node node(easiest(), {.rebuild_every = 1s, .sync_chance = 1, .alone_chance = 1, .pause_length = 5s});
  const Events opening = node.open_round(0s);
  CHECK(brief(opening) == "T1 alone");
  CHECK(brief(node.submit(template_in(opening).id, seal(1), 1s)) == "stale");
  CHECK(node.advance(4.9s).empty());
  CHECK(brief(node.advance(5s)) == "sync");
  CHECK(brief(node.advance(10s)) == "R1 R2 R3 R4 R5 R6 T7");
}

TEST_CASE("a rival wins by being seen first or by being built on first") {
  const std::string story = brief(play({.seed = 1, .rival_chance = 1}, 3, 1s));
  CHECK(story == "T1 R1 M1 imported1 T2 R2 M2 imported2 T3 M3 best3 R3 R4 orphaned1 imported3");
}

TEST_CASE("a seed gives the same run whatever the miner's luck") {
  Scenario scenario{.seed = 7, .rival_chance = 0.3, .sync_chance = 0.1, .alone_chance = 0.2};
  const Events run = play(scenario, 50, 1s);
  CHECK((play(scenario, 50, 17ms) == run));
  scenario.seed = 8;
  const Events other = play(scenario, 50, 1s);
  CHECK(brief(other) != brief(run));
  CHECK_FALSE((other.front() == run.front()));
}

TEST_CASE("the chain's clock is scaled to the block time, and stamps a block when its template is built") {
  Node node({.start = Difficulty(1)}, {.block_time = 0.5s});
  node.submit(template_in(node.open_round(1s)).id, seal(1), 9s);
  CHECK(node.best().timestamp == 24s);
  node.submit(template_in(node.open_round(1s)).id, seal(1), 9s);
  CHECK(node.best().timestamp == 24.1s);
}

TEST_CASE("a rate comes from each device's own pairs, and waits for the slowest") {
  const auto status = [](u64 first_hashes, u64 first_ns, u64 second_hashes, u64 second_ns) {
    const auto device = [](const char* id, u64 hashes, u64 ns) {
      return Json::object({{"id", id}, {"state", "mining"}, {"hashes", hashes}, {"counted_ns", ns}});
    };
    Json devices = Json::array();
    devices.push(device("gpu0", first_hashes, first_ns)).push(device("cpu", second_hashes, second_ns));
    return Json::object({{"devices", devices}});
  };
  constexpr u64 kLate = u64{1} << 60;  // Beyond a double's exact integers.
  const Json before = status(kLate, kLate, 10, 1000);
  CHECK(host::rate_between(before, status(kLate + 3, kLate + 1, 20, 2000)) == 3.01e9);
  CHECK_FALSE(host::rate_between(before, status(kLate + 3, kLate + 1, 10, 1000)));
  CHECK(host::at_full_speed(before));
  CHECK_FALSE(host::at_full_speed(status(5, 5, 0, 0)));
}

TEST_CASE("flags win over whatever in the file would contradict them") {
  constexpr std::string_view kRig = R"({"engine": "cuda", "kernel": "cuda-loop", "cpu": {"enabled": true, "threads": 3},
      "devices": [{"id": "01:00.0", "engine": "vulkan", "kernel": "vulkan-u32"}, 1]})";
  const CardName first = PciAddress{0, 1, 0, 0};
  CHECK(with_flags({}, kRig) == parse_settings(fmt::format(R"({{"mining": {}}})", kRig), "node.json"));
  CHECK(with_flags({.engine = "CPU"}, kRig) == Settings{.engine = EngineKind::kCpu, .cpu = {.threads = 3}});
  CHECK(with_flags({.engine = "vulkan"}, kRig) ==
        Settings{.engine = EngineKind::kVulkan, .devices = {{first, {}, "vulkan-u32"}, {1U}}, .cpu = {.threads = 3}});
  CHECK(with_flags({.engine = "cuda"}, kRig).kernel == "cuda-loop");
  CHECK(with_flags({.kernel = "vulkan-u64"}, kRig).devices == std::vector<CardSettings>{{first}, {1U}});
  CHECK(with_flags({.kernel = "cpu-avx2"}, R"({"cpu": {"enabled": false, "kernel": "cpu-scalar"}})").kernel ==
        "cpu-avx2");
  CHECK(with_flags({.devices = {"2"}}, kRig).devices == std::vector<CardSettings>{{2U}});
  CHECK_THROWS_WITH(with_flags({.threads = "0"}, "{}"), has("--threads: expected"));
  CHECK_THROWS_WITH(with_flags({.engine = "cpu", .kernel = "cuda"}, "{}"), has("--kernel: "));
}

TEST_CASE("an address is read as people write it") {
  using command::Endpoint;
  CHECK(Endpoint::parse("81") == Endpoint{"127.0.0.1", "81"});
  CHECK(Endpoint::parse("rig") == Endpoint{"rig", "9900"});
  CHECK(Endpoint::parse("http://rig:81/status") == Endpoint{"rig", "81"});
  CHECK(Endpoint::parse("http://[::1]") == Endpoint{"::1", "9900"});
  CHECK(Endpoint::parse("[::1]:81").str() == "[::1]:81");
  for (const char* text : {"70000", "rig:", "rig:port", "https://rig", "::1", "http://", "rig/status"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(Endpoint::parse(text), command::UsageError);
  }
}

TEST_CASE("a table aligns characters, drops empty columns, and passes no control code") {
  command::Table table({"name", "unused", ">rate"});
  table.add({"caf\u00e9\x1b[2J", "", "1"});
  table.add({"x", "", "12345"});
  CHECK(table.str() == "name       rate\ncaf\u00e9 [2J      1\nx         12345");
}
