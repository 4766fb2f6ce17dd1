// The contract between the CUDA kernels and the host code that launches them.
#pragma once

#include "kernels/nonce_line.hpp"

namespace quarry::cuda {

/// What the blocks of one launch share, in device memory. Zero it once: each launch leaves it zeroed.
struct Scratch {
  u32 next;     ///< The first nonce, from the batch's start, that nobody has drawn.
  u32 skipped;  ///< How many nonces were left when the batch was cut short.
  u32 found;
  u32 blocks_done;
  u64 started_ns;
};

/// What a launch reports, in mapped host memory. The kernel writes every field; the host need not clear any.
struct Report {
  u32 searched;  ///< Nonces [first, first + searched) were hashed.
  u32 found;     ///< How many of them passed the filter. The first kMaxHits to be found are in `hits`.
  u64 busy_ns;   ///< From the first block's start to the last block's end, by the card's clock.
  Hit hits[kMaxHits];
};

/// What an external layer adds to the lanes. external.cuh says what `tops` are for.
struct LayerConstants {
  u64 lanes[kWidth];
  u32 tops[kWidth];
};

/// The one argument of every kernel. Pointers are device addresses.
struct Launch {
  u64 first_round[kWidth];     ///< NonceLine::first_round().
  LayerConstants first_layer;  ///< What the ten lanes that stay put give the first external layer, with its constants.
  u64 threshold;               ///< A nonce is a hit if its top bits are at most this.
  u64 seal_below;              ///< A hit with top bits under this cuts the batch short.
  u32 first;
  u32 count;
  /// The batch is also cut short once *current_epoch, a word of mapped host memory, differs from `epoch`.
  u32 epoch;
  const volatile u32* current_epoch;
  const void* table;  ///< A copy of the kernel's Kernel::table(), aligned to 128 bytes.
  Scratch* scratch;
  Report* report;
};

/// Fills in `first_round` and `first_layer`.
void set_line(Launch& launch, const NonceLine& line);

}  // namespace quarry::cuda
