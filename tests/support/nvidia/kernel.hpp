// What a stand-in card does in place of a kernel.
#pragma once

#include "kernels/cuda/launch.hpp"
#include "tests/support/nvidia/stand_in.hpp"

namespace quarry::test::nvidia {

/// Hashes the next `count` nonces of the launch on the CPU, and adds them to its report as a card with `fault` would.
/// Gives whether one of them ends the batch.
bool search(const cuda::Launch& launch, u32 count, Fault fault);

}  // namespace quarry::test::nvidia
