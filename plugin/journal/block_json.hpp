// The fields of a block, which the journal and the status name alike.
#pragma once

#include "kernels/hex.hpp"
#include "plugin/journal/block.hpp"
#include "plugin/support/json_writer.hpp"

namespace quarry {

inline void write_height(JsonWriter& json, u64 height) {
  json.field("height", height != 0 ? std::optional(height) : std::nullopt);
}

inline void write_block_hash(JsonWriter& json, const std::optional<BlockHash>& hash) {
  json.field("block_hash", hash ? std::optional(to_hex(*hash)) : std::nullopt);
}

/// What is known of a block when it is found.
inline void write_finding(JsonWriter& json, const Block& block) {
  json.field("time", format_time(block.found_at));
  write_height(json, block.height);
  json.field("pre_hash", to_hex(block.pre_hash));
  json.field("seal", to_hex(block.seal));
  json.field("difficulty", block.difficulty.decimal());
  json.field("device", block.device);
  json.field("kernel", block.kernel);
  json.field("effort", block.effort);
}

}  // namespace quarry
