// The linear steps of one nonce's two permutations, and the constants that each adds.
//
// A step takes the S-box outputs of one full round to the S-box inputs of the next:
//
//   0 1 2    external layers          8          the second permutation's first external layer
//   3        partial rounds           9 10 11    external layers
//   4 5 6    external layers          12         partial rounds
//   7        last layer and padding   13 14 15   external layers
//                                     16         the last layer, of which only lane 0 is read
//
// No S-boxes lie between steps 7 and 8.
#pragma once

#include "kernels/cuda/external.cuh"
#include "kernels/nonce_line.hpp"

#ifdef __CUDACC__
#define QUARRY_TABLE __constant__ constexpr
#else
#define QUARRY_TABLE inline constexpr
#endif

namespace quarry::cuda {

inline constexpr int kPaddingStep = 7;
inline constexpr int kLastStep = 16;

constexpr bool is_partial_step(int step) { return step == 3 || step == 12; }

constexpr Limbs constant_limbs(Felt x) { return {x.value() & 0xffff'ffff, x.value() >> 32}; }

struct Schedule {
  LayerConstants steps[kLastStep + 1];
  /// What each partial round adds to its sum of lanes.
  Limbs partial[kPartialRounds];
};

constexpr Schedule make_schedule() {
  Schedule schedule{};

  // A partial round's constant is cheapest as one more term in the sum of lanes. That offsets the other lanes too, so
  // work back from the offsets that the next full round wants, to those that the external layer before must supply.
  State inverses;
  for (std::size_t i = 1; i < kWidth; ++i) inverses[i] = inverse(kDiagonal[i]);
  State offsets = kFullConstants[kHalfRounds];
  for (std::size_t round = kPartialRounds; round-- > 0;) {
    Felt term = offsets[0];
    for (std::size_t i = 1; i < kWidth; ++i) {
      offsets[i] = (offsets[i] - offsets[0]) * inverses[i];
      term = term - offsets[i];
    }
    schedule.partial[round] = constant_limbs(term);
    offsets[0] = kPartialConstants[round];
  }

  Felt bias;
  for (std::size_t column = 0; column < kWidth; ++column) bias += Felt(kSplitBias) * external_entry(0, column);
  for (int step = 0; step <= kLastStep; ++step) {
    const State constants = step == kLastStep       ? State{}
                            : step == kPaddingStep  ? kPadding
                            : is_partial_step(step) ? offsets
                                                    : kFullConstants[step < kPaddingStep ? step + 1 : step - 8];
    for (std::size_t i = 0; i < kWidth; ++i) {
      const Limbs limbs = constant_limbs(constants[i] - bias);
      schedule.steps[step].lower[i] = limbs.lower;
      schedule.steps[step].upper[i] = limbs.upper;
    }
  }
  return schedule;
}

QUARRY_TABLE Schedule kSchedule = make_schedule();

}  // namespace quarry::cuda
