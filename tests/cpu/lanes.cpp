// Compiled once for each instruction set.
#include "tests/cpu/lanes.hpp"

#include "kernels/cpu/hash.hpp"

#if defined(QUARRY_LANES_avx512)
#include "kernels/cpu/avx512.hpp"
using Lane = quarry::cpu::Packed<quarry::cpu::Avx512>;
#elif defined(QUARRY_LANES_avx2)
#include "kernels/cpu/avx2.hpp"
using Lane = quarry::cpu::Packed<quarry::cpu::Avx2>;
#else
#include "kernels/cpu/scalar.hpp"
using Lane = quarry::cpu::Scalar;
#endif

void quarry::test::QUARRY_EVALUATE(LaneCases& cases) {
  for (u32 i = 0; i < LaneCases::kCases; i += Lane::kNonces) {
    const Lane a = Lane::load(cases.a + i), b = Lane::load(cases.b + i);
    Lane::Sum many;
    for (u32 terms = 1; terms < cpu::kMaxTerms; ++terms) many = many + b;
    (a * b).store(cases.product + i);
    a.squared().store(cases.square + i);
    (Lane::Sum(a) + b).reduced().store(cases.pair + i);
    (many + a).reduced().store(cases.longest + i);
    a.times_plus(cases.factor, many + b).store(cases.times_plus + i);
  }
}
