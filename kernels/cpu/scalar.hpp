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
    Scalar reduced() const { return add(static_cast<u64>(value_), times_epsilon(static_cast<u32>(value_ >> 64))); }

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
    asm("add %1, %0\n\tsbb %k1, %k1" : "+r"(a), "+r"(b) : : "cc");  // b becomes 2^64 mod p if it carried, else 0.
    return Scalar(a + b);
  }

  /// x times 2^64. With the constant hidden this is one instruction, where the compiler would shift and subtract.
  static u64 times_epsilon(u32 x) {
    u64 epsilon = kEpsilon;
    asm("" : "+r"(epsilon));
    return x * epsilon;
  }

  static Scalar reduce(u128 wide) {
    const auto high = static_cast<u64>(wide >> 64);
    u64 low;
    if (__builtin_sub_overflow(static_cast<u64>(wide), high >> 32, &low)) [[unlikely]] {
      asm("" : "+r"(low));  // Once in 2^32 products: a branch is cheaper than the conditional move that this prevents.
      low -= kEpsilon;
    }
    return add(low, times_epsilon(static_cast<u32>(high)));
  }

  u64 word_;
};

}  // namespace quarry::cpu
