// Block sizes and shared memory, on which the kernels and their catalog must agree.
#pragma once

#include "kernels/cuda/matrix_table.hpp"

namespace quarry::cuda {

inline constexpr u32 kWarpSize = 32;
/// The four warps that run a wgmma together.
inline constexpr u32 kGroupSize = 4 * kWarpSize;

// The largest block of each kernel. It sets the registers that a thread may have: 72, 80, 128 and 80.
inline constexpr u32 kUnrolledThreads = 896;
inline constexpr u32 kLoopThreads = 768;
inline constexpr u32 kMatrixThreads = 512;
inline constexpr u32 kWgmmaThreads = 768;

/// One slot for each nonce of a warp.
inline constexpr u32 kStageBytes = kWarpSize * 32;
inline constexpr u32 kMatrixSharedBytes = sizeof(MatrixTable) + kMatrixThreads / kWarpSize * kStageBytes;
static_assert(kMatrixSharedBytes <= 99 * 1024, "a block on a GeForce card has no more");

/// Every slot for each nonce of a group.
inline constexpr u32 kSharedWindowBytes = kGroupSize * 32 * kWindowSlots;
inline constexpr u32 kWgmmaSharedBytes = sizeof(MatrixTable) + kWgmmaThreads / kGroupSize * kSharedWindowBytes;
static_assert(kWgmmaSharedBytes < 227 * 1024, "a block on sm_90 has no more");

}  // namespace quarry::cuda
