// The CUDA kernels' arithmetic and tables, compiled for the host.
#include <cstring>

#include "kernels/cuda/hash.cuh"
#include "kernels/cuda/integer_rounds.cuh"
#include "kernels/cuda/matrix_rounds.cuh"
#include "kernels/poseidon2.hpp"
#include "tests/support/edges.hpp"
#include "tests/support/test.hpp"

using namespace quarry;
using namespace quarry::cuda;

namespace {

constexpr Felt kF = u64{1} << 32;

Felt value_of(const Product& p) { return Felt(p.x) + Felt(p.y) * kF * kF - p.under.bit - kF * p.over.bit; }
Felt value_of(Sum s) { return Felt(s.x) + kF * kF * s.top; }

State state_of(const Lanes& x) {
  State state;
  std::ranges::copy(x, state.begin());
  return state;
}

/// One nonce's window, multiplied byte by byte. It starts full of rubbish, and spoils what a real one may.
class PlainWindow {
 public:
  PlainWindow() {
    const auto table = matrix_table();
    REQUIRE(table.size() == sizeof table_);
    std::memcpy(&table_, table.data(), sizeof table_);
    std::memset(slots_, 0xa5, sizeof slots_);
  }

  void put(int slot, u64 a, u64 b, u64 c, u64 d) { std::memcpy(slots_[slot], std::array{a, b, c, d}.data(), 32); }
  void put_one(int slot) { slots_[slot][0] = 1; }

  template <int Forms>
  void evaluate(Step step, Sum (&forms)[Forms]) {
    for (int form = 0; form < Forms; ++form) {
      u32 digits[4] = {};
      for (int at = 0; at < 32 * step.slots; ++at) {
        const auto& columns = table_.forms[step.first_form + form][at / 32].bytes[at / 16 % 2];
        for (int n = 0; n < 8; ++n) digits[n / 2] += u32{slots_[at / 32][at % 32]} * columns[n][at % 16] << 8 * (n % 2);
      }
      forms[form] = sum_of_digits(digits);
    }
    std::memset(slots_[step.next_slot], 0x5a, 32);
  }

 private:
  MatrixTable table_{};
  u8 slots_[kWindowSlots][32]{};
};

}  // namespace

TEST_CASE("products are exact at every carry edge") {
  const auto words = test::edge_words(100);
  for (const u64 a : words) {
    CAPTURE(a);
    REQUIRE(value_of(square(a)) == Felt(a) * a);
    for (const u64 b : words) REQUIRE(value_of(multiply(a, b)) == Felt(a) * b);
  }
}

TEST_CASE("a reduced product is right unless its upper word wraps below zero") {
  const auto words = test::edge_words(100);
  for (const u64 a : words) {
    for (const u64 b : words) {
      CAPTURE(a, b);
      const u64 reduced = reduce<Adder::kHalves>(multiply(a, b));
      REQUIRE(reduce<Adder::kWhole>(multiply(a, b)) == reduced);
      const bool wrapped = high(reduced) >= 0xffff'fffd && Felt(reduced) - kEpsilon == Felt(a) * b;
      REQUIRE((Felt(reduced) == Felt(a) * b || wrapped));
    }
  }
}

TEST_CASE("sums are exact at every carry edge") {
  const auto words = test::edge_words(20);
  for (const u64 a : words) {
    CAPTURE(a);
    for (const u32 top : {0u, 1u, 2u, 0xffffu, 0x7fff'ffffu}) REQUIRE(reduce(Sum{a, top}) == value_of(Sum{a, top}));
    for (const u64 b : words) {
      REQUIRE(value_of(Sum{a, 1} + b) == value_of(Sum{a, 1}) + b);
      REQUIRE(value_of(sum_of_digits({low(a), low(b), high(a), high(b)})) == Felt(a) + Felt(b) * 65536);
    }
  }
}

TEST_CASE("the sum of lanes is exact on either adder") {
  const auto words = test::edge_words(20);
  for (std::size_t first = 0; first + kWidth <= words.size(); ++first) {
    Lanes x;
    Felt expected = Felt(7) + kF * kEpsilon;
    for (std::size_t i = 0; i < kWidth; ++i) expected += x[i] = words[first + i];
    for (const Total total :
         {sum_of_lanes<Adder::kHalves>(x, {7, kEpsilon}), sum_of_lanes<Adder::kWhole>(x, {7, kEpsilon})}) {
      REQUIRE(kF * total.upper + total.lower == expected);
    }
  }
}

TEST_CASE("the external layer finds its overflow when the estimate is at its best and at its worst") {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 3000; ++trial) {
    // The 18 bits under each top are all clear, all set, or random.
    const auto draw = [&](u64 unseen) {
      return trial % 3 == 0 ? random() & ~unseen : random() | (trial % 3 == 1 ? unseen : 0);
    };
    Lanes x;
    State constants;
    for (u64& lane : x) lane = draw(u64{0x3ffff} << 40);
    for (Felt& constant : constants) constant = draw(u64{0xffff} << 40);
    State expected = quarry::external_layer(state_of(x));
    for (std::size_t i = 0; i < kWidth; ++i) expected[i] += constants[i];
    cuda::external_layer(x, layer_constants(constants));
    REQUIRE(state_of(x) == expected);
  }
}

TEST_CASE("both kinds of partial rounds agree with the plain ones") {
  PlainWindow window;
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 20; ++trial) {
    Lanes by_integers, by_matrices;
    for (std::size_t i = 0; i < kWidth; ++i) by_integers[i] = by_matrices[i] = random();
    State expected = quarry::external_layer(state_of(by_integers));
    for (const Felt constant : kPartialConstants) {
      expected[0] = quarry::sbox(expected[0] + constant);
      expected = internal_layer(expected);
    }
    for (std::size_t i = 0; i < kWidth; ++i) expected[i] += kFullConstants[kHalfRounds][i];

    integer_rounds(by_integers);
    matrix_rounds(by_matrices, window);
    REQUIRE(state_of(by_integers) == expected);
    REQUIRE(state_of(by_matrices) == expected);
  }
}

TEST_CASE("the per-nonce template gives the exact top bits, at both ends of a line") {
  const NonceLine line(PreHash{{7}}, SealPrefix{{9}});
  Launch launch{};
  set_line(launch, line);
  PlainWindow window;
  for (u32 i = 0; i < 20; ++i) {
    const u32 nonce = i % 2 == 0 ? i : kLineLength - i;
    const u64 lane = __builtin_bswap64(line.exact_top_bits(nonce));
    REQUIRE(first_lane<Rounds::kRolled>(launch, nonce, integer_rounds) == lane);
    REQUIRE(first_lane<Rounds::kUnrolled>(launch, nonce, [&](Lanes& x) { matrix_rounds(x, window); }) == lane);
  }
}
