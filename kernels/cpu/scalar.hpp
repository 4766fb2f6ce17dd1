// Field arithmetic on one nonce at a time, for any x86-64. kernels/cpu/hash.hpp says what a lane type offers.
#pragma once

#include "kernels/field.hpp"

namespace quarry::cpu {

class Scalar {
 public:
  static constexpr u32 kNonces = 1;

  class Sum {
   public:
    Sum() = default;
    Sum(Scalar x) : value_(x.word_) {}
    friend Sum operator+(Sum a, Sum b) { return a.value_ += b.value_, a; }
    Scalar reduced() const { return add(static_cast<u64>(value_), static_cast<u64>(value_ >> 64) * kEpsilon); }

   private:
    friend Scalar;
    u128 value_ = 0;
  };

  Scalar() = default;
  explicit Scalar(u64 word) : word_(word) {}
  static Scalar load(const u64* words) { return Scalar(*words); }
  void store(u64* words) const { *words = word_; }

  friend Scalar operator*(Scalar a, Scalar b) { return reduce(u128{a.word_} * b.word_); }
  Scalar squared() const { return *this * *this; }
  Scalar times_plus(u64 factor, Sum addend) const { return reduce(u128{word_} * factor + addend.value_); }

 private:
  /// a + b, for b under p. The carry is a coin toss, so it must not become a branch.
  static Scalar add(u64 a, u64 b) {
    u64 epsilon_if_carried;
    asm("add %2, %0\n\tsbb %k1, %k1" : "+r"(a), "=r"(epsilon_if_carried) : "r"(b) : "cc");
    return Scalar(a + epsilon_if_carried);
  }

  static Scalar reduce(u128 wide) {
    const auto high = static_cast<u64>(wide >> 64);
    u64 low;
    if (__builtin_sub_overflow(static_cast<u64>(wide), high >> 32, &low)) [[unlikely]] {
      asm("" : "+r"(low));  // Once in 2^32 products: a branch is cheaper than the conditional move that this prevents.
      low -= kEpsilon;
    }
    return add(low, (high & kEpsilon) * kEpsilon);
  }

  u64 word_ = 0;
};

}  // namespace quarry::cpu
