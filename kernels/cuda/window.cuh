// What the two windows of matrix_rounds.cuh have in common.
//
// A warp's 32 nonces are the rows of two 16-row tiles. The unit spreads a row over four threads, each of which ends
// with two of a form's eight column sums, while an S-box wants a whole nonce in one thread. So each thread joins its
// two sums into one of the form's four 16-bit digits, and the digits go home through shared memory.
#pragma once

#include "kernels/cuda/field.cuh"
#include "kernels/cuda/matrix_table.hpp"
#include "kernels/cuda/ptx_matrix.cuh"
#include "kernels/cuda/shapes.hpp"

namespace quarry::cuda {

/// Copies the table to the start of the block's shared memory, and returns its address. The rest is for the windows.
QUARRY_DEVICE u32 share_table(const void* table) {
  extern __shared__ __align__(128) uint4 shared[];
#pragma unroll 1
  for (u32 i = threadIdx.x; i < sizeof(MatrixTable) / sizeof(uint4); i += blockDim.x) {
    shared[i] = static_cast<const uint4*>(table)[i];
  }
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  publish_to_wgmma();
#endif
  __syncthreads();
  return shared_address(shared);
}

/// For row g (0) or g + 8 (1). A column sum is under 192 * 255^2, so a digit is under 2^32.
QUARRY_DEVICE u32 digit(const Fragment& sums, int row) { return sums[2 * row] + 256 * sums[2 * row + 1]; }

QUARRY_DEVICE Sum load_form(u32 address) {
  Fragment digits;
  load_shared(digits, address);
  return sum_of_digits(digits);
}

}  // namespace quarry::cuda
