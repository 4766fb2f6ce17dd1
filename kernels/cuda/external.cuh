// The external layer, on limbs. A row's entries add up to 28, so limbs under 2^34 stay under 2^39 and never carry.
#pragma once

#include <bit>

#include "kernels/cuda/field.cuh"
#include "kernels/parameters.hpp"

namespace quarry::cuda {

/// A limb that the integer pipes add, at two instructions for a sum of two or three.
struct IntegerLimb {
  u64 bits;

  friend QUARRY_DEVICE IntegerLimb sum(IntegerLimb a, IntegerLimb b) { return {a.bits + b.bits}; }
  friend QUARRY_DEVICE IntegerLimb sum(IntegerLimb a, IntegerLimb b, IntegerLimb c) {
    return {add_wrapping(a.bits, b.bits, c.bits)};
  }
  friend QUARRY_DEVICE IntegerLimb plus_twice(IntegerLimb a, IntegerLimb b) { return sum(b, a, b); }

  /// M4 in seven sums.
  friend QUARRY_DEVICE void mix_block(IntegerLimb& x0, IntegerLimb& x1, IntegerLimb& x2, IntegerLimb& x3) {
    const IntegerLimb u = plus_twice(sum(x0, x2, x3), x1);
    const IntegerLimb v = {add_sub_wrapping(u.bits, x3.bits, x1.bits)};
    const IntegerLimb y0 = sum(u, x0, x1), y1 = plus_twice(u, x2), y2 = sum(v, x2, x3), y3 = plus_twice(v, x0);
    x0 = y0, x1 = y1, x2 = y2, x3 = y3;
  }
};

/// A limb that the FP64 pipe adds, which on a data-centre card would otherwise idle beside the S-boxes. An integer
/// under 2^52, read as a double, is a subnormal of the same value in units of 2^-1074. Those add exactly, and at full
/// speed, so there is nothing to convert.
struct DoubleLimb {
  u64 bits;

  QUARRY_DEVICE double real() const { return std::bit_cast<double>(bits); }
  static QUARRY_DEVICE DoubleLimb of(double real) { return {std::bit_cast<u64>(real)}; }

  friend QUARRY_DEVICE DoubleLimb sum(DoubleLimb a, DoubleLimb b) { return of(a.real() + b.real()); }
  friend QUARRY_DEVICE DoubleLimb sum(DoubleLimb a, DoubleLimb b, DoubleLimb c) { return sum(sum(a, b), c); }
  friend QUARRY_DEVICE DoubleLimb plus_twice(DoubleLimb a, DoubleLimb b) {
    return of(__builtin_fma(b.real(), 2, a.real()));
  }

  /// M4 in nine operations.
  friend QUARRY_DEVICE void mix_block(DoubleLimb& x0, DoubleLimb& x1, DoubleLimb& x2, DoubleLimb& x3) {
    const DoubleLimb p = sum(x0, x1), q = sum(x2, x3), u = sum(p, q, x1), v = sum(p, q, x3);
    const DoubleLimb y1 = plus_twice(u, x2), y3 = plus_twice(v, x0);
    x0 = sum(u, p), x1 = y1, x2 = sum(v, q), x3 = y3;
  }
};

/// One limb of every lane: the external matrix times `x`, plus `constants`.
template <class Limb>
QUARRY_DEVICE void mix(Limb (&x)[kWidth], const u64 (&constants)[kWidth]) {
#pragma unroll
  for (std::size_t i = 0; i < kWidth; i += 4) mix_block(x[i], x[i + 1], x[i + 2], x[i + 3]);
#pragma unroll
  for (std::size_t column = 0; column < 4; ++column) {
    const Limb total = sum(x[column], x[column + 4], x[column + 8]);
#pragma unroll
    for (std::size_t i = column; i < kWidth; i += 4) x[i] = sum(x[i], total, Limb{constants[i]});
  }
}

struct LayerConstants {
  u64 lower[kWidth];
  u64 upper[kWidth];
};

/// out = the external matrix times `in`, plus `constants`.
template <class Limb>
QUARRY_DEVICE void external_layer(const Limbs (&in)[kWidth], const LayerConstants& constants, u64 (&out)[kWidth]) {
  Limb lower[kWidth], upper[kWidth];
#pragma unroll
  for (std::size_t i = 0; i < kWidth; ++i) lower[i] = {in[i].lower}, upper[i] = {in[i].upper};
  mix(lower, constants.lower);
  mix(upper, constants.upper);
#pragma unroll
  for (std::size_t i = 0; i < kWidth; ++i) out[i] = fold({lower[i].bits, upper[i].bits});
}

}  // namespace quarry::cuda
