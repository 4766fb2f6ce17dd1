// The path of a block, from a template to its seal, on sound cards.
#include "plugin/status/render.hpp"
#include "tests/plugin/rig.hpp"

namespace quarry::test {
namespace {

struct OneCard : Rig {
  FakeCard& card = machine->add(kCuda, 1);

  /// Whether the card's latest batch is of this template.
  bool mines(u64 id) const {
    const auto launches = card.recent_launches();
    if (launches.empty()) return false;
    const NonceLine& line = launches.back().batch.line;
    return line.exact_top_bits(0) == top_bits(pow_hash(pre_hash_of(id), line.seal(0)));
  }

  /// Leaves the card stuck on a batch of template `id` that is full of seals.
  void hold_a_winning_batch(u64 id) {
    card.stops_early = false;
    start();
    await(DeviceState::kIdle);
    card.fault = Fault::kHungBatch;
    post(id, Difficulty(1));
    await([&] { return card.hung_now == 1; });
  }

  void offer_three_variants() {
    card.info.variants = {{"cuda", "a"}, {"cuda", "b"}, {"cuda-loop", "a"}};
    card.speed = {{"cuda b", 1.5}, {"cuda-loop a", 2}};
  }

  std::string variant_once_tuned() {
    post(1);
    await(DeviceState::kMining);
    await_launches(card);
    return device().kernel + " " + device().shape;
  }
};

TEST_CASE_METHOD(OneCard, "a template gets one seal, and another only if that is refused") {
  start();
  post(5, Difficulty(50));
  const Find first = await_seal();
  CHECK(first.job->id == 5);
  CHECK(first.kernel == "cuda");
  miner->report({Seal{}, Fate::kRefused});
  miner->report({first.seal, Fate::kImported});
  await(DeviceState::kIdle);
  await_ticks(5);
  CHECK_FALSE(inbox.take_seal({}));

  post(6, Difficulty(50));
  const Find second = await_seal();
  miner->report({second.seal, Fate::kRefused});
  const Find third = await_seal();
  CHECK(third.job->id == 6);
  CHECK(third.seal != second.seal);
  miner->report({third.seal, Fate::kFinal});
  CHECK(status().blocks.this_run == BlockCounts{.found = 3, .pending = 1, .refused = 1, .final = 1});
  CHECK(status().seal_delay.count() == 3);

  miner.reset();
  launch();
  await([&] { return status().blocks.loaded; });
  CHECK(status().blocks.lifetime.found == 3);
}

TEST_CASE_METHOD(OneCard, "more hits than result slots give one seal") {
  card.fault = GENERATE(Fault::kNone, Fault::kFlood);
  card.speed["cuda"] = 1000;
  card.stops_early = false;
  start(R"("batch_nonces": 5000)");
  u64 id = 0;
  do {
    post(++id, Difficulty(1));
    REQUIRE(await_seal().job->id == id);
    await([&] { return device().state != DeviceState::kMining; });
    machine->skip(5min);  // A card that ignores its filter is set aside, though only after its seal.
  } while (id < 5);
  CHECK_FALSE(inbox.take_seal({}));
  CHECK(status().blocks.this_run.found == 5);
  if (card.fault == Fault::kNone) {
    CHECK(card.recent_launches().back().batch.count == 5000);
    CHECK(device().faults == 0);
  }
}

TEST_CASE_METHOD(OneCard, "a hit whose template is replaced in flight is stale, never wrong") {
  hold_a_winning_batch(1);
  GENERATE(true, false) ? post(2) : miner->pause(PauseReason::kSyncing);
  machine->heal();
  await([&] { return status().stale_seals == 1 && device().hashes_lost == FakeCard::kGrid; });
  CHECK(device().shares_wrong == 0);
  CHECK_FALSE(inbox.take_seal({}));
}

TEST_CASE_METHOD(OneCard, "a batch that stops at its seal is no fault, and counts only what it searched") {
  start();
  post(1, Difficulty(1));
  await_seal();
  await([&] { return device().hashes > 0; });
  CHECK(device().hashes == 1);
  CHECK(device().hashes_lost == 0);
  CHECK(device().faults == 0);
}

TEST_CASE_METHOD(OneCard, "a new template costs a whole batch, or only what follows it if the card stops early") {
  card.stops_early = GENERATE(true, false);
  card.speed["cuda"] = 1e-6;  // So a batch claims to have taken 40 minutes, and the template comes at its very end.
  card.on_result = [&](u64, const Batch&, const BatchResult&) { miner->pause(PauseReason::kSyncing); };
  start(R"("pipelined": false)");
  post(1);
  await([&] { return device().hashes == FakeCard::kGrid; });
  CHECK(device().hashes_lost == (card.stops_early ? 0 : FakeCard::kGrid));
}

TEST_CASE_METHOD(OneCard, "a hit in flight still wins if the same block is posted again") {
  hold_a_winning_batch(1);
  const Batch held = card.recent_launches().front().batch;
  miner->set_template({77, 1, pre_hash_of(1), Difficulty(1)});
  machine->heal();
  const std::optional<Find> find = inbox.take_seal(Clock::now() + 1min);
  REQUIRE(find);
  CHECK(find->job->id == 77);
  bool from_held_batch = false;
  for (u32 nonce = 0; nonce < held.count; ++nonce) from_held_batch |= held.line.seal(nonce) == find->seal;
  CHECK(from_held_batch);
}

TEST_CASE_METHOD(OneCard, "10,000 templates wait for no device and take no memory, and the last is mined") {
  hold_a_winning_batch(1);
  const Footprint before;
  for (Job job{.id = 2, .difficulty = unsolvable()}; job.id <= 10'000; ++job.id) {
    job.pre_hash = pre_hash_of(job.id);
    miner->set_template(job);
  }
  CHECK(Footprint().heap_bytes < before.heap_bytes + 200'000);
  machine->heal();
  await([&] { return mines(10'000); });
  CHECK(status().templates == 10'000);
}

TEST_CASE_METHOD(OneCard, "a pause stops launches, says why for as long as it lasts, and is no hang") {
  start();
  post(1);
  await_launches(card);
  miner->pause(PauseReason::kSyncing);
  const u64 launches = card.launches;
  CHECK(status().state == MinerState::kSyncing);
  CHECK(device().hashrate == 0);
  CHECK_THAT(render_metrics(status()), has("\nminer_active_jobs 0\n"));
  await(DeviceState::kIdle);

  for (int minute = 1; minute <= 10; ++minute) {
    machine->skip(58s);
    pass(2s);
  }
  await_log("paused while the node is syncing (for 10 min");
  const std::string log = inbox.log();
  CHECK(std::ranges::count(log, '|') >= 10);  // One in each line of status.
  CHECK(status().now - status().state_since >= 10min);
  CHECK(card.launches <= launches + 1);
  CHECK(device().faults == 0);

  miner->pause(PauseReason::kNoPeers);
  CHECK(status().state == MinerState::kNoPeers);
  miner->pause(PauseReason::kNoTemplate);
  await_ticks();
  post(2);
  await([&] { return mines(2); });
  await_log("mining resumes");
}

TEST_CASE_METHOD(OneCard, "on an unsolvable job the count rises every second, and the shares bear it out") {
  card.batch_delay = 0us;
  start();
  CHECK_THAT(render_metrics(status()), has("\nminer_hashes_total 0\n") && has("\nminer_gpu_devices 1\n"));
  await(DeviceState::kIdle);
  post(1);
  await([&] { return device().hashes > 0; });
  for (int second = 0; second < 60; ++second) {
    const u64 before = status().hashes;
    pass(1s, {&card});
    await([&] { return status().hashes > before; });
  }
  await([&] { return device().shares_expected >= 100; });
  const DeviceStatus seen = device();
  CHECK(seen.shares_checked == Approx(seen.shares_expected).epsilon(0.6));  // Six standard deviations.
  CHECK(seen.verified_hashrate.has_value());
  CHECK(seen.hashrate > 0);
  CHECK(seen.shares_wrong == 0);
  CHECK(seen.faults == 0);
  CHECK(seen.switch_delay.count() == 1);
  CHECK(seen.power_watts == 250);
  CHECK(status().first_hash_after > status().driver_start);
}

TEST_CASE_METHOD(OneCard, "a batch is queued behind the one that runs, unless pipelining is off") {
  const bool pipelined = GENERATE(true, false);
  start(fmt::format(R"("pipelined": {})", pipelined));
  post(1);
  await_launches(card, 10);
  const auto launches = card.recent_launches();
  CHECK(launches.front().batch.count == FakeCard::kGrid);
  CHECK(launches.back().batch.count > FakeCard::kGrid);
  for (const FakeCard::Launch& launch : std::span(launches).subspan(1)) {
    CHECK(launch.in_flight == (pipelined ? 2 : 1));
    CHECK(launch.batch.count % FakeCard::kGrid == 0);
  }
}

TEST_CASE_METHOD(OneCard, "a duty's rest is cut short by a new template, and by a stop") {
  card.batch_delay = 700ms;  // So the rest is longer than a test will wait.
  start(R"("duty_percent": 1)");
  post(1);
  await([&] { return device().hashes > 0; });
  await_ticks(10);
  CHECK(card.launches == 1);
  post(2);
  await([&] { return mines(2); });
  miner.reset();
  await([&] { return card.open_now == 0; });
}

TEST_CASE_METHOD(OneCard, "a slow callback holds up no batch, and may call back in") {
  std::atomic<bool> released = false;
  inbox.on_seal = [&](const Find& find) {
    miner->report({find.seal, Fate::kBest});
    post(find.job->id + 1);
    miner->snapshot();
    eventually([&] { return released.load(); });
  };
  start();
  post(1, Difficulty(1));
  await_seal();
  await([&] { return mines(2); });
  await_launches(card, 10);

  // A seal that is found meanwhile, and outlived by its template, is not delivered late.
  post(3, Difficulty(1));
  await(DeviceState::kIdle);
  const u64 stale = status().stale_seals;
  post(4);
  CHECK(status().stale_seals == stale + 1);
  released = true;
  miner->stop();
  CHECK_FALSE(inbox.take_seal({}));
}

TEST_CASE_METHOD(OneCard, "tuning interleaves the variants on real work, and its winner is kept") {
  offer_three_variants();
  start();
  CHECK(variant_once_tuned() == "cuda-loop a");
  const auto launches = card.recent_launches();
  CHECK(launches.front().variant == card.info.variants.front());
  std::size_t changes = 0;
  for (std::size_t i = 1; i < launches.size(); ++i) changes += launches[i].variant != launches[i - 1].variant ? 1 : 0;
  CHECK(changes >= 2);
  await_log("tuned; cuda-loop a is the fastest of 3");

  miner.reset();
  card.speed["cuda a"] = 3;
  SECTION("for the next start") {
    launch();
    CHECK(variant_once_tuned() == "cuda-loop a");
  }
  SECTION("but not past a change of driver") {
    card.info.driver = "Fake CUDA 14";
    launch();
    CHECK(variant_once_tuned() == "cuda a");
  }
  SECTION("and a pinned kernel has its shapes tuned") {
    card.speed["cuda b"] = 4;
    start(R"("kernel": "cuda")");
    CHECK(variant_once_tuned() == "cuda b");
  }
}

TEST_CASE_METHOD(OneCard, "a seal found in a trial is delivered") {
  // The second variant loses, and so runs only in its trials. About one start in four has its first seal there.
  card.info.variants = {{"cuda"}, {"cuda-loop"}};
  card.speed["cuda-loop"] = 0.99;
  await([&] {
    miner.reset();
    std::filesystem::remove_all(folder.path() / "data");
    start();
    post(1, Difficulty(300));
    return await_seal().kernel == "cuda-loop";
  });
}

TEST_CASE_METHOD(OneCard, "a cache that cannot be written costs only a retune") {
  offer_three_variants();
  folder.write("data/tuning", "in the way");
  start();
  CHECK(variant_once_tuned() == "cuda-loop a");
  await_log("it will be tuned again at the next start");
}

}  // namespace
}  // namespace quarry::test
