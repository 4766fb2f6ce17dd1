// The entry points. catalog.cpp describes them to the host.
#include "kernels/cuda/hash.cuh"
#include "kernels/cuda/integer_rounds.cuh"
#include "kernels/cuda/matrix_rounds.cuh"
#include "kernels/cuda/mma_window.cuh"
#include "kernels/cuda/search.cuh"
#include "kernels/cuda/wgmma_window.cuh"

namespace quarry::cuda {

template <Rounds Form>
QUARRY_DEVICE void search_with_integers(const Launch& launch) {
  search<kWarpSize>(launch, [&](u32 nonce) { return first_lane<Form>(launch, nonce, integer_rounds); });
}

template <Rounds Form, class Window>
QUARRY_DEVICE void search_with_matrices(const Launch& launch) {
  Window window(share_table(launch.table));
  const auto partial_rounds = [&](Lanes& x) { matrix_rounds(x, window); };
  search<Window::kTeam>(launch, [&](u32 nonce) { return first_lane<Form>(launch, nonce, partial_rounds); });
}

#define QUARRY_KERNEL(name, threads) \
  extern "C" __global__ void __launch_bounds__(threads, 1) name(const __grid_constant__ Launch launch)

QUARRY_KERNEL(quarry_unrolled, kUnrolledThreads) { search_with_integers<Rounds::kUnrolled>(launch); }

QUARRY_KERNEL(quarry_loop, kLoopThreads) { search_with_integers<Rounds::kRolled>(launch); }

#if __CUDA_ARCH__ >= 800
QUARRY_KERNEL(quarry_matrix, kMatrixThreads) { search_with_matrices<Rounds::kRolled, RegisterWindow>(launch); }
#endif

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
QUARRY_KERNEL(quarry_wgmma, kWgmmaThreads) { search_with_matrices<Rounds::kRolled, SharedWindow>(launch); }
#endif

}  // namespace quarry::cuda
