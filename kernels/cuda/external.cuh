// The external layer, with no carry ever collected.
//
// A row's entries add up to 28, so its sum is A + t 2^64 with t under 29. Wrapping 64-bit additions give A. The same
// matrix on only the top six bits of each lane gives the whole sum to within 2^63, and that and A leave one choice of
// t. Four such tops fit a register, so the estimate is a few byte dot products, on a pipe that the additions leave
// idle.
#pragma once

#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/ptx.cuh"

namespace quarry::cuda {

using Lanes = u64[kWidth];

/// In units of 2^56, the estimate falls short by less than 4 for each of the 28 entries, and 1 for the constant.
inline constexpr u32 kEstimateSlack = 4 * 28 + 1;

constexpr LayerConstants layer_constants(const State& constants) {
  LayerConstants layer{};
  for (std::size_t i = 0; i < kWidth; ++i) {
    layer.lanes[i] = constants[i].value();
    layer.tops[i] = static_cast<u32>(constants[i].value() >> 56) + kEstimateSlack;
  }
  return layer;
}

/// A row of M4 as four bytes, times 4 for the two bits that a top leaves out.
constexpr u32 packed_row(std::size_t row) {
  u32 packed = 0;
  for (std::size_t i = 0; i < 4; ++i) packed |= static_cast<u32>(4 * external_entry(row, 4 + i)) << 8 * i;
  return packed;
}

/// The top six bits of four lanes, one to a byte. Four of these words can be added.
QUARRY_DEVICE u32 tops_of(const u64* x) {
  const u32 first = pick_bytes(high(x[0]), high(x[1]), 0x73), second = pick_bytes(high(x[2]), high(x[3]), 0x73);
  return pick_bytes(first, second, 0x5410) >> 2 & 0x3f3f'3f3f;
}

/// M4 on four lanes, modulo 2^64, in seven sums.
QUARRY_DEVICE void mix_block(u64* x) {
  const u64 u = add_wrapping(x[1], add_wrapping(x[0], x[2], x[3]), x[1]);  // 1 2 1 1
  const u64 v = add_sub_wrapping(u, x[3], x[1]);                           // 1 1 1 2
  const u64 y[4] = {add_wrapping(u, x[0], x[1]), add_wrapping(x[2], u, x[2]), add_wrapping(v, x[2], x[3]),
                    add_wrapping(x[0], v, x[0])};
#pragma unroll
  for (int i = 0; i < 4; ++i) x[i] = y[i];
}

/// A + t 2^64 as one word, from A and an estimate of the sum over 2^56 that is up to 255 too high.
/// t f^2 = t f - t, and neither word's carry is kept: wrong with a chance of 2t / 2^32.
QUARRY_DEVICE u64 unwrap(u64 wrapped, u32 estimate) {
  const u32 t_in_byte_1 = dot_bytes(high(wrapped), 0xff00'0000, estimate);
  const u32 lower = dot_bytes(t_in_byte_1, 0xff00, low(wrapped));
  // A shift and an addition are one instruction on the adder of halves alone.
  return join(lower, kAdder == Adder::kHalves ? high(wrapped) + (t_in_byte_1 >> 8)
                                              : dot_bytes(t_in_byte_1, 0x0100, high(wrapped)));
}

/// x = the external matrix times x, plus the constants.
QUARRY_DEVICE void external_layer(Lanes& x, const LayerConstants& constants) {
  const u32 tops[3] = {tops_of(x), tops_of(x + 4), tops_of(x + 8)};
  const u32 all_tops = tops[0] + tops[1] + tops[2];
#pragma unroll
  for (std::size_t i = 0; i < kWidth; i += 4) mix_block(x + i);
#pragma unroll
  for (std::size_t row = 0; row < 4; ++row) {
    const u64 total = add_wrapping(x[row], x[row + 4], x[row + 8]);
#pragma unroll
    for (std::size_t i = row; i < kWidth; i += 4) {
      x[i] = unwrap(add_wrapping(x[i], total, constants.lanes[i]),
                    dot_bytes(tops[i / 4] + all_tops, packed_row(row), constants.tops[i]));
    }
  }
}

}  // namespace quarry::cuda
