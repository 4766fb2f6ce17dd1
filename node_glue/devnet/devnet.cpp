#include "node_glue/devnet/devnet.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "node_glue/devnet/event_loop.hpp"
#include "node_glue/loader/meter.hpp"

namespace quarry::devnet {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using config::Json;
using host::Fate;

constexpr Seconds kTick = 50ms;
constexpr Seconds kMeasuringTime = 300ms;
constexpr u64 kMeasuringTemplate = 1;
/// Under this, a step of the retarget rule rounds to nothing.
constexpr double kLeastStart = 2048;

class Devnet {
 public:
  Devnet(const host::Plugin& plugin, const host::MinerOptions& miner, const Options& options, Observer& observer)
      : options_(options), observer_(observer), miner_(plugin, miner, [this](host::Found found) {
          const std::lock_guard lock(mutex_);
          seals_.push_back(std::move(found));
          loop_.wake();
        }) {}

  Summary run() {
    if (options_.difficulty) {
      start_chain(*options_.difficulty, std::nullopt);
    } else {
      miner_.set_template(host::endless_template(kMeasuringTemplate));
    }
    loop_.run([this] { return step(); });

    miner_.pause(host::Pause::kNoTemplate);
    for (const host::Found& found : take_seals()) miner_.report({Fate::kRefused, found.seal});
    for (const auto& [hash, fate] : undecided_) ++(fate == Fate::kBest ? summary_.best : summary_.overtaken);
    summary_.status = miner_.status();
    return summary_;
  }

 private:
  std::optional<std::chrono::milliseconds> step() {
    if (node_) {
      for (const host::Found& found : take_seals()) submit(found);
      apply(node_->advance(chain_age()));
      summary_.height = node_->best().height;
    }
    if (!node_ || !hashing_) watch_start();

    summary_.elapsed = Clock::now() - started_;
    Seconds wait = kTick;
    if (options_.time_limit) wait = std::min(wait, *options_.time_limit - summary_.elapsed);
    if (wait <= 0s || has_all_blocks() || !observer_.on_tick(summary_)) return std::nullopt;
    if (node_ && node_->due()) wait = std::min(wait, *node_->due() - chain_age());
    return std::chrono::ceil<std::chrono::milliseconds>(wait);
  }

  /// A miner that fails before its first hash ends the run. One that fails later is left to recover, as in a node.
  void watch_start() {
    const Json status = miner_.status();
    hashing_ |= status["hashes"].count() > 0;
    if (!hashing_) host::check_not_failed(status);
    if (!node_) measure(status);
  }

  void measure(const Json& status) {
    if (!host::at_full_speed(status)) {
      first_sample_.reset();
    } else if (!first_sample_) {
      first_sample_.emplace(Clock::now(), status);
    } else if (Clock::now() - first_sample_->first >= kMeasuringTime) {
      const auto rate = host::rate_between(first_sample_->second, status);
      if (!rate) return;
      const double hashes = std::clamp(*rate * options_.scenario.block_time.count(), kLeastStart, 0x1p63);
      start_chain(Difficulty(static_cast<u64>(hashes)), rate);
    }
  }

  void start_chain(const Difficulty& difficulty, std::optional<double> hashrate) {
    observer_.on_start(difficulty, hashrate);
    node_.emplace(ChainRules{difficulty, !options_.difficulty, options_.finality_depth}, options_.scenario,
                  kMeasuringTemplate);
    genesis_ = Clock::now();
    apply(node_->open_round(chain_age()));
  }

  void submit(const host::Found& found) {
    const u64 before = summary_.blocks;
    engine_ = found.engine;
    apply(node_->submit(found.template_id, found.seal, chain_age()));
    if (summary_.blocks > before && !has_all_blocks()) apply(node_->open_round(chain_age()));
  }

  void apply(const Events& events) {
    for (const Event& event : events) {
      std::visit([this](const auto& each) { handle(each); }, event);
      observer_.on_event(event, engine_);
    }
  }

  void handle(const NewTemplate& event) { miner_.set_template(event.block); }
  void handle(host::Pause reason) { miner_.pause(reason); }
  void handle(const Mined&) { ++summary_.blocks; }
  void handle(const RivalBlock&) {}

  void handle(const Refused& event) {
    ++(event.cause == Refused::Cause::kStale ? summary_.stale : summary_.invalid);
    miner_.report({Fate::kRefused, event.seal});
  }

  void handle(const host::Outcome& outcome) {
    if (outcome.fate == Fate::kFinal || outcome.fate == Fate::kOrphaned) {
      ++(outcome.fate == Fate::kFinal ? summary_.final : summary_.orphaned);
      undecided_.erase(outcome.block_hash);
    } else {
      undecided_[outcome.block_hash] = outcome.fate;
    }
    miner_.report(outcome);
  }

  std::vector<host::Found> take_seals() {
    const std::lock_guard lock(mutex_);
    return std::exchange(seals_, {});
  }

  Seconds chain_age() const { return Clock::now() - genesis_; }
  bool has_all_blocks() const { return options_.blocks && summary_.blocks >= *options_.blocks; }

  const Options& options_;
  Observer& observer_;
  const Clock::time_point started_ = Clock::now();
  Clock::time_point genesis_;
  bool hashing_ = false;
  std::optional<std::pair<Clock::time_point, Json>> first_sample_;
  std::optional<Node> node_;
  std::string engine_;
  std::map<host::BlockHash, Fate> undecided_;
  Summary summary_;

  EventLoop loop_;
  std::mutex mutex_;
  std::vector<host::Found> seals_;
  host::Miner miner_;  ///< Last, so that its callback has stopped before anything that it uses is destroyed.
};

}  // namespace

Summary run(const host::Plugin& plugin, const host::MinerOptions& miner, const Options& options, Observer& observer) {
  return Devnet(plugin, miner, options, observer).run();
}

}  // namespace quarry::devnet
