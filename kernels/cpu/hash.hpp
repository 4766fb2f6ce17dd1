// The CPU kernel, over a lane type that holds one lane of the state for Lane::kNonces nonces. It drops no carry.
//
// A Lane holds any 64-bit representative, and offers:
//   Lane(word), load, store        the same word for every nonce; a word for each
//   a * b, a.squared()
//   Lane::Sum, +, sum.reduced()    a sum of up to kMaxTerms lanes, with its reduction put off
//   a.times_plus(factor, sum)      for a factor whose halves are both at most kMaxFactorHalf
//
// This header is compiled for instruction sets that the processor may lack. The linker keeps any one copy of an inline
// function, so the code here calls none at run time that does not depend on Lane: not even std::array's.
#pragma once

#include <algorithm>

#include "kernels/cpu/catalog.hpp"

namespace quarry::cpu {

inline constexpr u32 kMaxTerms = 64;
inline constexpr u64 kMaxFactorHalf = kEpsilon - kMaxTerms;

static_assert(std::ranges::all_of(kDiagonal, [](Felt factor) {
  return (factor.value() & kEpsilon) <= kMaxFactorHalf && factor.value() >> 32 <= kMaxFactorHalf;
}));

/// The parameters as plain words.
struct Constants {
  u64 full[2 * kHalfRounds][kWidth]{};
  u64 partial[kPartialRounds + 1]{};  ///< Ends with a zero: each partial round adds the next one's constant.
  u64 before_partial[kWidth]{};
  u64 diagonal[kWidth]{};
  u64 padding[kWidth]{};
  u64 zeros[kWidth]{};

  consteval Constants() {
    for (std::size_t i = 0; i < kWidth; ++i) {
      for (std::size_t round = 0; round < 2 * kHalfRounds; ++round) full[round][i] = kFullConstants[round][i].value();
      diagonal[i] = kDiagonal[i].value();
      padding[i] = kPadding[i].value();
    }
    for (std::size_t round = 0; round < kPartialRounds; ++round) partial[round] = kPartialConstants[round].value();
    before_partial[0] = partial[0];
  }
};

inline constexpr Constants kConstants;

template <class Lane>
class Sponge {
  using Sum = typename Lane::Sum;

 public:
  /// Kernel::hash.
  static void hash(const u64* first_round, u32 first, u64* out) {
    for (u32 done = 0; done < kRun; done += Lane::kNonces) {
      Sponge sponge(first_round, first + done);
      sponge.finish_permutation();
      sponge.mix(kConstants.padding);
      sponge.mix(kConstants.full[0]);
      sponge.substitute();
      sponge.finish_permutation();
      sponge.mix(kConstants.zeros);
      sponge.lanes_[0].store(out + done);
    }
  }

 private:
  /// The state after the S-boxes of the first round.
  Sponge(const u64* first_round, u32 first) {
    u64 rise[Lane::kNonces];
    u64 fall[Lane::kNonces];
    for (u32 i = 0; i < Lane::kNonces; ++i) {
      rise[i] = u64{kLaneStep} * (first + i);
      fall[i] = kModulus - rise[i];
    }
    for (std::size_t i = 0; i < kWidth; ++i) lanes_[i] = Lane(first_round[i]);
    lanes_[kRisingLane] = sbox((Sum(lanes_[kRisingLane]) + Lane::load(rise)).reduced());
    lanes_[kFallingLane] = sbox((Sum(lanes_[kFallingLane]) + Lane::load(fall)).reduced());
  }

  static Lane sbox(Lane x) {
    const Lane square = x.squared();
    return (square * x) * square.squared();
  }

  /// From after the first round's S-boxes to after the last round's.
  void finish_permutation() {
    for (std::size_t round = 1; round < 2 * kHalfRounds; ++round) {
      if (round == kHalfRounds) {
        mix(kConstants.before_partial);
        partial_rounds();
        add(kConstants.full[round]);
      } else {
        mix(kConstants.full[round]);
      }
      substitute();
    }
  }

  /// Every lane's S-box, a step at a time: one S-box is a chain too long for the processor to see past.
  [[gnu::noinline, gnu::flatten]] void substitute() {
    Lane squares[kWidth];
#pragma GCC unroll 12
    for (std::size_t i = 0; i < kWidth; ++i) squares[i] = lanes_[i].squared();
#pragma GCC unroll 12
    for (std::size_t i = 0; i < kWidth; ++i) lanes_[i] = lanes_[i] * squares[i];
#pragma GCC unroll 12
    for (Lane& square : squares) square = square.squared();
#pragma GCC unroll 12
    for (std::size_t i = 0; i < kWidth; ++i) lanes_[i] = lanes_[i] * squares[i];
  }

  void add(const u64* constants) {
    for (std::size_t i = 0; i < kWidth; ++i) lanes_[i] = (Sum(lanes_[i]) + Lane(constants[i])).reduced();
  }

  /// The external layer, then `constants` added.
  [[gnu::noinline, gnu::flatten]] void mix(const u64* constants) {
    Sum blocks[kWidth];
#pragma GCC unroll 3
    for (std::size_t at = 0; at < kWidth; at += 4) {
      const Sum a = lanes_[at], b = lanes_[at + 1], c = lanes_[at + 2], d = lanes_[at + 3];
      const Sum ab = a + b, cd = c + d, all = ab + cd, all_b = all + b, all_d = all + d;
      blocks[at] = all_b + ab;
      blocks[at + 1] = all_b + c + c;
      blocks[at + 2] = all_d + cd;
      blocks[at + 3] = all_d + a + a;
    }
#pragma GCC unroll 4
    for (std::size_t row = 0; row < 4; ++row) {
      const Sum column = blocks[row] + blocks[row + 4] + blocks[row + 8];
#pragma GCC unroll 3
      for (std::size_t i = row; i < kWidth; i += 4) lanes_[i] = (blocks[i] + column + Lane(constants[i])).reduced();
    }
  }

  /// Lane 0 comes with its first constant added. Each round's S-box is a chain of three products, so it is spread
  /// among the other lanes' products of the round before, which do not wait for it.
  [[gnu::noinline, gnu::flatten]] void partial_rounds() {
    Lane output = sbox(lanes_[0]);
    Sum others;
    for (std::size_t i = 1; i < kWidth; ++i) others = others + lanes_[i];
    for (std::size_t round = 0; round < kPartialRounds; ++round) {
      const Sum total = others + output;
      others = {};
      const auto advance = [&](std::size_t from, std::size_t to) {
#pragma GCC unroll 3
        for (std::size_t i = from; i < to; ++i) {
          lanes_[i] = lanes_[i].times_plus(kConstants.diagonal[i], total);
          others = others + lanes_[i];
        }
      };
      const Lane input = output.times_plus(kConstants.diagonal[0], total + Lane(kConstants.partial[round + 1]));
      advance(1, 4);
      const Lane square = input.squared();
      advance(4, 7);
      const Lane cube = square * input, fourth = square.squared();
      advance(7, 9);
      output = cube * fourth;
      advance(9, kWidth);
      lanes_[0] = input;
    }
  }

  Lane lanes_[kWidth];
};

}  // namespace quarry::cpu
