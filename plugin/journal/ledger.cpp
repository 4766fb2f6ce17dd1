#include "plugin/journal/ledger.hpp"

namespace quarry {
namespace {

bool is_irrevocable(Fate fate) { return fate == Fate::kFinal || fate == Fate::kOrphaned; }
bool is_decided(Fate fate) { return is_irrevocable(fate) || fate == Fate::kRefused; }

}  // namespace

bool Ledger::add(const Block& block) {
  const u64 ordinal = counts_.found;
  if (!ordinals_.emplace(block.seal, ordinal).second) return false;
  blocks_.emplace(ordinal, block);
  ++counts_.found;
  ++counts_.of(block.fate);

  if (ordinal >= kRecent) forget_if_past(ordinal - kRecent);
  if (blocks_.size() > kCapacity) {
    set_fate(blocks_.begin()->second, Fate::kUnknown);
    forget(blocks_.begin());
  }
  return true;
}

bool Ledger::settle(const Outcome& outcome) {
  const auto known = ordinals_.find(outcome.seal);
  if (known == ordinals_.end()) return false;
  Block& block = blocks_.at(known->second);
  const u64 height = outcome.height != 0 ? outcome.height : block.height;
  const std::optional<BlockHash> hash = outcome.hash ? outcome.hash : block.hash;
  const bool news = outcome.fate != block.fate || height != block.height || hash != block.hash;
  if (is_irrevocable(block.fate) || !news) return false;

  block.height = height;
  block.hash = hash;
  set_fate(block, outcome.fate);
  forget_if_past(known->second);
  return true;
}

void Ledger::apply(const Entry& entry) {
  if (const auto* block = std::get_if<Block>(&entry)) {
    add(*block);
  } else {
    settle(std::get<DatedOutcome>(entry).outcome);
  }
}

void Ledger::abandon() {
  for (auto& [ordinal, block] : blocks_) {
    if (!is_decided(block.fate)) set_fate(block, Fate::kUnknown);
  }
}

std::vector<Block> Ledger::recent() const {
  std::vector<Block> blocks;
  for (auto at = blocks_.rbegin(); at != blocks_.rend() && blocks.size() < kRecent; ++at) blocks.push_back(at->second);
  return blocks;
}

std::vector<Block> Ledger::undecided() const {
  std::vector<Block> blocks;
  for (const auto& [ordinal, block] : blocks_) {
    if (!is_decided(block.fate)) blocks.push_back(block);
  }
  return blocks;
}

void Ledger::set_fate(Block& block, Fate fate) {
  --counts_.of(block.fate);
  ++counts_.of(fate);
  block.fate = fate;
}

void Ledger::forget(Blocks::iterator block) {
  ordinals_.erase(block->second.seal);
  blocks_.erase(block);
}

/// A block is past once it is decided and no longer among the latest.
void Ledger::forget_if_past(u64 ordinal) {
  const auto block = blocks_.find(ordinal);
  if (block != blocks_.end() && is_decided(block->second.fate) && ordinal + kRecent < counts_.found) forget(block);
}

}  // namespace quarry
