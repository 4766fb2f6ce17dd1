// Cards that fail, lie, hang or overheat.
#include <cmath>

#include "plugin/status/render.hpp"
#include "plugin/supervisor/inventory.hpp"
#include "tests/plugin/rig.hpp"

namespace quarry::test {
namespace {

struct TwoCards : Rig {
  FakeCard& sick = machine->add(kCuda, 1);
  FakeCard& sound = machine->add(kCuda, 2);

  void mine(const std::string& keys = "") {
    start(keys);
    post(1);
    await_launches(sick);
    await_launches(sound);
  }
};

TEST_CASE_METHOD(TwoCards, "a failed card is rebuilt with back-off while the other mines") {
  mine();
  sick.fault = Fault::kFailedLaunch;
  await(DeviceState::kRecovering);
  sick.fault = Fault::kFailedOpen;
  CHECK(device().hashrate == 0);
  await_log("error: gpu0 (Fake GPU) failed: cuda (Fake CUDA 13): the launch failed; trying cuda in 1 s");

  for (const int delay : {2, 4, 8}) {
    pass(std::chrono::seconds(delay / 2), {&sound});
    await_log(fmt::format("trying cuda in {} s", delay));
  }
  sick.fault = Fault::kNone;
  pass(8s, {&sound});
  await(DeviceState::kMining);
  CHECK(device(0).faults >= 4);
  CHECK(device(1).faults == 0);
  CHECK(sound.opens == 1);
}

TEST_CASE_METHOD(TwoCards, "a hung batch or a hung start costs that card alone") {
  mine();
  const bool at_start = GENERATE(false, true);
  if (at_start) {
    sick.fault = Fault::kFailedLaunch;
    await(DeviceState::kRecovering);
  }
  sick.fault = at_start ? Fault::kHungOpen : Fault::kHungBatch;
  await([&] {
    if (at_start) pass(1s, {&sound});
    return sick.hung_now == 1;
  });
  const u64 faults = device().faults;
  machine->skip(1h);  // As when the whole process is stopped for a while.
  await_ticks();
  CHECK(device().faults == faults);

  pass(at_start ? 60s : 10s, {&sound});
  await([&] { return device().faults > faults; });
  CHECK_THAT(device().last_fault, has(at_start ? "its start hung" : "a batch hung"));
  CHECK(device().state == DeviceState::kRecovering);

  sick.fault = Fault::kNone;
  pass(4s, {&sound});
  await(DeviceState::kMining);
  await([&] { return sick.open_now == 1; });
  CHECK(device(1).faults == 0);
}

TEST_CASE_METHOD(TwoCards, "shutdown is bounded when drivers never return") {
  mine();
  sick.fault = Fault::kHungBatch;
  sound.fault = Fault::kHungClose;
  sound.sensor_hangs = true;
  await([&] { return sick.hung_now == 1; });
  post(2, Difficulty(1));
  await_seal();
  miner.reset();
  CHECK(sick.hung_now == 1);

  const std::string log = inbox.log();
  machine->heal();
  await([&] { return sick.open_now + sound.open_now == 0 && machine.use_count() == 1; });
  CHECK(inbox.log() == log);
}

TEST_CASE_METHOD(Rig, "a driver that hangs as it lists its cards is given up on") {
  machine->add(kCuda, 1);
  machine->cuda_listing_hangs = true;
  const Environment environment = machine->environment();
  Survey survey(environment, {kCuda});
  await([&] { return machine->gpu_listings == 1; });
  CHECK_FALSE(survey.poll());
  machine->skip(60s);
  CHECK(survey.wait().at(kCuda).why_none == "its driver hung for 60 s");
}

TEST_CASE_METHOD(TwoCards, "a card that invents hits or finds none is set aside, and no bad seal gets out") {
  mine();
  const Fault fault = GENERATE(Fault::kInventedHits, Fault::kNoHits);
  sick.fault = fault;
  post(2, Difficulty(1ULL << 50));
  await(DeviceState::kSetAside);
  CHECK_THAT(device().reason, has(fault == Fault::kNoHits ? "shares in work that holds" : "results were wrong"));
  CHECK_THAT(render_health(status()).json, has("degraded") && has("gpu0 (Fake GPU) is set aside"));
  CHECK_FALSE(inbox.take_seal({}));

  post(3, Difficulty(100));
  await_seal();
  CHECK(device(1).faults == 0);
}

TEST_CASE_METHOD(Rig, "only a kernel that passes its self-test mines") {
  FakeCard& card = machine->add(kVulkan, 1);
  card.info.variants = {{"vulkan-u64"}, {"vulkan-u32"}};
  card.miscomputing = {"vulkan-u64"};

  SECTION("the other variant, if that passes") {
    start();
    post(1, Difficulty(100));
    CHECK(await_seal().kernel == "vulkan-u32");
    for (const FakeCard::Launch& launch : card.recent_launches()) CHECK(launch.variant.kernel == "vulkan-u32");
  }
  SECTION("or none") {
    card.miscomputing.insert("vulkan-u32");
    start();
    post(1, Difficulty(1));
    await(DeviceState::kSetAside);
    CHECK(status().state == MinerState::kFailed);
    CHECK(card.launches == 0);
  }
  await_log("warning: gpu0 (Fake GPU): vulkan-u64 failed its self-test under Fake Vulkan 1.3: nonce 0 gave");
}

TEST_CASE_METHOD(Rig, "a variant that the driver refuses is barred, and the others mine") {
  FakeCard& card = machine->add(kVulkan, 1);
  card.info.variants = {{"vulkan-u32"}, {"vulkan-u64"}};
  card.unloadable = {"vulkan-u64"};
  start();
  post(1);
  for (const u64 faults : {1, 2}) {
    await([&] { return device().faults >= faults; });
    machine->skip(2s);
  }
  await(DeviceState::kMining);
  CHECK(device().kernel == "vulkan-u32");
}

TEST_CASE_METHOD(Rig, "a card that keeps failing on CUDA falls back to Vulkan, and later returns") {
  FakeCard& cuda = machine->add(kCuda, 1);
  FakeCard& vulkan = machine->add(kVulkan, 1);
  cuda.fault = Fault::kFailedOpen;
  start();
  post(1);
  for (const u64 faults : {1, 2, 3}) {
    await([&] { return device().faults >= faults; });
    machine->skip(4s);
  }
  await_launches(vulkan);
  CHECK_THAT(render_health(status()).json, has("fell back to vulkan"));

  cuda.fault = Fault::kNone;
  machine->skip(1h);
  await_launches(cuda);
  await([&] { return vulkan.open_now == 0; });
  CHECK(status().warnings.empty());
}

TEST_CASE_METHOD(TwoCards, "a sticky error ends CUDA on every card") {
  FakeCard& vulkan = machine->add(kVulkan, 2);
  const bool pinned = GENERATE(false, true);
  mine(pinned ? R"("engine": "cuda")" : "");
  sick.fault = Fault::kSticky;
  await([&] { return sick.open_now + sound.open_now == 0 && device(1).faults == 1; });
  CHECK(device(0).state == DeviceState::kLost);
  CHECK(device(0).hashrate == 0);
  CHECK_THAT(render_health(status()).json, has("a restart of the node"));

  machine->skip(1h);
  await_ticks(3);
  if (pinned) {
    CHECK(status().state == MinerState::kFailed);
    CHECK_FALSE(render_health(status()).passing);
  } else {
    await_launches(vulkan);
    post(2, Difficulty(100));
    CHECK(await_seal().engine == kVulkan);
  }
  CHECK(sick.opens + sound.opens == 2);
  CHECK(machine->processor().opens == 0);
}

TEST_CASE_METHOD(Rig, "heat pauses the right card at 85, holds it at 80, and resumes it at 75") {
  // The engines list the cards in different orders, and neither by address.
  for (const u8 bus : {u8{3}, u8{1}, u8{2}}) machine->add(kCuda, bus);
  for (const u8 bus : {u8{2}, u8{3}, u8{1}}) machine->add(kVulkan, bus);
  FakeCard& on_bus_1 = machine->cards[2];
  FakeCard& on_bus_3 = machine->cards[1];
  start(R"("devices": ["01:00.0", "03000000000000000000000000000000"],
           "temperature": {"pause_at": 85, "resume_at": 75})");
  post(1);
  const auto heat_to = [&](double celsius) {
    on_bus_3.celsius = celsius;
    await([&] { return device(1).temperature_celsius.value_or(0) == (std::isnan(celsius) ? 0 : celsius); });
    await_ticks();
  };

  heat_to(84);
  await_launches(on_bus_3);
  heat_to(85);
  await(DeviceState::kHot, 1);
  const u64 launches = on_bus_3.launches;
  for (const double celsius : {80.0, std::nan(""), 76.0}) {
    heat_to(celsius);
    await_launches(on_bus_1);
    CHECK(device(1).state == DeviceState::kHot);
  }
  CHECK(on_bus_3.launches <= launches + 1);
  heat_to(75);
  await_launches(on_bus_3);
  CHECK(machine->cards[3].opens == 0);
}

TEST_CASE_METHOD(Rig, "a card that hovers at its limit does not fill the node's log") {
  FakeCard& card = machine->add(kCuda, 1);
  start(R"("temperature": {"pause_at": 85}, "log_interval_seconds": 0)");
  post(1);
  await_log("mining with");
  for (int cycle = 0; cycle < 5; ++cycle) {
    card.celsius = 86;
    await(DeviceState::kHot);
    await_ticks();
    card.celsius = 70;
    await(DeviceState::kMining);
    await_ticks();
  }
  miner->pause(PauseReason::kSyncing);
  await_log("syncing");
  const std::string log = inbox.log();
  CHECK(log.substr(log.find("warning")) ==
        "warning: gpu0 (Fake GPU): paused at 86 °C, until it cools to 75 °C\n"
        "info: gpu0 (Fake GPU): no longer paused for heat\n"
        "info: paused while the node is syncing | blocks: 0 found\n");
}

TEST_CASE_METHOD(TwoCards, "a limit with no readable sensor is reported, and a hung sensor blinds no other") {
  sick.celsius = std::nan("");
  mine(R"("temperature": {"pause_at": 85})");
  await_log("warning: gpu0 (Fake GPU): no temperature can be read");
  CHECK(status().warnings ==
        std::vector<std::string>{"gpu0 (Fake GPU) has a temperature limit and no readable sensor"});

  sick.sensor_hangs = true;
  await_ticks(10);
  sound.celsius = 90;
  await(DeviceState::kHot, 1);
}

}  // namespace
}  // namespace quarry::test
