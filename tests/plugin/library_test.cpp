// The real libquarry.so, in real time, over stand-in CUDA, NVML and Vulkan drivers.
#include "plugin/support/shared_library.hpp"
#include "tests/plugin/abi_host.hpp"
#include "tests/plugin/host.hpp"
#include "tests/support/nvidia/stand_in.hpp"
#include "tests/support/test.hpp"
#include "tests/vulkan/stand_in/stand_in.hpp"

namespace quarry::test {
namespace {

constexpr const char* kCuda = R"({"enabled": true, "engine": "cuda"})";
constexpr u64 kTooHard = ~u64{0};

struct Library : AbiHost {
  Library() : AbiHost(*SharedLibrary(QUARRY_LIBRARY).require<quarry_get_api_function>(QUARRY_ENTRY_POINT)()) {
    vulkan::install({.cards = {}});
  }

  static nvidia::Card slow_card(u8 bus) {
    nvidia::Card card = nvidia::card_on_bus(bus);
    card.hashes_per_second = 20'000;
    return card;
  }

  config::Json device(std::size_t number) const { return status()["devices"].children().at(number); }

  void await(const std::function<bool()>& condition) const {
    const bool met = eventually([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      return condition();
    });
    INFO(log());
    REQUIRE(met);
  }

  void await_state(std::size_t number, std::string_view state) const {
    await([&] { return device(number)["state"].text() == state; });
  }

  void mine_a_block(u64 id) {
    REQUIRE(post(id, 500) == QUARRY_OK);
    await([&] { return !seals().empty() && seals().back().template_id == id; });
    const Seal seal{std::to_array(seals().back().seal)};
    CHECK(wins(seal, pow_hash(pre_hash_of(id), seal), Difficulty(500).target()));
  }
};

TEST_CASE_METHOD(Library, "it mines on CUDA, and releases all that it took") {
  nvidia::install({.cards = {slow_card(1)}});
  REQUIRE(create(kCuda) == QUARRY_OK);
  for (u64 id = 1; id <= 3; ++id) mine_a_block(id);
  CHECK(device(0)["engine"].text() == "cuda");
  await([&] { return device(0)["other_processes"].text() == "0"; });
  CHECK(api.destroy(miner, nullptr) == QUARRY_OK);
  await([] { return nvidia::live_handles() == 0; });
}

TEST_CASE_METHOD(Library, "an old driver or card is an error that says what is needed") {
  nvidia::install({.cuda_version = 12040});
  CHECK(create(kCuda) == QUARRY_ERROR_DEVICE);
  CHECK_THAT(error_text(), has("12.4") && has("580"));
  nvidia::install({.cards = {{.architecture = 61}}});
  CHECK(create(kCuda) == QUARRY_ERROR_DEVICE);
  CHECK_THAT(error_text(), has("gpu0 (Stand-in GPU)") && (has("61") || has("6.1")));
}

TEST_CASE_METHOD(Library, "a lost, a lying and a hot card each stop alone") {
  nvidia::install({.cards = {slow_card(4), slow_card(3), slow_card(2), slow_card(1)}});
  REQUIRE(create(R"({"enabled": true, "kernel": "cuda-loop", "temperature": {"pause_at": 85}})") == QUARRY_OK);
  for (std::size_t number = 0; number < 4; ++number) await_state(number, "idle");
  nvidia::set_fault(0, nvidia::Fault::kLostDevice);
  nvidia::set_fault(1, nvidia::Fault::kWrongHits);
  nvidia::set_sensors(2, {.celsius = 85});
  post(1, kTooHard);
  await([&] { return device(3)["faults"].count() > 0; });
  await_state(2, "set_aside");
  await_state(1, "hot");
  mine_a_block(2);
  CHECK(device(0)["faults"].text() == "0");

  nvidia::set_fault(0, nvidia::Fault::kNone);
  await_state(3, "idle");
}

TEST_CASE_METHOD(Library, "after a sticky error the rate is 0, nothing is launched, and health asks for a restart") {
  nvidia::install({.cards = {slow_card(1), slow_card(2)}});
  REQUIRE(create(kCuda) == QUARRY_OK);
  post(1, kTooHard);
  await([&] { return device(0)["hashes"].count() > 0 && device(1)["hashes"].count() > 0; });
  nvidia::set_fault(0, nvidia::Fault::kStickyError);
  await_state(0, "lost");
  await_state(1, "lost");
  CHECK(status()["hashrate"].number() == 0);
  CHECK(status()["health"]["restart_restores_cuda"].is_true());
  CHECK(post(2, 1) == QUARRY_OK);
  CHECK(nvidia::counters(0).contexts_made + nvidia::counters(1).contexts_made == 2);
}

TEST_CASE_METHOD(Library, "auto uses each card once, and carries on through Vulkan after a sticky error") {
  nvidia::install({.cards = {slow_card(2), slow_card(1)}});
  vulkan::install({.cards = {vulkan::software_renderer(), vulkan::card_on_bus(1), vulkan::card_on_bus(2)}});
  REQUIRE(create() == QUARRY_OK);
  mine_a_block(1);
  REQUIRE(status()["devices"].children().size() == 2);
  CHECK(vulkan::counters(1).devices_made + vulkan::counters(2).devices_made == 0);

  nvidia::set_fault(0, nvidia::Fault::kStickyError);
  post(2, kTooHard);
  await([&] { return vulkan::counters(1).launches > 0 && vulkan::counters(2).launches > 0; });
  mine_a_block(3);
  CHECK(device(0)["engine"].text() == "vulkan");
  CHECK(status()["health"]["restart_restores_cuda"].is_true());
  CHECK(vulkan::counters(0).devices_made == 0);
}

TEST_CASE_METHOD(Library, "under an old driver auto takes the Vulkan variant that works, and outlives a silent loss") {
  nvidia::install({.cuda_version = 12040});
  vulkan::install({.cards = {{.fault = vulkan::Fault::kWrongInt64}}});
  REQUIRE(create() == QUARRY_OK);
  mine_a_block(1);
  await([&] { return log().find("using vulkan") != std::string::npos; });
  CHECK_THAT(log(), has("12.4"));

  vulkan::set_fault(0, vulkan::Fault::kSilentLoss);
  post(2, 500);
  await([&] { return device(0)["faults"].count() > 0; });
  for (const quarry_seal& found : seals()) {
    const Seal seal{std::to_array(found.seal)};
    CHECK(wins(seal, pow_hash(pre_hash_of(found.template_id), seal), Difficulty(500).target()));
  }
  const config::Json blocks = status()["blocks"]["recent"];
  for (const config::Json& block : blocks.children()) CHECK(block["kernel"].text() == "vulkan-u32");
}

}  // namespace
}  // namespace quarry::test
