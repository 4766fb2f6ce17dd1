// The partial rounds on the integer pipes.
#pragma once

#include <utility>

#include "kernels/cuda/external.cuh"
#include "kernels/cuda/field.cuh"

namespace quarry::cuda {

/// lower + upper f: a sum of lanes, taken word by word.
struct Total {
  u64 lower;
  u64 upper;
};

struct PartialConstants {
  LayerConstants entry;         ///< For the external layer before the first round.
  Total terms[kPartialRounds];  ///< What each round adds to its sum of lanes.
};

/// A round's constant is free as a thirteenth term in the sum of lanes. That offsets every lane, not only lane 0, so
/// work back from the offsets that the next full round wants to those that the layer before the first round must
/// supply.
constexpr PartialConstants make_partial_constants() {
  PartialConstants constants{};
  State inverses;
  for (std::size_t i = 1; i < kWidth; ++i) inverses[i] = inverse(kDiagonal[i]);
  State offsets = kFullConstants[kHalfRounds];
  for (std::size_t round = kPartialRounds; round-- > 0;) {
    Felt term = offsets[0];
    for (std::size_t i = 1; i < kWidth; ++i) {
      offsets[i] = (offsets[i] - offsets[0]) * inverses[i];
      term = term - offsets[i];
    }
    constants.terms[round] = {term.value() & 0xffff'ffff, term.value() >> 32};
    offsets[0] = kPartialConstants[round];
  }
  constants.entry = layer_constants(offsets);
  return constants;
}

QUARRY_TABLE PartialConstants kPartial = make_partial_constants();

/// A constant, as x + y f^2.
struct Factor {
  u32 x;
  u32 y;
};

constexpr Factor make_factor(Felt d) {
  // d0 + d1 f = (d0 + d1) + d1 f^2, since f = 1 + f^2. The same goes for a carry out of the first word.
  const u64 d1 = d.value() >> 32, sum = (d.value() & 0xffff'ffff) + d1, carry = sum >> 32;
  return {static_cast<u32>(sum + carry), static_cast<u32>(d1 + carry)};
}

/// kDiagonal[Lane] a + total. Taken as a0 d + a1 (d f), it is a Product as it stands, and the total rides in the
/// addends.
template <std::size_t Lane>
QUARRY_DEVICE u64 internal_row(u64 a, Total total) {
  constexpr Factor d = make_factor(kDiagonal[Lane]), df = make_factor(kDiagonal[Lane] * (u64{1} << 32));
  static_assert(d.x < 0xffff'ff00 && d.y < 0xffff'ff00, "the first multiply of each pair must not carry");
  const auto x = mad_wide(high(a), df.x, mad_wide(low(a), d.x, total.lower + total.upper).value);
  const auto y = mad_wide(high(a), df.y, mad_wide(low(a), d.y, total.upper).value, x.carry);
  return reduce(Product{x.value, y.value, {}, y.carry});
}

/// `term`, whose words are under 2^32, plus every lane. Lane 0 comes last, so that the rest need not wait for its
/// S-box.
template <Adder Kind = kAdder>
QUARRY_DEVICE Total sum_of_lanes(const Lanes& x, Total term) {
  if constexpr (Kind == Adder::kHalves) {
#pragma unroll
    for (std::size_t i = kWidth; i > 0; i -= 2) {
      term = {add_wrapping(term.lower, u64{low(x[i - 1])}, u64{low(x[i - 2])}),
              add_wrapping(term.upper, u64{high(x[i - 1])}, u64{high(x[i - 2])})};
    }
    return term;
  } else {
    Sum sum = {join(low(term.lower), low(term.upper)), 0};
#pragma unroll
    for (std::size_t i = kWidth; i > 0; --i) sum = sum + x[i - 1];
    return {low(sum.x), join(high(sum.x), sum.top)};
  }
}

template <std::size_t... Lane>
QUARRY_DEVICE void partial_round(Lanes& x, Total term, std::index_sequence<Lane...>) {
  x[0] = sbox(x[0]);
  const Total total = sum_of_lanes(x, term);
  ((x[Lane] = internal_row<Lane>(x[Lane], total)), ...);
}

/// From the S-box outputs of the fourth full round to the S-box inputs of the fifth.
QUARRY_DEVICE void integer_rounds(Lanes& x) {
  external_layer(x, kPartial.entry);
#pragma unroll 1
  for (int round = 0; round < int{kPartialRounds}; ++round) {
    partial_round(x, kPartial.terms[round], std::make_index_sequence<kWidth>{});
  }
}

}  // namespace quarry::cuda
