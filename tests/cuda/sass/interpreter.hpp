// Runs a kernel's machine code on the CPU, so that what the compiler made is checked for cards that are not at hand.
//
// It models what each instruction computes, and no timing: every one takes effect at once. So it finds a wrong
// address, carry or optimisation, but not a missing fence.
#pragma once

#include <span>

#include "tests/cuda/sass/listing.hpp"

namespace quarry::test::sass {

/// A grid of one block.
struct BlockLaunch {
  u32 threads = 0;
  u32 shared_bytes = 0;
  std::span<const std::byte> argument;
  std::vector<std::span<std::byte>> global;  ///< The memory that the argument may point into.
};

/// Throws NotModelled, or another exception for a bad address, a deadlock or a loop without end.
void interpret(const Function& function, const BlockLaunch& launch);

}  // namespace quarry::test::sass
