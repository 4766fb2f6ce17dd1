// The entry points. catalog.cpp describes them to the host.
#include "kernels/cuda/hash.cuh"
#include "kernels/cuda/integer_rounds.cuh"
#include "kernels/cuda/search.cuh"

namespace quarry::cuda {

template <int Unroll>
QUARRY_DEVICE void search_with_integers(const Launch& launch) {
  search<kWarpSize>(launch, [&](u32 nonce) {
    return first_lane<IntegerLimb, Unroll>(launch.first_round, nonce, IntegerRounds<1>{});
  });
}

extern "C" __global__ void __launch_bounds__(256, 2) quarry_unrolled(const __grid_constant__ Launch launch) {
  search_with_integers<kLastStep>(launch);
}

extern "C" __global__ void __launch_bounds__(256, 3) quarry_loop(const __grid_constant__ Launch launch) {
  search_with_integers<1>(launch);
}

}  // namespace quarry::cuda
