// One nonce's two permutations: the template from which every CUDA kernel is made.
#pragma once

#include "kernels/cuda/external.cuh"
#include "kernels/cuda/field.cuh"

namespace quarry::cuda {

inline constexpr int kFullRounds = 2 * kHalfRounds;

/// Each external layer adds the constants of the round that follows it.
struct FullConstants {
  LayerConstants before[kFullRounds];
  LayerConstants padding;
};

constexpr FullConstants make_full_constants() {
  FullConstants constants{.padding = layer_constants(kPadding)};
  for (int round = 0; round < kFullRounds; ++round) constants.before[round] = layer_constants(kFullConstants[round]);
  return constants;
}

QUARRY_TABLE FullConstants kFull = make_full_constants();

QUARRY_DEVICE void sboxes(Lanes& x) {
#pragma unroll
  for (u64& lane : x) lane = sbox(lane);
}

enum class Rounds { kRolled, kUnrolled };

/// Lane 0 after the fourth permutation, for one nonce of the launch's line (see nonce_line.hpp).
/// Rolled, the full rounds read their constants by index; unrolled, the constants are part of the instructions.
template <Rounds Form, class PartialRounds>
QUARRY_DEVICE u64 first_lane(const Launch& launch, u32 nonce, const PartialRounds& partial_rounds) {
  // Round 0 of the third permutation. The two sums stay within 64 bits, but for one line in 2^31.
  Lanes x = {};
  x[kRisingLane] = sbox(launch.first_round[kRisingLane] + mul_wide(nonce, kLaneStep));
  x[kFallingLane] = sbox(launch.first_round[kFallingLane] - mul_wide(nonce, kLaneStep));
  external_layer(x, launch.first_layer);

#pragma unroll 1
  for (int permutation = 3; permutation <= 4; ++permutation) {
    if (permutation == 4) {
      // The third permutation's last layer, then the fourth as far as the end of its round 0.
      external_layer(x, kFull.padding);
      external_layer(x, kFull.before[0]);
      sboxes(x);
      external_layer(x, kFull.before[1]);
    }
    [[maybe_unused]] constexpr int kUnroll = Form == Rounds::kUnrolled ? kFullRounds : 1;
#pragma unroll kUnroll
    for (int next = 2; next <= kFullRounds; ++next) {
      sboxes(x);
      if (next == kHalfRounds) {
        partial_rounds(x);
      } else if (next < kFullRounds) {
        external_layer(x, kFull.before[next]);
      }
    }
  }
  constexpr LayerConstants kNothing = layer_constants({});
  external_layer(x, kNothing);
  return x[0];
}

}  // namespace quarry::cuda
