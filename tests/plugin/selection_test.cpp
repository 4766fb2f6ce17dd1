// Which devices mine, with what; and edits of the config while they do.
#include <fstream>

#include "plugin/supervisor/plan.hpp"
#include "tests/plugin/rig.hpp"

namespace quarry::test {
namespace {

struct Chooser {
  /// Such as "0:cuda 1:vulkan-u64 cpu-avx2x3": each device's index and first kernel.
  std::string choose(const std::string& keys = "") {
    const Settings settings = load_settings({}, "{" + keys + "}");
    const Environment environment = machine->environment();
    const Plan plan = make_plan(settings, Survey(environment, engines_needed(settings)).wait(), environment);
    warnings.clear();
    for (const auto& [level, line] : plan.notes) warnings += level == LogLevel::kWarning ? line + "\n" : "";
    std::string chosen;
    for (const Placement& each : plan.placements) {
      const std::string& kernel = each.routes.front().variants.front().kernel;
      chosen += each.index ? fmt::format(" {}:{}", *each.index, kernel) : fmt::format(" {}x{}", kernel, each.threads);
    }
    return chosen.substr(1);
  }

  void add_nvidia(u8 bus) {
    machine->add(kCuda, bus).info.variants = {{"cuda"}, {"cuda-loop"}};
    machine->add(kVulkan, bus).info.name = "NVIDIA card";
  }

  std::shared_ptr<FakeMachine> machine = std::make_shared<FakeMachine>();
  std::string warnings;
};

TEST_CASE_METHOD(Chooser, "auto decides card by card") {
  machine->add(kVulkan, 9, DeviceClass::kSoftware);
  SECTION("with no GPU the CPU mines, leaves a core, and says why") {
    machine->missing_drivers[kCuda] = "no libcuda";
    machine->cpus = 8;
    CHECK(choose() == "cpu-avx2x7");
    CHECK_THAT(warnings, has("no libcuda") && has("software renderer"));
    machine->cpus = 1;
    CHECK(choose() == "cpu-avx2x1");
    CHECK(choose(R"("engine": "vulkan")") == "0:vulkan-u64");
    CHECK_THROWS_WITH(choose(R"("cpu": {"enabled": false})"), has("the CPU is off"));
  }
  SECTION("CUDA where it can, else Vulkan, with NVIDIA's cards numbered first") {
    machine->add(kVulkan, 1);
    add_nvidia(2);
    CHECK(choose() == "0:cuda 1:vulkan-u64");
    CHECK(warnings.empty());
    CHECK(choose(R"("engine": "vulkan")") == "0:vulkan-u64 1:vulkan-u64");
    CHECK(choose(R"("engine": "cuda")") == "0:cuda");
    CHECK(choose(R"("cpu": {"enabled": true, "threads": 2, "kernel": "cpu-scalar"})") ==
          "0:cuda 1:vulkan-u64 cpu-scalarx2");
  }
  SECTION("an integrated GPU mines only where no discrete one works") {
    machine->add(kVulkan, 0, DeviceClass::kIntegrated);
    FakeCard& discrete = machine->add(kVulkan, 3);
    CHECK(choose() == "0:vulkan-u64");
    discrete.info.variants.clear();
    CHECK(choose() == "1:vulkan-u64");
  }
  SECTION("an old driver or card falls to Vulkan, with a warning") {
    add_nvidia(1);
    DeviceInfo& cuda = machine->cards.at(2).info;
    cuda.variants.clear();
    cuda.why_unusable = "sm_61, and sm_75 is needed";
    CHECK(choose() == "0:vulkan-u64");
    CHECK_THAT(warnings, has("sm_61, and sm_75 is needed"));
    machine->missing_drivers[kCuda] = "driver 535, and 580 is needed";
    CHECK(choose() == "0:vulkan-u64");
    CHECK_THAT(warnings, has("driver 535, and 580 is needed"));
  }
}

TEST_CASE_METHOD(Chooser, "a card is used once, however it is listed") {
  SECTION("under two Vulkan drivers") {
    machine->add(kVulkan, 1);
    machine->add(kVulkan, 1).info.uuid = Uuid{{99}};
    CHECK(choose() == "0:vulkan-u64");
  }
  SECTION("by UUID, where a driver gives no address") {
    machine->add(kCuda, 1);
    machine->add(kVulkan, 1).info.pci.reset();
    CHECK(choose() == "0:cuda");
  }
  SECTION("but like cards that share a UUID, and MIG instances that share an address, are each used") {
    machine->add(kCuda, 1);
    machine->add(kCuda, 1).info.uuid = Uuid{{99}};
    machine->add(kVulkan, 2);
    machine->add(kVulkan, 3).info.uuid = Uuid{{2}};
    CHECK(choose() == "0:cuda 1:cuda 2:vulkan-u64 3:vulkan-u64");
  }
}

TEST_CASE_METHOD(Chooser, "cards are picked by index, address or UUID, each with its engine and kernel") {
  for (const u8 bus : {u8{3}, u8{1}, u8{2}}) add_nvidia(bus);
  CHECK(choose(R"("devices": [1])") == "1:cuda");
  CHECK(choose(R"("devices": ["03:00.0", "GPU-01000000-0000-0000-0000-000000000000"])") == "2:cuda 0:cuda");
  CHECK(
      choose(R"("kernel": "cuda-loop", "devices": [0, {"id": 1, "engine": "vulkan"}, {"id": 2, "kernel": "cuda"}])") ==
      "0:cuda-loop 1:vulkan-u64 2:cuda");
  CHECK_THROWS_WITH(choose(R"("devices": ["04:00.0"])"), has("0000:04:00.0, which is absent") &&
                                                             has("0: Fake GPU, 0000:01:00.0, 01000000-") &&
                                                             has("2: Fake GPU, 0000:03:00.0"));
  CHECK_THROWS_WITH(choose(R"("devices": [0, "01:00.0"])"), has("gpu0 (Fake GPU) twice"));
}

TEST_CASE_METHOD(Chooser, "what is asked for and absent is an error") {
  machine->add(kVulkan, 1);
  machine->missing_drivers[kCuda] = "no libcuda";
  CHECK_THROWS_AS(choose(R"("engine": "cuda")"), PlanError);
  CHECK_THROWS_WITH(choose(R"("engine": "cuda", "cpu": {"enabled": true})"), has("asks for cuda") && has("no libcuda"));
  CHECK_THROWS_WITH(choose(R"("devices": [{"id": 0, "engine": "cuda"}])"), has("no libcuda"));
  CHECK_THROWS_WITH(choose(R"("kernel": "vulkan-u32")"), has("cannot run vulkan-u32, only vulkan-u64"));
  CHECK_THROWS_WITH(choose(R"("kernel": "cpu-avx512")"), has("only cpu-avx2, cpu-scalar"));
}

TEST_CASE_METHOD(Chooser, "MINER_CUDA_KERNEL wins over the config") {
  add_nvidia(1);
  machine->cuda_kernel = "loop";
  CHECK(choose(R"("kernel": "cuda")") == "0:cuda-loop");
  CHECK(choose(R"("engine": "vulkan")") == "0:vulkan-u64");
  machine->cuda_kernel = "Unrolled";
  CHECK(choose(R"("kernel": "cuda-loop")") == "0:cuda");
  machine->cuda_kernel = "fast";
  CHECK_THROWS_AS(choose(), ConfigError);
}

TEST_CASE_METHOD(Rig, "two like cards under two APIs, and a software renderer, make two workers on their own nonces") {
  for (const u8 bus : {u8{1}, u8{2}}) {
    for (const EngineKind engine : {kCuda, kVulkan}) machine->add(engine, bus);
  }
  machine->add(kVulkan, 9, DeviceClass::kSoftware);
  start();
  post(1);
  await_log("info: gpu1 (Fake GPU): using cuda");
  std::set<Seal> seals;
  std::size_t nonces = 0;
  for (const FakeCard* card : {&machine->cards[1], &machine->cards[3]}) {
    await_launches(*card, 10);
    for (const FakeCard::Launch& launch : card->recent_launches()) {
      for (u32 i = 0; i < launch.batch.count; ++i, ++nonces)
        seals.insert(launch.batch.line.seal(launch.batch.first + i));
    }
  }
  CHECK(seals.size() == nonces);
  int open = 0;
  for (const FakeCard& card : machine->cards) open += card.open_now;
  CHECK(open == 2);
}

TEST_CASE_METHOD(Rig, "CPU threads have the lowest priority, show as one device, and need no GPU driver") {
  start(R"("engine": "cpu", "cpu": {"threads": 3})");
  post(1, Difficulty(1));
  CHECK(await_seal().engine == kCpu);
  await([&] { return machine->processor().open_now == 3; });
  CHECK(machine->processor().niceness == 19);
  CHECK(machine->processor().policy == SCHED_IDLE);
  CHECK(status().devices.size() == 1);
  CHECK(device().threads == 3);
  CHECK(machine->gpu_listings == 0);
}

TEST_CASE_METHOD(Rig, "saves by rename and in place each apply, and the file is never written") {
  FakeCard& cuda = machine->add(kCuda, 1);
  FakeCard& vulkan = machine->add(kVulkan, 1);
  save_config(config, R"("enabled": false)");
  launch();
  post(1);
  CHECK(status().state == MinerState::kDisabled);
  CHECK(machine->gpu_listings == 0);

  save("");
  await_launches(cuda);
  save(R"("engine": "vulkan")");
  await_launches(vulkan);
  await([&] { return cuda.open_now == 0; });
  save(R"("engine": "vulkan", "batch_nonces": 16)");
  await([&] { return vulkan.recent_launches().back().batch.count == 16; });
  CHECK(vulkan.opens == 1);

  const u64 hashes = status().hashes;
  const std::string text = "// Off for now.\r\n{\"mining\": {\"enabled\": false,},}";
  std::ofstream(config) << text;
  await([&] { return status().state == MinerState::kDisabled && vulkan.open_now == 0; });
  CHECK(status().devices.empty());
  CHECK(status().hashes >= hashes);
  miner.reset();
  CHECK(read_file(config) == text);
}

TEST_CASE_METHOD(Rig, "a bad edit keeps the old settings, and names its fault") {
  FakeCard& card = machine->add(kCuda, 1);
  start(R"("batch_nonces": 16)");
  post(1);
  const auto refused_for = [&](const std::string& cause) {
    await([&] { return status().config_fault.find(cause) != std::string::npos; });
    await_launches(card);
    CHECK(card.recent_launches().back().batch.count == 16);
  };
  folder.write(config, "");
  refused_for("node.json");
  save(R"("duty_percnt": 50)");
  refused_for("duty_percent");
  save(R"("temperature": {"pause_at": 75, "resume_at": 85})");
  refused_for("resume_at");
  save(R"("duty_percent": 500)");
  refused_for("500");
  folder.write(config, "\n\n\n{\"mining\": {\"enab");
  refused_for("node.json:4");
  save(R"("engine": "vulkan")");
  refused_for("asks for vulkan");
  std::filesystem::remove(config);
  refused_for("No such file");
  await_log("error: the edited config is refused");

  save(R"("plugin": "/elsewhere/libquarry.so")");
  await([&] { return status().config_fault.empty(); });
  CHECK(status().restart_keys == std::vector<std::string>{"plugin"});
  await_log(R"("plugin" needs a restart)");
  CHECK(card.opens == 1);
}

TEST_CASE_METHOD(Rig, "a taken port is reported, mining goes on, and the port is taken up once it is free") {
  Rig first;
  first.machine->add(kCuda, 1);
  first.start(R"("http": {"listen": 0})");
  const std::string address = first.status().http_address;
  REQUIRE(address.starts_with("127.0.0.1:"));

  machine->add(kCuda, 1);
  start(fmt::format(R"("http": {{"listen": "{}"}})", address));
  REQUIRE(status().warnings.size() == 1);
  CHECK_THAT(status().warnings.front(), has(address));
  post(1, Difficulty(1));
  await_seal();

  first.save("");
  await([&] { return first.status().http_address.empty(); });
  machine->skip(10s);
  await([&] { return status().http_address == address; });
  CHECK(status().warnings.empty());
}

}  // namespace
}  // namespace quarry::test
