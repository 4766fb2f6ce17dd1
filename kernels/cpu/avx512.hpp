// Eight nonces at a time. Only for sources that are compiled with -mavx512f.
#pragma once

#include <immintrin.h>

#include "kernels/cpu/packed.hpp"

namespace quarry::cpu {

/// The operations are those of Avx2. Zero-masking forms with a full mask compile to the plain instructions, whose own
/// intrinsics set off a false warning in GCC 12.
struct Avx512 {
  using Words = u64 __attribute__((vector_size(64)));

  static Words multiply(Words a, Words b) { return Words(_mm512_maskz_mul_epu32(0xff, __m512i(a), __m512i(b))); }
  static Words high_to_low(Words x) { return Words(_mm512_maskz_shuffle_epi32(0xffff, __m512i(x), _MM_PERM_DDBB)); }
  static Words join(Words low, Words high) {
    return Words(_mm512_mask_shuffle_epi32(__m512i(low), 0xaaaa, __m512i(high), _MM_PERM_CCAA));
  }

  static Words add(Words a, Words b) {
    const Words sum = a + b;
    return sum < b ? sum + kEpsilon : sum;
  }
  static Words subtract(Words a, Words b) {
    const Words difference = a - b;
    return a < b ? difference - kEpsilon : difference;
  }
};

}  // namespace quarry::cpu
