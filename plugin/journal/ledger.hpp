// The count of blocks by fate, in bounded memory.
#pragma once

#include <map>

#include "plugin/journal/entry.hpp"

namespace quarry {

/// Counts every block, and remembers only the latest and the undecided. Not synchronised.
class Ledger {
 public:
  static constexpr std::size_t kRecent = 20;
  /// Several times the depth at which blocks become final. Beyond it the oldest block is given up as unknown.
  static constexpr std::size_t kCapacity = 1024;

  /// Whether the block was new.
  bool add(const Block& block);
  /// Whether that told anything new of a block that is remembered, and not yet final or orphaned.
  bool settle(const Outcome& outcome);
  /// Adds or settles.
  void apply(const Entry& entry);
  /// Marks every undecided block as unknown: the run that was following them has ended.
  void abandon();

  const BlockCounts& counts() const { return counts_; }
  /// Newest first.
  std::vector<Block> recent() const;
  /// Oldest first.
  std::vector<Block> undecided() const;

 private:
  /// By the number of blocks that were found before each.
  using Blocks = std::map<u64, Block>;

  void set_fate(Block& block, Fate fate);
  void forget(Blocks::iterator block);
  void forget_if_past(u64 ordinal);

  BlockCounts counts_;
  Blocks blocks_;
  std::map<Seal, u64> ordinals_;
};

}  // namespace quarry
