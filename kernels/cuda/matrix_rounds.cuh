// The partial rounds on the int8 matrix unit. matrix_table.hpp has the algebra.
#pragma once

#include "kernels/cuda/external.cuh"
#include "kernels/cuda/field.cuh"
#include "kernels/cuda/matrix_table.hpp"

namespace quarry::cuda {

/// From the S-box outputs of the fourth full round to the S-box inputs of the fifth. A Window holds one nonce's slots:
///
///   put(slot, a, b, c, d)    fills a slot
///   put_one(slot)            sets its first byte to 1
///   evaluate(step, sums)     gives the step's forms, and may spoil step.next_slot; the last step may spoil them all
template <class Window>
QUARRY_DEVICE void matrix_rounds(Lanes& x, Window& window) {
#pragma unroll
  for (int slot = 0; slot < kFirstSlots; ++slot) {
    window.put(slot, x[4 * slot], x[4 * slot + 1], x[4 * slot + 2], x[4 * slot + 3]);
  }
#pragma unroll
  for (int pair = 0; pair < kPairs; ++pair) {
    const Step step = window_step(pair);
    Sum forms[2];
    window.put_one(step.slot_of_one);
    window.evaluate(step, forms);
    const u64 x0 = reduce(forms[0]), y0 = sbox(x0);
    const u64 x1 = reduce(forms[1] + y0), y1 = sbox(x1);
    window.put(step.next_slot, x0, y0, x1, y1);
  }
  constexpr Step kLast = window_step(kPairs);
  Sum lanes[kWidth];
  window.put_one(kLast.slot_of_one);
  window.evaluate(kLast, lanes);
#pragma unroll
  for (std::size_t i = 0; i < kWidth; ++i) x[i] = reduce(lanes[i]);
}

}  // namespace quarry::cuda
