// A lane type's operations behind a plain function, so that code for any processor can test it.
#pragma once

#include "kernels/field.hpp"

namespace quarry::test {

/// Each field has a word for every one of kCases cases.
struct LaneCases {
  static constexpr u32 kCases = 8;
  u64 a[kCases];
  u64 b[kCases];
  u64 factor;

  u64 product[kCases];     ///< a b
  u64 square[kCases];      ///< a a
  u64 pair[kCases];        ///< a + b
  u64 longest[kCases];     ///< a + (kMaxTerms - 1) b
  u64 times_plus[kCases];  ///< a factor + kMaxTerms b
};

void evaluate_scalar(LaneCases& cases);
void evaluate_avx2(LaneCases& cases);
void evaluate_avx512(LaneCases& cases);

}  // namespace quarry::test
