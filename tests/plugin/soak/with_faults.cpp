// Most templates are replaced at once or within a batch. Some are held until their seal comes, and for those a witness
// inside the cards knows which seal that has to be.
#include "tests/plugin/soak/soak.hpp"

namespace quarry::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kHeapSlack = 1 << 20;
constexpr Duration kSealPatience = 120s;

/// Notes the seals in the first winning batch that each device returns for a template. The plugin checks a device's
/// batches in order, so if it delivers any other seal, it has lost one of these.
class Witness {
 public:
  void watch(std::optional<Job> job) {
    const std::lock_guard lock(mutex_);
    job_ = job;
    winners_.clear();
    seals_.clear();
  }

  void see(u64 device, const Batch& batch, const BatchResult& result) {
    const std::lock_guard lock(mutex_);
    if (!job_ || winners_.contains(device)) return;
    for (const Hit& hit : result.hits) {
      if (hit.nonce >= kLineLength) continue;
      const Seal seal = batch.line.seal(hit.nonce);
      const Hash hash = pow_hash(job_->pre_hash, seal);
      if (!wins(seal, hash, job_->target) || top_bits(hash) != batch.line.exact_top_bits(hit.nonce)) continue;
      winners_.insert(device);
      seals_.insert(seal);
    }
  }

  bool came_first(const Seal& seal) {
    const std::lock_guard lock(mutex_);
    return seals_.contains(seal);
  }

 private:
  std::mutex mutex_;
  std::optional<Job> job_;
  std::set<u64> winners_;
  std::set<Seal> seals_;
};

class FaultSoak {
 public:
  explicit FaultSoak(const std::filesystem::path& folder) : config_(folder / "node.json") {
    for (const u8 bus : {u8{1}, u8{2}, u8{3}}) {
      if (bus != 3) machine_->add(EngineKind::kCuda, bus).info.variants = {{"cuda"}, {"cuda-loop"}};
      machine_->add(EngineKind::kVulkan, bus).stops_early = false;
    }
    for (FakeCard& card : machine_->cards) {
      card.batch_delay = 50us;
      card.launches_kept = 0;
      card.on_result = [witness = witness_](u64 device, const Batch& batch, const BatchResult& result) {
        witness->see(device, batch, result);
      };
    }
    save_config(config_, R"("enabled": true)");
    miner_.emplace(inbox_.options(config_, folder / "data"), machine_->environment());
  }

  bool run(u64 templates) {
    std::optional<Footprint> early;
    for (u64 id = 1; id <= templates && lost_ == 0; ++id) {
      if (id == templates / 5 + 1) early.emplace();
      if (id == templates - templates / 10) break_cuda_for_good();
      if (dice_.one_in(100)) {
        hold_until_sealed(id);
      } else {
        miner_->set_template(job(id));
        if (dice_.one_in(16)) std::this_thread::sleep_for(std::chrono::microseconds(dice_.below(300)));
      }
      while (const auto find = inbox_.take_seal({})) settle(*find);
      if (dice_.one_in(100)) pause();
      if (dice_.one_in(100)) disturb();
    }
    const Footprint late;
    return conclude(early.value_or(late), late);
  }

 private:
  Job job(u64 id) {
    Job job = models_.at(dice_.below(models_.size()));
    job.id = job.height = id;
    job.pre_hash = pre_hash_of(id);
    job.posted_at = Clock::now();
    return job;
  }

  void hold_until_sealed(u64 id) {
    const Job held = job(id);
    witness_->watch(held);
    miner_->set_template(held);
    std::optional<Find> find = await_seal(id);
    if (!find || !witness_->came_first(find->seal)) ++lost_;
    witness_->watch(std::nullopt);
    while (find && dice_.one_in(8)) {
      if (!is_valid(*find)) ++bad_;
      miner_->report({find->seal, Fate::kRefused});
      ++refused_;
      find = await_seal(id);
      if (!find) ++lost_;
    }
    if (find) settle(*find);
    ++held_;
  }

  std::optional<Find> await_seal(u64 id) {
    for (const Instant deadline = Clock::now() + kSealPatience; Clock::now() < deadline;) {
      std::optional<Find> find = inbox_.take_seal(Clock::now() + 10ms);
      if (!find) {
        disturb();  // Every card may be down, or mining switched off.
      } else if (find->job->id == id) {
        return find;
      } else {
        settle(*find);
      }
    }
    return std::nullopt;
  }

  void settle(const Find& find) {
    // Two seals for one template, with no refusal between them, are as bad as a wrong one.
    if (!is_valid(find) || std::exchange(last_sealed_, find.job->id) >= find.job->id) ++bad_;
    miner_->report({find.seal, dice_.one_in(10) ? Fate::kOrphaned : Fate::kFinal});
  }

  void pause() {
    miner_->pause(dice_.one_in(2) ? PauseReason::kSyncing : PauseReason::kNoPeers);
    ++pauses_;
  }

  void disturb() {
    constexpr std::array kFaults = {Fault::kFailedOpen, Fault::kHungOpen,     Fault::kHungClose, Fault::kFailedLaunch,
                                    Fault::kHungBatch,  Fault::kInventedHits, Fault::kNoHits,    Fault::kFlood};
    FakeCard& card = machine_->cards.at(1 + dice_.below(machine_->cards.size() - 1));
    if (card.fault != Fault::kSticky) {
      card.fault = dice_.one_in(6) ? kFaults.at(dice_.below(kFaults.size())) : Fault::kNone;
      if (card.fault != Fault::kNone) ++injected_;
    }
    card.celsius = dice_.one_in(10) ? 90 : 60;
    machine_->skip(std::chrono::seconds(dice_.below(20)));
    if (dice_.one_in(5)) reload();
    most_faults_seen_ = std::max(most_faults_seen_, count_faults(miner_->snapshot()));
  }

  void reload() {
    constexpr std::array kConfigs = {
        R"("enabled": true)",
        R"("enabled": true, "temperature": {"pause_at": 85})",
        R"("enabled": true, "pipelined": false, "batch_nonces": 16)",
        R"("enabled": true, "duty_percent": 80)",
        R"("enabled": true, "engine": "vulkan")",
        R"("enabled": true, "kernel": "cuda-loop", "cpu": {"enabled": true, "threads": 2})",
        R"("enabled": true, "devices": [2, 0], "http": {"listen": 0})",
        R"("enabled": true, "devices": [7])",
        R"("enabled": false)",
        R"("enabled": tr)",
    };
    save_config(config_, kConfigs.at(dice_.below(kConfigs.size())));
    ++reloads_;
  }

  void break_cuda_for_good() {
    for (FakeCard& card : machine_->cards) {
      if (card.info.engine == EngineKind::kCuda) card.fault = Fault::kSticky;
    }
  }

  static u64 count_faults(const Snapshot& snapshot) {
    u64 faults = 0;
    for (const DeviceStatus& device : snapshot.devices) faults += device.faults;
    return faults;
  }

  bool conclude(const Footprint& early, const Footprint& late) {
    const Snapshot snapshot = miner_->snapshot();
    machine_->heal();
    miner_.reset();
    fmt::print("{} templates, {} pauses, {} saves of the config, {} faults injected and {} acted on\n",
               snapshot.templates, pauses_, reloads_, injected_, most_faults_seen_);
    fmt::print("{} seals delivered, {} refused, {} stale, {} bad; {} templates held until sealed, {} seals lost\n",
               snapshot.blocks.this_run.found, refused_, snapshot.stale_seals, bad_, held_, lost_);
    fmt::print("after a fifth of the run and at its end: heap {:.2f} and {:.2f} MiB, resident {:.1f} and {:.1f} MiB\n",
               in_mebibytes(early.heap_bytes), in_mebibytes(late.heap_bytes), in_mebibytes(early.resident_bytes),
               in_mebibytes(late.resident_bytes));
    if (lost_ != 0) fmt::print(stderr, "{}", inbox_.log());
    return bad_ == 0 && lost_ == 0 && held_ > 0 && late.heap_bytes < early.heap_bytes + kHeapSlack;
  }

  /// A target takes long to work out in an instrumented build.
  const std::array<Job, 3> models_ = {
      {{.difficulty = Difficulty(1)}, {.difficulty = Difficulty(10)}, {.difficulty = Difficulty(50)}}};
  std::filesystem::path config_;
  std::shared_ptr<FakeMachine> machine_ = std::make_shared<FakeMachine>();
  std::shared_ptr<Witness> witness_ = std::make_shared<Witness>();
  Inbox inbox_;
  std::optional<Miner> miner_;
  Dice dice_;
  u64 last_sealed_ = 0;
  u64 held_ = 0, refused_ = 0, bad_ = 0, lost_ = 0, pauses_ = 0, reloads_ = 0, injected_ = 0, most_faults_seen_ = 0;
};

}  // namespace

bool soak_with_faults(u64 templates, const std::filesystem::path& folder) { return FaultSoak(folder).run(templates); }

}  // namespace quarry::test
