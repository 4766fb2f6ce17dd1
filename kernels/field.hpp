// The Goldilocks field, exactly: integers modulo p = 2^64 - 2^32 + 1.
#pragma once

#include <cstdint>

namespace quarry {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
__extension__ using u128 = unsigned __int128;

inline constexpr u64 kModulus = 0xffff'ffff'0000'0001;
/// 2^64 mod p. With 2^96 = -1, this is all that a reduction needs.
inline constexpr u64 kEpsilon = 0xffff'ffff;

/// A field element, always held in [0, p).
class Felt {
 public:
  constexpr Felt() = default;
  constexpr Felt(u64 any) : value_(any < kModulus ? any : any - kModulus) {}

  constexpr u64 value() const { return value_; }
  constexpr bool operator==(const Felt&) const = default;

  friend constexpr Felt operator-(Felt a, Felt b) {
    return a.value_ - b.value_ + (kModulus & -u64{a.value_ < b.value_});
  }
  friend constexpr Felt operator-(Felt a) { return Felt{} - a; }
  friend constexpr Felt operator+(Felt a, Felt b) {
    const u64 gap = kModulus - b.value_;
    return a.value_ - gap + (kModulus & -u64{a.value_ < gap});
  }
  friend constexpr Felt operator*(Felt a, Felt b) { return reduce(u128{a.value_} * b.value_); }
  constexpr Felt& operator+=(Felt other) { return *this = *this + other; }
  constexpr Felt& operator*=(Felt other) { return *this = *this * other; }

  /// Any 128-bit integer, modulo p.
  static constexpr Felt reduce(u128 wide) {
    const auto high = static_cast<u64>(wide >> 64);
    return Felt{static_cast<u64>(wide)} - Felt{high >> 32} + Felt{(high & kEpsilon) * kEpsilon};
  }

 private:
  u64 value_ = 0;
};

constexpr Felt power(Felt base, u64 exponent) {
  Felt result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if (exponent & 1) result *= base;
  }
  return result;
}

/// 1/x, or 0 for 0.
constexpr Felt inverse(Felt x) { return power(x, kModulus - 2); }

}  // namespace quarry
