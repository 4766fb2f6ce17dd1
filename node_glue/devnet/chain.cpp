#include "node_glue/devnet/chain.hpp"

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <set>

namespace quarry::devnet {
namespace {

using namespace std::chrono_literals;
using host::BlockHash;
using host::Fate;

/// Signed, and wide enough for any sum of difficulties.
using Work = boost::multiprecision::int1024_t;

Work to_work(const Difficulty& difficulty) {
  Work work;
  for (const u8 byte : difficulty.big_endian()) work = work * 256 + byte;
  return work;
}

}  // namespace

Difficulty retarget(const Difficulty& difficulty, Timestamp gap, const Difficulty& minimum) {
  const Work old = to_work(difficulty);
  const std::int64_t steps = std::max<std::int64_t>(1 - gap / 8s, -99);
  const Work next = std::clamp<Work>(old + old / 2048 * steps, to_work(minimum), (Work(1) << 512) - 1);
  return Difficulty::from_decimal(next.str());
}

struct Chain::Block {
  Header header;
  BlockHash parent{};
  Work total_work;
  std::optional<Seal> seal;
  std::optional<Fate> fate;
};

Chain::Chain(const ChainRules& rules) : rules_(rules) {
  blocks_.push_back({.header = {.next_difficulty = rules.start}});
}

Chain::~Chain() = default;

Header Chain::best() const {
  const auto weight = [](const Block& block) { return std::tie(block.total_work, block.header.height); };
  return std::ranges::max_element(blocks_, std::less{}, weight)->header;
}

Header Chain::header(const BlockHash& hash) const { return find(hash).header; }

const Chain::Block& Chain::find(const BlockHash& hash) const {
  const auto block = std::ranges::find(blocks_, hash, [](const Block& each) { return each.header.hash; });
  if (block == blocks_.end()) throw std::out_of_range("the chain does not hold this block");
  return *block;
}

std::vector<host::Outcome> Chain::import(const Header& parent, const BlockHash& hash, Timestamp timestamp,
                                         const std::optional<Seal>& seal) {
  const Difficulty& difficulty = parent.next_difficulty;
  const Timestamp gap = parent.height == 0 ? kTargetBlockTime : timestamp - parent.timestamp;
  const Difficulty minimum = std::min(rules_.start, Difficulty(kMinimumDifficulty));
  const Difficulty next = rules_.retargets ? retarget(difficulty, gap, minimum) : difficulty;
  blocks_.push_back({.header = {hash, parent.height + 1, timestamp, next},
                     .parent = parent.hash,
                     .total_work = find(parent.hash).total_work + to_work(difficulty),
                     .seal = seal});
  return settle();
}

std::vector<host::Outcome> Chain::settle() {
  const Header tip = best();
  const u64 final_height =
      std::max(blocks_.front().header.height, tip.height - std::min(tip.height, rules_.finality_depth));

  std::set<BlockHash> best_chain = {tip.hash};
  for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) {
    if (best_chain.contains(block->header.hash)) best_chain.insert(block->parent);
  }

  std::set<BlockHash> orphans;
  std::vector<host::Outcome> news;
  for (Block& block : blocks_) {
    const Header& header = block.header;
    const bool decided = header.height <= final_height;
    Fate fate = decided || orphans.contains(block.parent) ? Fate::kOrphaned : Fate::kImported;
    if (best_chain.contains(header.hash)) fate = decided ? Fate::kFinal : Fate::kBest;
    if (fate == Fate::kOrphaned) orphans.insert(header.hash);
    if (block.seal && block.fate != fate) news.push_back({fate, *block.seal, header.height, header.hash});
    block.fate = fate;
  }
  std::erase_if(
      blocks_, [&](const Block& block) { return block.fate == Fate::kOrphaned || block.header.height < final_height; });
  return news;
}

}  // namespace quarry::devnet
