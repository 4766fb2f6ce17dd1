// The devnet's blocks: difficulty, fork choice and finality by the Quantus chain's rules.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "node_glue/loader/miner.hpp"

namespace quarry::devnet {

/// Since genesis, on the chain's clock.
using Timestamp = std::chrono::milliseconds;

inline constexpr Timestamp kTargetBlockTime = std::chrono::seconds(12);
inline constexpr u64 kMinimumDifficulty = 131'072;
inline constexpr u64 kFinalityDepth = 100;

/// The difficulty after a block of `difficulty` that came `gap` after its parent.
Difficulty retarget(const Difficulty& difficulty, Timestamp gap, const Difficulty& minimum);

struct ChainRules {
  /// Of block 1. If it is under the chain's minimum, it takes the minimum's place.
  Difficulty start{kMinimumDifficulty};
  bool retargets = true;
  u64 finality_depth = kFinalityDepth;
};

struct Header {
  host::BlockHash hash{};
  u64 height = 0;
  Timestamp timestamp{};
  Difficulty next_difficulty{1};  ///< What a child of this block must meet.
};

/// Holds the last final block and its descendants; older ones are forgotten.
class Chain {
 public:
  explicit Chain(const ChainRules& rules);
  ~Chain();
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;

  /// The tip with the most work; of equals the higher, then the one seen first.
  Header best() const;

  /// Adds a child of `parent`, which the chain must still hold. `seal` marks the block as ours.
  /// Returns each of our blocks whose fate is new, oldest first.
  std::vector<host::Outcome> import(const Header& parent, const host::BlockHash& hash, Timestamp timestamp,
                                    const std::optional<Seal>& seal);

  /// Throws std::out_of_range for a block that the chain does not hold.
  Header header(const host::BlockHash& hash) const;

 private:
  struct Block;
  const Block& find(const host::BlockHash& hash) const;
  std::vector<host::Outcome> settle();

  ChainRules rules_;
  std::vector<Block> blocks_;  ///< In order of import, so the last final block is first and parents precede children.
};

}  // namespace quarry::devnet
