// Nonce lines: runs of seals that share most of their first round.
//
// A seal's first 32 bytes are a prefix, so two of the hash's five permutations are done once for a line. Its last eight
// words step along a direction that the first external layer maps to +35 in lane 0, -35 in lane 4 and nothing
// elsewhere, so ten of the first twelve S-boxes are done once too. The fifth permutation only gives the hash's low
// half. That leaves to a kernel, for nonce n:
//
//   state    = first_round
//   state[0] = sbox(state[0] + 35 n),  state[4] = sbox(state[4] - 35 n)
//   finish that permutation, from the external layer of its first full round
//   add 1 to lanes 0 and 1, and permute
//   top bits = lane 0, fully reduced, with its bytes swapped
#pragma once

#include "kernels/pow.hpp"

namespace quarry {

using SealPrefix = Bytes<32, struct SealPrefixTag>;

inline constexpr std::size_t kRisingLane = 0;
inline constexpr std::size_t kFallingLane = 4;
inline constexpr u32 kLaneStep = 35;

/// Nonces on one line: words start in the middle of their range and move by up to 17 a nonce, and none may wrap.
inline constexpr u32 kLineLength = (u32{1} << 31) / 17;

/// What the sponge adds before its fourth permutation: the end of the bytes, and the end of the words.
inline constexpr State kPadding = {1, 1};

class NonceLine {
 public:
  /// Lines with different prefixes share no seal.
  NonceLine(const PreHash& pre_hash, const SealPrefix& prefix);

  /// The first full round for nonce 0: S-box inputs in the two moving lanes, and S-box outputs in the other ten.
  const State& first_round() const { return first_round_; }

  /// `nonce` is under kLineLength.
  Seal seal(u32 nonce) const;

  /// What a kernel should find for `nonce`, by the plain permutation: top_bits(pow_hash(pre_hash, seal(nonce))).
  u64 exact_top_bits(u32 nonce) const;

 private:
  State absorb(u32 nonce) const;

  SealPrefix prefix_;
  State midstate_;
  State first_round_;
};

/// A nonce that passed a kernel's filter, with the top bits that the kernel found for it.
struct Hit {
  u32 nonce;
  u64 top_bits;
  bool operator==(const Hit&) const = default;
};

/// How many hits one batch can report.
inline constexpr u32 kMaxHits = 4096;

}  // namespace quarry
