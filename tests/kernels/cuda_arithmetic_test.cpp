// The CUDA kernels' arithmetic, compiled for the host.
#include "kernels/cuda/hash.cuh"
#include "kernels/cuda/integer_rounds.cuh"
#include "tests/support/edges.hpp"
#include "tests/support/test.hpp"

using namespace quarry;
using namespace quarry::cuda;

namespace {

constexpr Felt kF = u64{1} << 32;

Felt value_of(const Product& p) { return Felt(p.x) + Felt(p.y) * kF * kF - p.under.bit - kF * p.over.bit; }
Felt value_of(Limbs x) { return Felt(x.lower) + kF * x.upper; }

}  // namespace

TEST_CASE("products and their limbs are exact at every carry edge") {
  const auto words = test::edge_words(100);
  for (const u64 a : words) {
    CAPTURE(a);
    REQUIRE(value_of(square(a)) == Felt(a) * a);
    REQUIRE(value_of(split(a)) == Felt(a) + kSplitBias);
    for (const u64 b : words) {
      CAPTURE(b);
      const Limbs limbs = split(multiply(a, b));
      REQUIRE(value_of(multiply(a, b)) == Felt(a) * b);
      REQUIRE(value_of(limbs) == Felt(a) * b + kSplitBias);
      REQUIRE((limbs.lower | limbs.upper) >> 34 == 0);
    }
  }
}

TEST_CASE("a reduction is right unless its upper word wraps below zero") {
  const auto words = test::edge_words(200);
  for (const u64 a : words) {
    for (const u64 b : words) {
      CAPTURE(a, b);
      const u64 reduced = reduce(multiply(a, b));
      const bool wrapped = high(reduced) >= 0xffff'fffd && Felt(reduced) - kEpsilon == Felt(a) * b;
      REQUIRE((Felt(reduced) == Felt(a) * b || wrapped));
    }
  }
}

TEST_CASE("folding a third word is exact") {
  for (const u64 x : test::edge_words(100)) {
    for (const u32 top : {0u, 1u, 2u, 0xffffu, 0x7fff'ffffu}) REQUIRE(Felt(fold(x, top)) == Felt(x) + kF * kF * top);
  }
}

TEST_CASE("the per-nonce template gives the exact top bits, on either pipe") {
  const NonceLine line(PreHash{{7}}, SealPrefix{{9}});
  u64 first_round[kWidth];
  for (std::size_t i = 0; i < kWidth; ++i) first_round[i] = line.first_round()[i].value();
  for (u32 i = 0; i < 100; ++i) {
    const u32 nonce = i % 2 == 0 ? i : kLineLength - i;
    const u64 lane = __builtin_bswap64(line.exact_top_bits(nonce));
    REQUIRE(first_lane<IntegerLimb, 1>(first_round, nonce, IntegerRounds<1>{}) == lane);
    REQUIRE(first_lane<DoubleLimb, 1>(first_round, nonce, IntegerRounds<1>{}) == lane);
  }
}
