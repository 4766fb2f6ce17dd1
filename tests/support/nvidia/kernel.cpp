#include "tests/support/nvidia/kernel.hpp"

#include <algorithm>

#include "kernels/poseidon2.hpp"

namespace quarry::test::nvidia {
namespace {

State full_rounds(State state, std::size_t first, std::size_t end) {
  for (std::size_t round = first; round < end; ++round) {
    for (std::size_t i = 0; i < kWidth; ++i) state[i] = sbox(state[i] + kFullConstants[round][i]);
    state = external_layer(state);
  }
  return state;
}

/// From Launch::first_round alone, as nonce_line.hpp lays it out.
u64 top_bits_of(const cuda::Launch& launch, u32 nonce) {
  State state;
  std::ranges::copy(launch.first_round, state.begin());
  const Felt step = u64{kLaneStep} * nonce;
  state[kRisingLane] = sbox(state[kRisingLane] + step);
  state[kFallingLane] = sbox(state[kFallingLane] - step);
  state = full_rounds(external_layer(state), 1, kHalfRounds);
  for (const Felt constant : kPartialConstants) {
    state[0] = sbox(state[0] + constant);
    state = internal_layer(state);
  }
  state = full_rounds(state, kHalfRounds, 2 * kHalfRounds);
  for (std::size_t i = 0; i < kWidth; ++i) state[i] += kPadding[i];
  return __builtin_bswap64(permute(state)[0].value());
}

}  // namespace

bool search(const cuda::Launch& launch, u32 count, Fault fault) {
  cuda::Report& report = *launch.report;
  bool sealed = false;
  const auto add = [&](Hit hit) {
    sealed = sealed || hit.top_bits < launch.seal_below;
    if (report.found < kMaxHits) report.hits[report.found] = hit;
    ++report.found;
  };
  for (u32 i = 0; i < count; ++i) {
    const u32 offset = report.searched++;
    const u32 nonce = launch.first + offset;
    const u64 top = top_bits_of(launch, nonce);
    if (top > launch.threshold) {
      if (fault == Fault::kInventedHits && offset % 256 == 0) add({nonce, 0});
    } else if (fault == Fault::kWrongHits) {
      add({launch.first + (offset + 1) % launch.count, top});
    } else if (fault != Fault::kNoHits) {
      add({nonce, top});
    }
  }
  return sealed;
}

}  // namespace quarry::test::nvidia
