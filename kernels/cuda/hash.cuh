// One nonce's two permutations: the template from which every CUDA kernel is made.
#pragma once

#include "kernels/cuda/schedule.cuh"

namespace quarry::cuda {

/// Lane 0 after the fourth permutation, for `nonce` of a line (see nonce_line.hpp).
/// `Limb` chooses the pipe for the external layers, and `partial_rounds` the unit for the partial ones.
template <class Limb, int Unroll, class PartialRounds>
QUARRY_DEVICE u64 first_lane(const u64 (&first_round)[kWidth], u32 nonce, const PartialRounds& partial_rounds) {
  Limbs limbs[kWidth];
#pragma unroll
  for (std::size_t i = 0; i < kWidth; ++i) limbs[i] = split(first_round[i]);
  // Neither sum wraps, but for one line in 2^32.
  limbs[kRisingLane] = split(seventh_power(first_round[kRisingLane] + mul_wide(nonce, kLaneStep)));
  limbs[kFallingLane] = split(seventh_power(first_round[kFallingLane] - mul_wide(nonce, kLaneStep)));

  u64 state[kWidth];
#pragma unroll Unroll
  for (int step = 0; step < kLastStep; ++step) {
    if (PartialRounds::kIncludesExternalLayer && is_partial_step(step)) {
#pragma unroll
      for (std::size_t i = 0; i < kWidth; ++i) state[i] = fold(limbs[i]);
    } else {
      external_layer<Limb>(limbs, kSchedule.steps[step], state);
    }
    if (is_partial_step(step)) partial_rounds(state);
    if (step == kPaddingStep) {
#pragma unroll
      for (std::size_t i = 0; i < kWidth; ++i) limbs[i] = split(state[i]);
    } else {
#pragma unroll
      for (std::size_t i = 0; i < kWidth; ++i) limbs[i] = split(seventh_power(state[i]));
    }
  }
  external_layer<Limb>(limbs, kSchedule.steps[kLastStep], state);
  return state[0];
}

}  // namespace quarry::cuda
