// The C ABI and its tools, on a fake machine.
#include <csignal>

#include "tests/plugin/abi_host.hpp"
#include "tests/plugin/rig.hpp"

namespace quarry {
namespace {

test::FakeMachine* current_machine = nullptr;

}  // namespace

Environment make_environment() { return current_machine->environment(); }

namespace test {
namespace {

struct Abi {
  Abi() { current_machine = machine.get(); }

  const config::Json& result() const { return host.outputs.back(); }

  std::shared_ptr<FakeMachine> machine = std::make_shared<FakeMachine>();
  FakeCard& card = machine->add(kCuda, 1);
  const quarry_api& api = *quarry_get_api();
  AbiHost host{api};
};

/// A struct as a later release would have it.
template <class Struct>
struct Longer {
  explicit Longer(const Struct& start) : known(start) { known.size = sizeof *this; }
  Struct known;
  u64 later = 0;
};

TEST_CASE_METHOD(Abi, "create refuses null, short and later-version options") {
  quarry_miner* miner = nullptr;
  const auto create = [&](const quarry_options* options) { return api.create(options, &miner, &host.error); };
  CHECK(create(nullptr) == QUARRY_ERROR_ARGUMENT);
  CHECK(api.create(&host.options, nullptr, nullptr) == QUARRY_ERROR_ARGUMENT);

  quarry_options options = host.options;
  options.size = sizeof options - 1;
  CHECK(create(&options) == QUARRY_ERROR_ARGUMENT);
  options.abi_version = 2;
  CHECK(create(&options) == QUARRY_ERROR_VERSION);
  CHECK(host.error_text() == "the host speaks ABI 2, and the plugin ABI 1");
  options = host.options;
  options.on_seal = nullptr;
  CHECK(create(&options) == QUARRY_ERROR_ARGUMENT);

  Longer longer(host.options);
  longer.later = 1;
  CHECK(create(&longer.known) == QUARRY_ERROR_VERSION);
  CHECK(miner == nullptr);
  longer.later = 0;
  REQUIRE(create(&longer.known) == QUARRY_OK);
  CHECK(api.destroy(miner, nullptr) == QUARRY_OK);
}

TEST_CASE_METHOD(Abi, "a refused start names its cause, cut to fit at a character's edge") {
  CHECK(host.create(R"({"enbled": true})") == QUARRY_ERROR_CONFIG);
  CHECK_THAT(host.error_text(), has("enbled"));
  machine->missing_drivers[kVulkan] = "é\n\xff";
  const char* vulkan = R"({"enabled": true, "engine": "vulkan"})";
  CHECK(host.create(vulkan) == QUARRY_ERROR_DEVICE);
  const std::string text = host.error_text();
  REQUIRE(text.ends_with("vulkan: é \xef\xbf\xbd"));
  CHECK(machine->processor().opens == 0);

  host.error.capacity = static_cast<u32>(text.size());
  host.create(vulkan);
  CHECK(host.error_text() == text.substr(0, text.size() - 3));
}

TEST_CASE_METHOD(Abi, "bad and out-of-order calls get errors, and change nothing") {
  REQUIRE(host.create() == QUARRY_OK);
  quarry_template block = AbiHost::block(1, 0);
  CHECK(api.set_template(host.miner, &block, &host.error) == QUARRY_ERROR_ARGUMENT);
  CHECK_THAT(host.error_text(), has("at least 1"));
  CHECK(api.set_template(host.miner, nullptr, nullptr) == QUARRY_ERROR_ARGUMENT);
  block = AbiHost::block(1, 1);
  CHECK(api.set_template(nullptr, &block, nullptr) == QUARRY_ERROR_ARGUMENT);
  Longer longer(block);
  longer.later = 1;
  CHECK(api.set_template(host.miner, &longer.known, nullptr) == QUARRY_ERROR_VERSION);
  for (const u32 size : {0U, u32{sizeof block} - 1, ~0U}) {
    block.size = size;
    CHECK(api.set_template(host.miner, &block, nullptr) == QUARRY_ERROR_ARGUMENT);
  }
  for (const u32 reason : {0U, 4U}) CHECK(api.pause(host.miner, reason, nullptr) == QUARRY_ERROR_ARGUMENT);
  quarry_outcome outcome{.size = sizeof outcome};
  for (const u32 fate : {0U, 6U}) {
    outcome.fate = fate;
    CHECK(api.report(host.miner, &outcome, nullptr) == QUARRY_ERROR_ARGUMENT);
  }
  outcome.fate = QUARRY_FATE_REFUSED;
  CHECK(api.report(host.miner, &outcome, nullptr) == QUARRY_OK);
  std::size_t needed = 0;
  CHECK(api.status(host.miner, nullptr, 0, &needed, nullptr) == QUARRY_ERROR_BUFFER);
  CHECK(needed > 100);
  CHECK(api.status(host.miner, nullptr, 10, nullptr, nullptr) == QUARRY_ERROR_ARGUMENT);
  CHECK(host.status()["templates"].text() == "0");

  REQUIRE(api.destroy(host.miner, nullptr) == QUARRY_OK);
  AbiHost successor(api);
  REQUIRE(successor.create() == QUARRY_OK);
  CHECK(host.post(1, 1) == QUARRY_ERROR_STATE);
  CHECK(api.pause(host.miner, QUARRY_PAUSE_SYNCING, nullptr) == QUARRY_ERROR_STATE);
  CHECK(api.report(host.miner, &outcome, nullptr) == QUARRY_ERROR_STATE);
  CHECK(api.destroy(host.miner, nullptr) == QUARRY_ERROR_STATE);
}

TEST_CASE_METHOD(Abi, "callbacks may call back in, except to destroy, on threads that take no signal") {
  std::vector<quarry_result> results;
  sigset_t blocked{};
  host.on_seal = [&](const quarry_seal& seal) {
    if (seal.template_id != 1) return;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    quarry_outcome outcome{.size = sizeof outcome, .fate = QUARRY_FATE_FINAL};
    std::ranges::copy(seal.seal, outcome.seal);
    results = {api.report(host.miner, &outcome, nullptr), api.destroy(host.miner, nullptr), host.post(2, 1)};
  };
  REQUIRE(host.create() == QUARRY_OK);
  REQUIRE(host.post(1, 1) == QUARRY_OK);
  REQUIRE(eventually([&] { return host.seals().size() == 2; }));
  CHECK(results == std::vector{QUARRY_OK, QUARRY_ERROR_STATE, QUARRY_OK});
  CHECK(host.status()["blocks"]["final"].count() == 1);
  CHECK(sigismember(&blocked, SIGTERM) == 1);
  CHECK(host.seals().back().pre_hash[0] == 2);
}

TEST_CASE_METHOD(Abi, "a stuck log callback stops no seal, and destroy waits for it") {
  std::atomic<bool> released = false;
  std::atomic<int> inside = 0;
  host.on_log = [&] {
    ++inside;
    eventually([&] { return released.load(); });
    --inside;
  };
  card.info.name = "two\nlines";
  REQUIRE(host.create() == QUARRY_OK);
  host.post(1, 1);
  REQUIRE(eventually([&] { return inside == 1 && !host.seals().empty(); }));
  std::thread releaser([&] { released = eventually([&] { return card.open_now == 0; }); });
  CHECK(api.destroy(host.miner, nullptr) == QUARRY_OK);
  CHECK(inside == 0);
  releaser.join();
  CHECK_THAT(host.log(), has("gpu0 (two lines)"));
}

TEST_CASE_METHOD(Abi, "miner after miner leaves no thread, descriptor or memory") {
  const TemporaryFolder folder;
  card.launches_kept = 0;
  const auto cycle = [&](int number) {
    AbiHost guest(api);
    if (number % 50 == 0) guest.options.data_dir = folder.path().c_str();
    // Most are destroyed as their card opens, and so before the cost of a self-test.
    card.fault = number % 10 == 0 ? Fault::kNone : Fault::kFailedOpen;
    if (guest.create(R"({"enabled": true, "http": {"listen": 0}})") != QUARRY_OK) FAIL(guest.error_text());
    guest.post(1, 1);
    if (number % 10 == 0 && !eventually([&] { return !guest.seals().empty(); })) FAIL(guest.log());
  };
  cycle(0);  // libuv and OpenSSL set themselves up once.
  const Footprint before;
  for (int number = 0; number < QUARRY_GUEST_CYCLES; ++number) cycle(number);
  CHECK(eventually([&] { return Footprint().threads <= before.threads && machine.use_count() == 1; }));
  CHECK(Footprint().descriptors <= before.descriptors);
  CHECK(Footprint().heap_bytes < before.heap_bytes + 64'000);
}

TEST_CASE_METHOD(Abi, "a bad tool request is refused") {
  for (const char* request :
       {"", "[]", "{}", R"({"tool": "mine"})", R"({"tool": "tune", "count": 1})", R"({"tool": "parity", "count": 0})",
        R"({"tool": "parity", "count": 1e999})", R"({"tool": "parity", "count": -1})"}) {
    CAPTURE(request);
    CHECK(host.run_tool(request) == QUARRY_ERROR_ARGUMENT);
  }
  CHECK(host.run_tool(nullptr) == QUARRY_ERROR_ARGUMENT);
  CHECK(host.run_tool(R"({"tool": "tune"})", R"({"engine": "vulkan"})") == QUARRY_ERROR_DEVICE);
  CHECK(host.outputs.empty());
}

TEST_CASE_METHOD(Abi, "devices lists each card once, and why an engine cannot drive it") {
  card.info.variants.clear();
  card.info.why_unusable = "too old";
  machine->add(kVulkan, 1);
  REQUIRE(host.run_tool(R"({"tool": "devices"})") == QUARRY_OK);
  const auto& devices = result()["devices"].children();
  REQUIRE(devices.size() == 2);
  CHECK(devices[0]["pci"].text() == "0000:01:00.0");
  CHECK(devices[0]["auto"].text() == "vulkan");
  CHECK(devices[0]["engines"].children().at(0)["why"].text() == "too old");
  CHECK(devices[0]["engines"].children().at(1)["kernels"].dump() == R"(["vulkan-u64"])");
  CHECK(devices[1]["class"].text() == "processor");
  CHECK_FALSE(devices[1]["auto"]);
}

TEST_CASE_METHOD(Abi, "parity passes a true kernel, and fails one that is wrong in its last bit") {
  card.info.variants = {{"cuda"}, {"cuda-loop"}};
  card.miscomputing = {"cuda-loop"};
  card.speed = {{"cuda", 1000}, {"cuda-loop", 1000}};
  REQUIRE(host.run_tool(R"({"tool": "parity", "count": 2000})") == QUARRY_OK);
  const auto& runs = result()["runs"].children();
  REQUIRE(runs.size() == 2);
  CHECK(runs[0]["passed"].is_true());
  CHECK(runs[0]["misses"].text() == "0");
  CHECK(runs[1]["misses"].count() == 2000);
  CHECK(runs[1]["missed_hits"].count() == runs[0]["expected_hits"].count());
  CHECK(runs[1]["bad_seals"].text() == "0");
  CHECK(result()["passed"].text() == "false");

  host.most_outputs = 1;
  CHECK(host.run_tool(R"({"tool": "parity", "count": 1000000000000})") == QUARRY_OK);
  CHECK(result()["event"].text() == "progress");
}

TEST_CASE_METHOD(Abi, "tune shows every variant, and the miner then uses its winner") {
  const TemporaryFolder folder;
  host.options.data_dir = folder.path().c_str();
  card.info.variants = {{"cuda", "a"}, {"cuda", "b"}};
  card.speed = {{"cuda b", 2}};
  REQUIRE(host.run_tool(R"({"tool": "tune"})") == QUARRY_OK);
  const config::Json& device = result()["devices"].children().at(0);
  CHECK(device["stored"].is_true());
  CHECK(device["variants"].children().at(0)["rate"].number().value() == Approx(FakeCard::kRate));
  CHECK(device["variants"].children().at(1)["best"].is_true());

  const std::size_t before = card.launches;
  REQUIRE(host.create() == QUARRY_OK);
  host.post(1, 1);
  REQUIRE(eventually([&] { return card.launches > before; }));
  CHECK(card.recent_launches().at(before).variant.shape == "b");
  api.destroy(host.miner, nullptr);
}

}  // namespace
}  // namespace test
}  // namespace quarry
