// Four nonces at a time. Only for sources that are compiled with -mavx2.
#pragma once

#include <immintrin.h>

#include "kernels/cpu/packed.hpp"

namespace quarry::cpu {

struct Avx2 {
  using Words = u64 __attribute__((vector_size(32)));

  /// The full products of the low halves.
  static Words multiply(Words a, Words b) { return Words(_mm256_mul_epu32(__m256i(a), __m256i(b))); }
  /// High halves in the low halves' place. A shuffle leaves the shifters, which also multiply, free.
  static Words high_to_low(Words x) { return Words(_mm256_shuffle_epi32(__m256i(x), 0xf5)); }
  /// The low halves of both, as one word.
  static Words join(Words low, Words high) {
    return Words(_mm256_blend_epi32(__m256i(low), _mm256_shuffle_epi32(__m256i(high), 0xa0), 0xaa));
  }

  // AVX2 compares signed words only, so these two work on words with the top bit flipped.

  /// a + b in the field, for b under p.
  static Words add(Words a, Words b) {
    const Words flipped = a ^ kTopBit;
    const Words sum = flipped + b;
    return (sum + epsilon_if_greater(flipped, sum)) ^ kTopBit;
  }
  /// a - b in the field, for b under p.
  static Words subtract(Words a, Words b) {
    const Words flipped = a ^ kTopBit;
    const Words difference = flipped - b;
    return (difference - epsilon_if_greater(difference, flipped)) ^ kTopBit;
  }

 private:
  static constexpr u64 kTopBit = u64{1} << 63;

  /// Comparing the high halves is enough: a wrap by an operand under p always changes them.
  static Words epsilon_if_greater(Words a, Words b) { return Words(_mm256_cmpgt_epi32(__m256i(a), __m256i(b))) >> 32; }
};

}  // namespace quarry::cpu
