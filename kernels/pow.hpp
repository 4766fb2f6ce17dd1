// The chain's proof of work, exactly. Every candidate passes through here before a node hears of it.
#pragma once

#include <array>
#include <compare>
#include <span>
#include <string>
#include <string_view>

#include "kernels/parameters.hpp"

namespace quarry {

/// A byte string of fixed length. `Tag` keeps strings of the same length apart.
template <std::size_t Size, class Tag>
struct Bytes : std::array<u8, Size> {
  auto operator<=>(const Bytes&) const = default;
};

using PreHash = Bytes<32, struct PreHashTag>;
using Seal = Bytes<64, struct SealTag>;
/// A big-endian integer, so that comparing the bytes compares the numbers. Targets have this type too.
using Hash = Bytes<64, struct HashTag>;

/// An integer from 1 to 2^512 - 1. Its factories throw std::invalid_argument, naming the fault, for anything else.
class Difficulty {
 public:
  explicit Difficulty(u64 value);
  static Difficulty from_big_endian(std::span<const u8, 64> bytes);
  static Difficulty from_decimal(std::string_view text);

  const std::array<u8, 64>& big_endian() const { return bytes_; }
  std::string decimal() const;
  /// The expected number of hashes for one seal.
  double approximate() const;
  /// floor((2^512 - 1) / difficulty).
  Hash target() const;

  auto operator<=>(const Difficulty&) const = default;

 private:
  Difficulty() = default;
  std::array<u8, 64> bytes_{};
};

/// Adds 32 bytes, as eight little-endian words, into the first eight lanes.
State add_block(State state, std::span<const u8, 4 * kRate> block);

/// The sponge over any bytes.
Hash hash_bytes(std::span<const u8> bytes);

Hash pow_hash(const PreHash& pre_hash, const Seal& seal);

/// The 64 bits that the kernels filter on. A hash under a target has top_bits(hash) <= top_bits(target).
u64 top_bits(const Hash& hash);

/// Whether the chain takes `seal`, given its hash: strictly under the target, and the seal not all zeros.
bool wins(const Seal& seal, const Hash& hash, const Hash& target);

}  // namespace quarry
