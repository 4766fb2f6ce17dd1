// The CPU kernels, and which of them this processor can run.
#pragma once

#include <string_view>
#include <vector>

#include "kernels/nonce_line.hpp"

namespace quarry::cpu {

/// Nonces that one call of a kernel hashes: a fraction of a millisecond's work.
inline constexpr u32 kRun = 32;

struct Kernel {
  std::string_view id;  ///< As users name it.
  /// Writes lane 0 of the final state, as any 64-bit representative, for the kRun nonces from `first`.
  /// `first_round` holds the kWidth words of NonceLine::first_round().
  void (*hash)(const u64* first_round, u32 first, u64* out);
};

/// The kernels that this processor and its operating system support, the widest first. Never empty.
std::vector<Kernel> supported_kernels();

void hash_avx512(const u64* first_round, u32 first, u64* out);
void hash_avx2(const u64* first_round, u32 first, u64* out);
void hash_scalar(const u64* first_round, u32 first, u64* out);

}  // namespace quarry::cpu
