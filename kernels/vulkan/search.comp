// The Vulkan kernel: one nonce an invocation. kernels/nonce_line.hpp says what it computes, and schedule.hpp in what
// steps. Each piece of the permutation stands once in the code, inside a loop, so that it fits the instruction cache.
#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_GOOGLE_include_directive : require

// clang-format off
#include "word.glsl"
#include "constants.glsl"
#include "field.glsl"
#include "launch.glsl"
// clang-format on

layout(binding = 0, std140) uniform Schedule {
  uvec2 steps[kSteps][kWidth];
  uvec2 partial[kPartialRounds];
}
schedule;

Word lanes[kWidth];

/// Runs `statement` for each lane i from `from`: unrolled, so that the lanes stay in registers, unless kCompact.
#define FOR_LANES(from, statement)                                  \
  if (kCompact) {                                                   \
    [[dont_unroll]] for (uint i = from; i < kWidth; ++i) statement; \
  } else {                                                          \
    [[unroll]] for (uint i = from; i < kWidth; ++i) statement;      \
  }

/// The external matrix times the lanes.
Tally[kWidth] external_layer() {
  Tally mixed[kWidth];
  [[unroll]] for (uint at = 0; at < kWidth; at += 4) {
    const Tally a = tally(lanes[at]), b = tally(lanes[at + 1]), c = tally(lanes[at + 2]), d = tally(lanes[at + 3]);
    const Tally ab = add(a, b), cd = add(c, d);
    const Tally all_b = add(add(ab, b), cd), all_d = add(add(ab, d), cd);
    mixed[at] = add(all_b, ab);
    mixed[at + 1] = add(add(all_b, c), c);
    mixed[at + 2] = add(all_d, cd);
    mixed[at + 3] = add(add(all_d, a), a);
  }
  [[unroll]] for (uint row = 0; row < 4; ++row) {
    const Tally column = add(add(mixed[row], mixed[row + 4]), mixed[row + 8]);
    [[unroll]] for (uint i = row; i < kWidth; i += 4) mixed[i] = add(mixed[i], column);
  }
  return mixed;
}

void partial_round(uint round) {
  const Word output0 = sbox(lanes[0]);
  Sum total = term(lanes[1]);
  FOR_LANES(2, total = add(total, term(lanes[i])))
  total = add(total, term(output0));
  const Sum with_constant = add(total, term(word(schedule.partial[round])));
  lanes[0] = scale_add(output0, kDiagonalSizes[0], kDiagonalFlips[0], addend(with_constant));
  const Addend plain = addend(total);
  FOR_LANES(1, lanes[i] = scale_add(lanes[i], kDiagonalSizes[i], kDiagonalFlips[i], plain))
}

/// Lane 0 of the final state.
Word hash(uint nonce) {
  [[unroll]] for (uint i = 0; i < kWidth; ++i) lanes[i] = word(launch.first_round[i]);
  const Word shift = product(nonce, kLaneStep);
  lanes[kRisingLane] = sbox(add(lanes[kRisingLane], shift));
  lanes[kFallingLane] = sbox(subtract(lanes[kFallingLane], shift));

  [[dont_unroll]] for (uint step = 0; step < kSteps; ++step) {
    const Tally mixed[kWidth] = external_layer();
    [[unroll]] for (uint i = 0; i < kWidth; ++i) {
      lanes[i] = reduce(add(mixed[i], tally(word(schedule.steps[step][i]))));
    }
    if (step == kFirstPartialStep || step == kSecondPartialStep) {
      [[dont_unroll]] for (uint round = 0; round < kPartialRounds; ++round) partial_round(round);
    }
    if (step != kPaddingStep) {
      FOR_LANES(0, lanes[i] = sbox(lanes[i]))
    }
  }
  return canonical(reduce(external_layer()[0]));
}

uint swap_bytes(uint x) {
  x = x << 16 | x >> 16;
  return (x & 0x00ff00ffu) << 8 | (x >> 8 & 0x00ff00ffu);
}

void main() {
  if (gl_GlobalInvocationID.x >= launch.count) return;
  const uint nonce = launch.first + gl_GlobalInvocationID.x;
  const Word lane = hash(nonce);
  const uvec2 top_bits = uvec2(swap_bytes(high(lane)), swap_bytes(low(lane)));
  if (top_bits.y > launch.threshold.y || (top_bits.y == launch.threshold.y && top_bits.x > launch.threshold.x)) return;
  const uint place = atomicAdd(report.found, 1);
  if (place < kMaxHits) report.hits[place] = Hit(nonce, top_bits);
}
