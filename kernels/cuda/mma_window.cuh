// The window for mma.sync, on sm_80 and later.
#pragma once

#include "kernels/cuda/window.cuh"

namespace quarry::cuda {

/// The slots are in registers, and a warp needs only a small stage: two blocks of a 16-byte row a nonce.
class RegisterWindow {
 public:
  static constexpr u32 kTeam = kWarpSize;

  QUARRY_DEVICE explicit RegisterWindow(u32 table)
      : lane_(threadIdx.x % kWarpSize),
        tile_row_(table + lane_ / 16 * sizeof(FormTiles) + lane_ % 16 * 16),
        stage_(table + sizeof(MatrixTable) + threadIdx.x / kWarpSize * kStageBytes) {}

  QUARRY_DEVICE void put(int slot, u64 a, u64 b, u64 c, u64 d) {
    __syncwarp();
    store_shared(row(0, lane_), a, b);
    store_shared(row(1, lane_), c, d);
    __syncwarp();
#pragma unroll
    for (int tile = 0; tile < 2; ++tile) load_matrices(slots_[slot][tile], row(lane_ / 16, lane_ % 16) + tile * 256);
  }

  QUARRY_DEVICE void put_one(int slot) {
#pragma unroll
    for (Fragment& tile : slots_[slot]) {
      if (lane_ % 4 == 0) tile[0] = tile[1] = 1;
    }
  }

  template <int Forms>
  QUARRY_DEVICE void evaluate(Step step, Sum (&forms)[Forms]) const {
#pragma unroll
    for (int i = 0; i < Forms; i += 2) evaluate_two(step.first_form + i, step.slots, forms + i);
  }

 private:
  QUARRY_DEVICE u32 row(u32 block, u32 nonce) const { return stage_ + block * (kStageBytes / 2) + nonce * 16; }

  QUARRY_DEVICE void evaluate_two(int first_form, int slots, Sum* forms) const {
    Fragment sums[2][2] = {};  // [form][tile]
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      Fragment b;
      load_matrices(b, tile_row_ + first_form * sizeof(FormTiles) + slot * sizeof(MatrixTile));
#pragma unroll
      for (int tile = 0; tile < 2; ++tile) {
        mma(sums[0][tile], slots_[slot][tile], b[0], b[1]);
        mma(sums[1][tile], slots_[slot][tile], b[2], b[3]);
      }
    }
    __syncwarp();
#pragma unroll
    for (int form = 0; form < 2; ++form) {
      const Fragment digits = {digit(sums[form][0], 0), digit(sums[form][0], 1), digit(sums[form][1], 0),
                               digit(sums[form][1], 1)};
#if __CUDA_ARCH__ >= 900
      store_matrices(row(form, lane_), digits);
#else
#pragma unroll
      for (int i = 0; i < 4; ++i) store_shared(row(form, 8 * i) + 4 * lane_, digits[i]);
#endif
    }
    __syncwarp();
#pragma unroll
    for (int form = 0; form < 2; ++form) forms[form] = load_form(row(form, lane_));
  }

  u32 lane_;
  u32 tile_row_;
  u32 stage_;
  Fragment slots_[kWindowSlots][2] = {};
};

}  // namespace quarry::cuda
