// The shaders' constants, derived from the Poseidon2 parameters.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "kernels/nonce_line.hpp"

namespace quarry::vulkan {

/// A constant c, prepared so that x c = x0 c + x1 (2^32 c) needs no carry, where x0 and x1 are the halves of x.
///
/// Each of the two constants is written as low + 2^32 high with signed parts, small enough that both low products and
/// an addend fit in 64 bits, and so do both high ones. A negative part multiplies the complement of its half instead,
/// which leaves the result too great by a constant.
struct Factor {
  static constexpr std::int64_t kLimit = (std::int64_t{1} << 32) - 256;

  /// The low and the high part for x0, then for x1.
  std::array<std::int64_t, 4> parts{};

  constexpr Factor() = default;
  /// Takes the writing that needs the fewest complements.
  constexpr explicit Factor(Felt c) {
    int fewest = 3;
    for (const auto& [low0, high0] : writings(c)) {
      for (const auto& [low1, high1] : writings(c * (u64{1} << 32))) {
        const int complements = int{low0 < 0 || high0 < 0} + int{low1 < 0 || high1 < 0};
        if (size(low0) + size(low1) > kLimit || size(high0) + size(high1) > kLimit || complements >= fewest) continue;
        fewest = complements;
        parts = {low0, high0, low1, high1};
      }
    }
    if (fewest == 3) throw std::domain_error("no carry-free writing of this factor");
  }

  static constexpr std::int64_t size(std::int64_t part) { return part < 0 ? -part : part; }

  /// What the complements add to a product.
  constexpr Felt excess() const {
    Felt sum;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (parts[i] < 0) sum += Felt(kEpsilon * size(parts[i])) * (u64{1} << 32 * (i % 2));
    }
    return sum;
  }

 private:
  /// c and c - p, each with a positive and with a negative low part.
  static constexpr std::array<std::array<std::int64_t, 2>, 4> writings(Felt c) {
    constexpr std::int64_t kBase = std::int64_t{1} << 32;
    const auto low = static_cast<std::int64_t>(c.value() & kEpsilon);
    const auto high = static_cast<std::int64_t>(c.value() >> 32);
    return {{{low, high}, {low - kBase, high + 1}, {low - 1, high + 1 - kBase}, {low - 1 - kBase, high + 2 - kBase}}};
  }
};

// A nonce takes kSteps steps, and then one last external layer. A step is an external layer with a row of constants,
// then the S-boxes of a full round. The padding step, which ends the first permutation, has no S-boxes; the two partial
// steps have the partial rounds before theirs.
inline constexpr u32 kSteps = 4 * kHalfRounds;
inline constexpr u32 kPaddingStep = 2 * kHalfRounds - 1;
inline constexpr std::array<u32, 2> kPartialSteps = {kHalfRounds - 1, kPaddingStep + 1 + kHalfRounds};

/// The uniform buffer, in the std140 layout.
struct Schedule {
  struct alignas(16) Constant {
    u64 value;
  };
  Constant steps[kSteps][kWidth];
  Constant partial[kPartialRounds];  ///< What each partial round adds to lane 0 after its linear layer.
};

constexpr Schedule make_schedule() {
  Schedule schedule{};

  // Through the partial rounds, lanes 1 to 11 are held with offsets that take up each product's excess and end as the
  // next full round's constants. Work back from those to the offsets that the external layer before must supply.
  State excess;
  State inverses;
  Felt weight = 1;
  for (std::size_t i = 0; i < kWidth; ++i) {
    excess[i] = Factor(kDiagonal[i]).excess();
    inverses[i] = inverse(kDiagonal[i]);
    if (i != 0) weight += inverses[i];
  }
  const Felt inverse_weight = inverse(weight);
  State offsets = kFullConstants[kHalfRounds];
  for (std::size_t round = kPartialRounds; round-- > 0;) {
    Felt total;  // Of the offsets before this round.
    for (std::size_t i = 1; i < kWidth; ++i) total += (offsets[i] - excess[i]) * inverses[i] * inverse_weight;
    for (std::size_t i = 1; i < kWidth; ++i) offsets[i] = (offsets[i] - excess[i] - total) * inverses[i];
    schedule.partial[round] = {(offsets[0] - excess[0] - total).value()};
    offsets[0] = kPartialConstants[round];
  }

  for (u32 step = 0; step < kSteps; ++step) {
    const u32 round = step < kPaddingStep ? step + 1 : step - kPaddingStep - 1;
    const State row = step == kPaddingStep ? kPadding : round == kHalfRounds ? offsets : kFullConstants[round];
    for (std::size_t i = 0; i < kWidth; ++i) schedule.steps[step][i] = {row[i].value()};
  }
  return schedule;
}

inline constexpr Schedule kSchedule = make_schedule();

}  // namespace quarry::vulkan
