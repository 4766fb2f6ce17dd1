// Field arithmetic on a vector of nonces, built from 32-by-32-bit products. kernels/cpu/hash.hpp says what a lane type
// offers. `Isa` supplies `Words`, a vector of u64, and the five operations on it that C++ has no operator for.
#pragma once

#include "kernels/field.hpp"

namespace quarry::cpu {

template <class Isa>
class Packed {
  using Words = typename Isa::Words;

 public:
  static constexpr u32 kNonces = sizeof(Words) / sizeof(u64);

  /// low + 2^32 high. Halves are summed apart, so no addition carries.
  class Sum {
   public:
    Sum() = default;
    Sum(Packed x) : low_(x.words_ & kEpsilon), high_(x.words_ >> 32) {}
    friend Sum operator+(Sum a, Sum b) { return a.low_ += b.low_, a.high_ += b.high_, a; }
    Packed reduced() const { return Packed(Isa::add(high_ << 32, low_ + times_epsilon(high_ >> 32))); }

   private:
    friend Packed;
    Words low_{};
    Words high_{};
  };

  Packed() = default;
  explicit Packed(u64 word) : words_(Words{} + word) {}
  static Packed load(const u64* words) {
    Packed x;
    __builtin_memcpy(&x.words_, words, sizeof(Words));
    return x;
  }
  void store(u64* words) const { __builtin_memcpy(words, &words_, sizeof(Words)); }

  friend Packed operator*(Packed a, Packed b) {
    return product(a.words_, Isa::high_to_low(a.words_), b.words_, Isa::high_to_low(b.words_), {});
  }

  Packed squared() const {
    // The cross term counts twice, so it stands 33 bits up.
    const Words upper = Isa::high_to_low(words_);
    const Words low = Isa::multiply(words_, words_);
    const Words cross = Isa::multiply(words_, upper);
    return reduce(low + (cross << 33), Isa::multiply(upper, upper) + ((cross + (low >> 33)) >> 31));
  }

  Packed times_plus(u64 factor, Sum addend) const {
    return product(words_, words_ >> 32, Words{} + factor, Words{} + (factor >> 32), addend);
  }

 private:
  explicit Packed(Words words) : words_(words) {}

  /// The low half of each word, times 2^64.
  static Words times_epsilon(Words x) { return Isa::multiply(x, Words{} + kEpsilon); }

  /// low + 2^64 high, where 2^96 = -1.
  static Packed reduce(Words low, Words high) {
    return Packed(Isa::add(Isa::subtract(low, high >> 32), times_epsilon(high)));
  }

  /// (a0 + 2^32 a1)(b0 + 2^32 b1) + addend, by long multiplication. Only the operands' low halves are read.
  static Packed product(Words a0, Words a1, Words b0, Words b1, Sum addend) {
    const Words low = Isa::multiply(a0, b0) + addend.low_;
    const Words first = Isa::multiply(a1, b0) + addend.high_ + (low >> 32);
    const Words second = Isa::multiply(a0, b1) + (first & kEpsilon);
    return reduce(Isa::join(low, second), Isa::multiply(a1, b1) + (first >> 32) + (second >> 32));
  }

  Words words_;
};

}  // namespace quarry::cpu
