// The partial rounds on the integer pipes.
#pragma once

#include <utility>

#include "kernels/cuda/schedule.cuh"

namespace quarry::cuda {

/// A constant as x + y f^2.
struct Factor {
  u32 x;
  u32 y;
};

constexpr Factor make_factor(Felt d) {
  // d0 + d1 f = (d0 + d1) + d1 f^2, since f = 1 + f^2. The same goes for a carry out of the first word.
  const u64 d1 = d.value() >> 32, sum = (d.value() & 0xffff'ffff) + d1, carry = sum >> 32;
  return {static_cast<u32>(sum + carry), static_cast<u32>(d1 + carry)};
}

/// kDiagonal[Lane] * a + total, for limbs under 2^37. As a0 d + a1 (d f), it costs what any product does, `total`
/// included.
template <std::size_t Lane>
QUARRY_DEVICE u64 internal_row(u64 a, Limbs total) {
  constexpr Factor d = make_factor(kDiagonal[Lane]), df = make_factor(kDiagonal[Lane] * (u64{1} << 32));
  static_assert(d.x < 0xffff'ff00 && d.y < 0xffff'ff00, "the first multiply of each pair must not carry");
  const auto x = mad_wide(high(a), df.x, mad_wide(low(a), d.x, total.lower + total.upper).value);
  const auto y = mad_wide(high(a), df.y, mad_wide(low(a), d.y, total.upper).value, x.carry);
  return reduce(Product{x.value, y.value, {}, y.carry});
}

template <std::size_t... Lane>
QUARRY_DEVICE void partial_round(u64 (&state)[kWidth], Limbs constant, std::index_sequence<Lane...>) {
  state[0] = reduce(seventh_power(state[0]));
  Limbs total = constant;
#pragma unroll
  for (std::size_t i = kWidth; i > 0; i -= 2) {
    total = {add_wrapping(total.lower, u64{low(state[i - 1])}, u64{low(state[i - 2])}),
             add_wrapping(total.upper, u64{high(state[i - 1])}, u64{high(state[i - 2])})};
  }
  ((state[Lane] = internal_row<Lane>(state[Lane], total)), ...);
}

/// A partial step, lane by lane. `Unroll` rounds go in one turn of the loop.
template <int Unroll>
struct IntegerRounds {
  /// It starts from the S-box inputs of the first partial round.
  static constexpr bool kIncludesExternalLayer = false;

  QUARRY_DEVICE void operator()(u64 (&state)[kWidth]) const {
#pragma unroll Unroll
    for (std::size_t round = 0; round < kPartialRounds; ++round) {
      partial_round(state, kSchedule.partial[round], std::make_index_sequence<kWidth>{});
    }
  }
};

}  // namespace quarry::cuda
