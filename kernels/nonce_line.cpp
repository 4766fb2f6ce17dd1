#include "kernels/nonce_line.hpp"

#include <algorithm>

#include "kernels/poseidon2.hpp"

namespace quarry {
namespace {

/// M4 maps (-4, 17, -11, 3) to (35, 0, 0, 0), and opposite steps in the two blocks cancel in the third.
constexpr std::array<int, kRate> kDirection = {-4, 17, -11, 3, 4, -17, 11, -3};

}  // namespace

NonceLine::NonceLine(const PreHash& pre_hash, const SealPrefix& prefix)
    : prefix_(prefix), midstate_(permute(add_block(permute(add_block({}, pre_hash)), prefix))) {
  const State mixed = external_layer(absorb(0));
  for (std::size_t i = 0; i < kWidth; ++i) {
    const Felt input = mixed[i] + kFullConstants[0][i];
    first_round_[i] = i == kRisingLane || i == kFallingLane ? input : sbox(input);
  }
}

Seal NonceLine::seal(u32 nonce) const {
  Seal seal{};
  auto* out = std::ranges::copy(prefix_, seal.data()).out;
  for (const int step : kDirection) {
    const u32 word = 0x8000'0000 + static_cast<u32>(step) * nonce;
    for (int shift = 0; shift < 32; shift += 8) *out++ = static_cast<u8>(word >> shift);
  }
  return seal;
}

u64 NonceLine::exact_top_bits(u32 nonce) const {
  State state = permute(absorb(nonce));
  for (std::size_t i = 0; i < kWidth; ++i) state[i] += kPadding[i];
  return __builtin_bswap64(permute(state)[0].value());
}

State NonceLine::absorb(u32 nonce) const {
  const Seal bytes = seal(nonce);
  return add_block(midstate_, std::span<const u8, 64>(bytes).last<32>());
}

}  // namespace quarry
