#include "node_glue/devnet/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace quarry::devnet {
namespace {

using host::BlockHash;
using host::Pause;

/// A real node calls it a sync when its peers are over five blocks ahead.
constexpr int kBlocksInSync = 6;
constexpr Timestamp kLeastGap{100};

template <class Short>
Short first_half(const Hash& hash) {
  Short half{};
  std::copy_n(hash.begin(), half.size(), half.begin());
  return half;
}

/// Stands for the hash of a header, of which the devnet has none.
template <class Short>
Short hash_of(std::string_view description) {
  return first_half<Short>(hash_bytes({reinterpret_cast<const u8*>(description.data()), description.size()}));
}

}  // namespace

Node::Node(const ChainRules& rules, const Scenario& scenario, u64 last_id)
    : scenario_(scenario), chain_(rules), random_(scenario.seed), last_id_(last_id) {}

Events Node::open_round(Seconds now) {
  builds_ = 0;
  build(NewTemplate::Cause::kBlock, now);
  // A node that finds peers again may then have to catch up with them.
  if (happens(scenario_.sync_chance)) pauses_.push_back(Pause::kSyncing);
  if (happens(scenario_.alone_chance)) pauses_.push_back(Pause::kNoPeers);
  if (!pauses_.empty()) pause(now);
  return std::exchange(events_, {});
}

Events Node::submit(u64 template_id, const Seal& seal, Seconds now) {
  if (!work_ || work_->block.id != template_id) return {Refused{seal, Refused::Cause::kStale}};
  const Hash hash = pow_hash(work_->block.pre_hash, seal);
  if (!wins(seal, hash, work_->block.difficulty.target())) return {Refused{seal, Refused::Cause::kInvalid}};

  const auto [block, parent, timestamp] = *work_;
  work_.reset();
  due_.reset();
  // A rival wins either by being seen first, or by being built on first.
  const bool rival = happens(scenario_.rival_chance);
  const bool seen_first = happens(0.5);
  if (rival && seen_first) import_rival(parent, now);
  events_.emplace_back(Mined{block, seal});
  import(parent, first_half<BlockHash>(hash), timestamp, seal);
  if (rival && !seen_first) import_rival(import_rival(parent, now), now);
  return std::exchange(events_, {});
}

Events Node::advance(Seconds now) {
  if (!due_ || now < *due_) return {};
  if (pauses_.empty()) {
    build(NewTemplate::Cause::kRebuild, now);
  } else {
    for (int i = 0; pauses_.back() == Pause::kSyncing && i < kBlocksInSync; ++i) import_rival(chain_.best(), now);
    pauses_.pop_back();
    pauses_.empty() ? build(NewTemplate::Cause::kResume, now) : pause(now);
  }
  return std::exchange(events_, {});
}

bool Node::happens(double chance) {
  // The standard fixes the generator's output, but not that of its distributions.
  return static_cast<double>(random_() >> 11) * 0x1p-53 < chance;
}

Timestamp Node::timestamp_after(const Header& parent, Seconds now) const {
  const auto clock = std::chrono::round<Timestamp>(kTargetBlockTime * (now / scenario_.block_time));
  return std::max(clock, parent.timestamp + kLeastGap);
}

void Node::build(NewTemplate::Cause cause, Seconds now) {
  const Header parent = chain_.best();
  const u64 height = parent.height + 1;
  const auto pre_hash = hash_of<PreHash>(fmt::format("seed {} height {} build {}", scenario_.seed, height, builds_++));
  work_ = {{++last_id_, height, pre_hash, parent.next_difficulty}, parent, timestamp_after(parent, now)};
  due_ = scenario_.rebuild_every ? std::optional(now + *scenario_.rebuild_every) : std::nullopt;
  events_.emplace_back(NewTemplate{work_->block, cause});
}

void Node::pause(Seconds now) {
  work_.reset();
  due_ = now + scenario_.pause_length;
  events_.emplace_back(pauses_.back());
}

void Node::import(const Header& parent, const BlockHash& hash, Timestamp timestamp, const std::optional<Seal>& seal) {
  for (const host::Outcome& outcome : chain_.import(parent, hash, timestamp, seal)) events_.emplace_back(outcome);
}

Header Node::import_rival(const Header& parent, Seconds now) {
  const auto hash = hash_of<BlockHash>(fmt::format("seed {} rival {}", scenario_.seed, rivals_++));
  events_.emplace_back(RivalBlock{parent.height + 1});
  import(parent, hash, timestamp_after(parent, now), std::nullopt);
  return chain_.header(hash);
}

}  // namespace quarry::devnet
