// The contract between the shaders and the host code that runs them. launch.glsl is the shaders' side of it.
#pragma once

#include "kernels/nonce_line.hpp"

namespace quarry::vulkan {

/// Specialization constants 0 and 1.
struct Specialization {
  u32 group_size;
  u32 compact;  ///< 1 to keep every loop rolled, for a software renderer: it takes many seconds over long code.
};

/// The push constants of one dispatch, whose invocation i hashes nonce first + i if i is under count.
struct Launch {
  u64 first_round[kWidth];  ///< NonceLine::first_round().
  u64 threshold;            ///< A nonce is a hit if its top bits are at most this.
  u32 first;
  u32 count;
};
static_assert(sizeof(Launch) <= 128, "no more is guaranteed");

/// The storage buffer at binding 1. Binding 0 is a uniform buffer that holds kSchedule.
struct Report {
  u32 found;  ///< Zero before a batch. The first kMaxHits to be found are in `hits`.
  Hit hits[kMaxHits];
};

}  // namespace quarry::vulkan
