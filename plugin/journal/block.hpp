// A block that this miner sealed, and what became of it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/pow.hpp"
#include "plugin/journal/wall_time.hpp"

namespace quarry {

using BlockHash = Bytes<32, struct BlockHashTag>;

enum class Fate {
  kSubmitted,  ///< Handed to the host, which has not answered yet.
  kRefused,
  kImported,
  kBest,
  kFinal,
  kOrphaned,
  kUnknown,  ///< Undecided when an earlier run ended, and not heard of since.
};

/// "submitted", "refused", "imported", "best", "final", "orphaned" or "unknown".
std::string_view to_string(Fate fate);
std::optional<Fate> parse_fate(std::string_view name);

struct Block {
  WallTime found_at;
  u64 height = 0;  ///< 0 if unknown.
  PreHash pre_hash{};
  Seal seal{};
  Difficulty difficulty{1};
  std::string device;            ///< Its name.
  std::string kernel;            ///< Its id.
  std::optional<double> effort;  ///< Snapshot::effort when it was found.
  Fate fate = Fate::kSubmitted;
  std::optional<BlockHash> hash;
};

/// The host's word on a seal.
struct Outcome {
  Seal seal{};
  Fate fate{};
  u64 height = 0;  ///< 0 if unknown.
  std::optional<BlockHash> hash;
};

/// `found` is the sum of the others.
struct BlockCounts {
  u64 found = 0;
  u64 pending = 0;  ///< Submitted, imported or best.
  u64 refused = 0;
  u64 final = 0;
  u64 orphaned = 0;
  u64 unknown = 0;

  /// The count that a block with this fate belongs to.
  u64& of(Fate fate);
  friend BlockCounts operator+(const BlockCounts& a, const BlockCounts& b);
  bool operator==(const BlockCounts&) const = default;
};

/// What the journal knows.
struct BlockSummary {
  BlockCounts this_run;
  BlockCounts lifetime;          ///< This run and all that the file holds.
  std::vector<Block> recent;     ///< Newest first.
  std::vector<Block> undecided;  ///< What earlier runs left undecided, for the host to settle. Oldest first.
  bool loaded = false;           ///< Whether the file has been read yet. Until then, only this run is counted.
  std::string fault;             ///< Why the file cannot be read or written. Empty if it can.
};

}  // namespace quarry
