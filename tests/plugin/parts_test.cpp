// The parts that are pure: with time passed in, and no thread.
#include <cmath>
#include <random>

#include "plugin/mining/audit.hpp"
#include "plugin/mining/lines.hpp"
#include "plugin/mining/pacing.hpp"
#include "plugin/mining/tuning_cache.hpp"
#include "plugin/supervisor/cpu_budget.hpp"
#include "plugin/supervisor/recovery.hpp"
#include "tests/plugin/rig.hpp"

namespace quarry::test {
namespace {

constexpr u32 kLargeGrid = 132 * 1024;

Duration time_for(double nonces, double rate) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(nonces / rate));
}

BatchSizer warmed_up(double rate) {
  BatchSizer sizer(kLargeGrid, 10ms);
  for (int i = 0; i < 8; ++i) sizer.observe(sizer.by_time(), time_for(sizer.by_time(), rate));
  return sizer;
}

TEST_CASE("batches start at one grid, and grow in whole grids to their time") {
  const double rate = GENERATE(2e7, 1.2e9, 1e13);
  BatchSizer sizer(kLargeGrid, 10ms);
  CHECK(sizer.by_time() == kLargeGrid);
  CHECK(sizer.near(100'000'000) == kLargeGrid);
  for (int i = 0; i < 5; ++i) {
    const u32 count = sizer.by_time();
    sizer.observe(count, time_for(count, rate));
    CHECK(sizer.by_time() % kLargeGrid == 0);
    CHECK(sizer.by_time() <= 8 * count);
  }
  CHECK(sizer.ramped_up());
  const double full = std::min<double>(rate * in_seconds(10ms), kLineLength);
  CHECK(sizer.by_time() <= full * 1.001);
  CHECK(sizer.by_time() > full - kLargeGrid);
}

TEST_CASE("an easy target shortens batches, and a fixed size stays clear of a watchdog") {
  const BatchSizer fast = warmed_up(1.2e9);
  CHECK(fast.for_target(1) == kLargeGrid);
  CHECK(fast.for_target(4e6) == 8 * kLargeGrid);  // 1 ms.
  CHECK(fast.for_target(1e8) == 23 * kLargeGrid);
  CHECK(fast.for_target(unsolvable().approximate()) == fast.by_time());
  CHECK(fast.near(16'000'000) == 118 * kLargeGrid);
  CHECK(fast.near(1) == kLargeGrid);

  BatchSizer slow(64, 10ms);
  slow.observe(1'000'000, 1s);
  CHECK(slow.near(100'000'000) == 250'000 / 64 * 64);
}

TEST_CASE("a duty cycle holds its share, through late wake-ups and rests cut short") {
  const u32 percent = GENERATE(1U, 50U, 90U);
  DutyCycle duty(percent);
  const Instant start = Instant{} + 1h;
  Instant now = start;
  constexpr int kBatches = 2000;
  for (int i = 0; i < kBatches; ++i) {
    if (i % 10 != 5) now = std::max(now, duty.rested_at() + 700us);
    duty.worked(now, now + 10ms);
    now += 10ms;
  }
  CHECK(100 * in_seconds(kBatches * 10ms) / in_seconds(now - start) == Approx(percent).epsilon(0.01));
}

TEST_CASE("nonces are never handed out twice, across a change of line or of template") {
  LineCursor cursor;
  const u32 count = kLineLength / 2;
  const Batch first = cursor.next(pre_hash_of(1), count);
  const Batch second = cursor.next(pre_hash_of(1), count);
  const Batch third = cursor.next(pre_hash_of(1), count);
  const Batch fourth = cursor.next(pre_hash_of(2), count);
  CHECK(second.line.seal(0) == first.line.seal(0));
  CHECK(second.first == count);
  CHECK(third.first == 0);
  CHECK(std::set{first.line.seal(0), third.line.seal(0), fourth.line.seal(0)}.size() == 3);
  for (const u32 nonce : {0U, kLineLength - 1}) {
    CHECK(third.line.exact_top_bits(nonce) == top_bits(pow_hash(pre_hash_of(1), third.line.seal(nonce))));
    CHECK(fourth.line.exact_top_bits(nonce) == top_bits(pow_hash(pre_hash_of(2), fourth.line.seal(nonce))));
  }
}

TEST_CASE("the filter passes every rare seal, and no target floods it") {
  const u32 count = GENERATE(1U, 4096U, 12'000'000U, kLineLength);
  for (const Difficulty& difficulty : {Difficulty(1), Difficulty(131072), Difficulty(100'000'000'000), unsolvable()}) {
    const u64 threshold = filter_threshold(difficulty.target(), count, 10ms);
    const double hits = count * hit_chance(threshold);
    CHECK(hits < 25);
    CHECK((threshold >= top_bits(difficulty.target()) || hits > 23));
    CHECK(hits >= kSharesPerSecond * 0.0099);
  }
  CHECK(count * hit_chance(filter_threshold(unsolvable().target(), count, 1h)) < kMaxHits / 2.0);
}

TEST_CASE("the exact hash decides") {
  const PreHash pre_hash = pre_hash_of(7);
  const Batch batch{NonceLine(pre_hash, {}), 100, 10, ~u64{0}};
  const auto hit = [&](u32 nonce) { return Hit{nonce, batch.line.exact_top_bits(nonce)}; };
  std::vector<Seal> seals;
  const auto check = [&](std::vector<Hit> hits, const Hash& target) {
    BatchResult result{.searched = 10, .hits = std::move(hits)};
    return check_hits(batch, result, pre_hash, target, [&](const Seal& seal, const Hash&) { seals.push_back(seal); });
  };

  SECTION("a hash equal to the target loses") {
    const Hash hash = pow_hash(pre_hash, batch.line.seal(100));
    CHECK(check({hit(100)}, hash).right == 1);
    CHECK(seals.empty());
    Hash above = hash;
    REQUIRE(++above.back() != 0);
    check({hit(100)}, above);
    CHECK(seals == std::vector{batch.line.seal(100)});
  }
  SECTION("of many seals, one is delivered") {
    CHECK(check({hit(100), hit(101), hit(109)}, Difficulty(1).target()).right == 3);
    CHECK(seals.size() == 1);
  }
  SECTION("invented, repeated and stray hits are wrong") {
    const ShareCount shares =
        check({{101, 0}, hit(102), hit(102), hit(99), hit(110), {~0U, 0}}, Difficulty(1ULL << 60).target());
    CHECK(shares.right == 1);
    CHECK(shares.wrong == 5);
    CHECK(seals.empty());
  }
}

/// Simulates a card that mines soundly for `sound_for`, and from then on finds and spoils the given fractions of its
/// shares. Gives how long after that it is set aside, if it is within `limit`.
std::optional<Duration> time_to_verdict(u32 count, Duration interval, Duration sound_for, double found, double spoilt,
                                        Duration limit) {
  std::mt19937_64 random(count);
  const auto draw = [&](double mean) { return mean > 0 ? std::poisson_distribution<u32>(mean)(random) : 0; };
  const double expected = count * hit_chance(filter_threshold(unsolvable().target(), count, interval));
  HealthJudge judge;
  for (Duration time = -sound_for; time < limit; time += interval) {
    const bool sound = time < 0s;
    if (judge.weigh({expected, draw(expected * (sound ? 1 : found)), draw(sound ? 0 : expected * spoilt)})) return time;
  }
  return std::nullopt;
}

TEST_CASE("shares expose a bad card within a minute, however slow, and never a sound one") {
  // An H100, the same at 1% duty, and a software renderer.
  const auto [count, interval] =
      GENERATE(table<u32, Duration>({{30'000'000, 25ms}, {30'000'000, 2500ms}, {512, 250ms}}));
  for (const auto& [found, spoilt] : {std::pair{0.0, 0.0}, {1 / 900.0, 0.0}, {0.5, 0.0}, {1.0, 0.01}, {1.0, 5.0}}) {
    CAPTURE(count, found, spoilt);
    CHECK(time_to_verdict(count, interval, 29s, found, spoilt, 60s).value_or(-1s) >= 0s);
  }
  CHECK_FALSE(time_to_verdict(count, interval, 0s, 1 - 1e-5, 1e-5, 20'000 * interval));
}

TEST_CASE("the false-alarm rate is as documented") {
  const auto poisson = [](double mean, u32 from, u32 to) {
    double sum = 0;
    for (u32 k = from; k <= to; ++k) sum += std::exp(k * std::log(mean) - mean - std::lgamma(k + 1));
    return sum;
  };
  constexpr double kWindow = HealthJudge::kWindow;
  CHECK(poisson(kWindow, 0, static_cast<u32>(kWindow * HealthJudge::kLeastRightFraction)) < 1e-15);
  const double too_many_wrong = poisson(kWindow * 1e-5, HealthJudge::kMostWrong + 1, 100);
  CHECK(too_many_wrong < 3e-11);
  const double windows_a_year = 365.25 * 86400 * kSharesPerSecond / kWindow;
  CHECK(1 / (too_many_wrong * windows_a_year) > 8000);
}

TEST_CASE("tuning takes turns, ranks by the median, and keeps to its budget") {
  Tuner tuner({{"a"}, {"b"}, {"c"}}, std::nullopt);
  CHECK(tuner.leader() == 0);
  tuner.disqualify(2, "wrong");
  for (std::size_t turn = 0; turn < 2 * Tuner::kRounds; ++turn) {
    REQUIRE(tuner.on_trial() == turn % 2);
    tuner.record(turn % 2, turn == 4 ? 1000 : 100 + static_cast<double>(turn % 2));
  }
  CHECK_FALSE(tuner.on_trial());
  CHECK(tuner.leader() == 1);
  CHECK_FALSE(tuner.conclusive());

  Tuner slow({{"a"}, {"b"}}, std::nullopt);
  slow.spend(3s);
  for (const std::size_t turn : {0, 1}) {
    REQUIRE(slow.on_trial() == turn);
    slow.record(turn, 100);
  }
  CHECK_FALSE(slow.on_trial());
  CHECK(slow.conclusive());
}

TEST_CASE("a tuning result holds for one card, driver, build and set of variants") {
  const TemporaryFolder folder;
  const DeviceInfo card{.name = "Card", .driver = "580", .uuid = Uuid{{1}}, .variants = {{"a", "1"}, {"a", "2"}}};
  TuningCache(folder.path(), "build 1").store(card, 1);
  const auto recall = [&](const DeviceInfo& device) { return TuningCache(folder.path(), "build 1").recall(device); };
  CHECK(recall(card) == 1);
  CHECK_FALSE(TuningCache(folder.path(), "build 2").recall(card));
  CHECK(build_id().size() > sizeof QUARRY_VERSION + 15);

  std::array<DeviceInfo, 3> others = {card, card, card};
  others[0].driver = "590";
  others[1].uuid = Uuid{{2}};
  others[2].variants.push_back({"b"});
  for (const DeviceInfo& other : others) CHECK_FALSE(recall(other));

  const std::filesystem::path file = *std::filesystem::directory_iterator(folder.path() / "tuning");
  const std::string text = read_file(file);
  CHECK_THAT(text, has(R"({"version":1,)"));
  for (const std::string& damaged : {std::string(), text.substr(0, 40), std::string(100'000, '[')}) {
    folder.write(file, damaged);
    CHECK_FALSE(recall(card));
  }

  TuningCache unwritable(file, "build 1");
  CHECK_THROWS_AS(unwritable.store(card, 1), std::system_error);
  CHECK(unwritable.recall(card) == 1);
}

TEST_CASE("the back-off doubles to its cap, and a long run without a fault resets it") {
  Recovery recovery({{.engine = kCuda, .variants = {{"cuda"}}}});
  const Instant now;
  for (const Duration delay : {1s, 2s, 4s, 8s, 16s, 32s, 64s, 128s, 256s, 300s, 300s}) {
    recovery.failed(WorkerFault::Kind::kDevice, std::nullopt, now, 1min);
    CHECK(recovery.retry_at() - now == delay);
  }
  recovery.failed(WorkerFault::Kind::kDevice, std::nullopt, now, 10min);
  CHECK(recovery.retry_at() - now == 1s);
  recovery.failed(WorkerFault::Kind::kUntrusted, std::nullopt, now, 0s);
  CHECK(recovery.retry_at() - now == 60s);
}

TEST_CASE("the CPU quota is the tightest on the way up, in either cgroup version") {
  const TemporaryFolder root;
  CHECK_FALSE(cgroup_quota(root.path()));

  SECTION("v2") {
    root.write("proc/self/cgroup", "0::/system.slice/node.service\n");
    root.write("sys/fs/cgroup/system.slice/node.service/cpu.max", "max 100000\n");
    CHECK_FALSE(cgroup_quota(root.path()));
    root.write("sys/fs/cgroup/cpu.max", "800000 100000\n");
    root.write("sys/fs/cgroup/system.slice/cpu.max", "250000 100000\n");
    CHECK(cgroup_quota(root.path()) == 2.5);
  }
  SECTION("v1, in a container that sees only its own group") {
    root.write("proc/self/cgroup", "5:cpuset:/docker/1\n4:cpu,cpuacct:/docker/1\n0::/\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    CHECK_FALSE(cgroup_quota(root.path()));
    root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    CHECK(cgroup_quota(root.path()) == 0.5);
    CHECK(effective_cpus(root.path()) == 1);
  }
}

}  // namespace
}  // namespace quarry::test
