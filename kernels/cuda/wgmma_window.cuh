// The window for wgmma, on sm_90a.
#pragma once

#include "kernels/cuda/window.cuh"

namespace quarry::cuda {

/// wgmma reads the slots straight from shared memory: twelve blocks, each a 16-byte row for every nonce of a
/// group of four warps. Digits go home through the slots that their step has finished with.
/// A warp's sums depend on its own rows alone, so the four warps need no barrier between them.
class SharedWindow {
 public:
  static constexpr u32 kTeam = kGroupSize;

  QUARRY_DEVICE explicit SharedWindow(u32 table) {
    // The shuffle tells the compiler that a warp's threads agree, so the operands are built in uniform registers.
    const u32 group = __shfl_sync(~0u, threadIdx.x / kGroupSize, 0);
    const u32 window = table + sizeof(MatrixTable) + group * kSharedWindowBytes;
    const u32 lane = threadIdx.x % kWarpSize,
              row = window + (threadIdx.x % kGroupSize / kWarpSize * 16 + lane % 16) * 16;
    own_row_ = row + lane / 16 * kTileBytes;
    digit_row_ = row + lane / 16 * kBlockBytes;
    window_ = Operand::at(window, kBlockBytes, 8 * 16);
    table_ = Operand::at(table, sizeof(MatrixTile) / 2, sizeof(FormTiles));
    // Left to itself, the compiler would work these out again at each use.
    asm volatile("" : "+r"(own_row_), "+r"(digit_row_));
  }

  QUARRY_DEVICE void put(int slot, u64 a, u64 b, u64 c, u64 d) const {
    store_shared(own_row_ + slot * kSlotBytes, a, b);
    store_shared(own_row_ + slot * kSlotBytes + kBlockBytes, c, d);
  }

  QUARRY_DEVICE void put_one(int slot) const { store_shared(own_row_ + slot * kSlotBytes, 1); }

  /// A pair's digits fit the next slot.
  QUARRY_DEVICE void evaluate(Step step, Sum (&forms)[2]) const {
    publish_to_wgmma();
    Fragment digits[2];
    multiply<2, 2>(step.first_form, step.slots, 0, digits);
#pragma unroll
    for (int tile = 0; tile < 2; ++tile) send(digits[tile], step.next_slot, tile);
    receive(forms, step.next_slot);
  }

  /// The lanes' digits take the whole window. One tile's sums at a time is what the registers hold.
  QUARRY_DEVICE void evaluate(Step step, Sum (&forms)[kWidth]) const {
    publish_to_wgmma();
#pragma unroll
    for (int tile = 0; tile < 2; ++tile) {
      Fragment digits[kWindowSlots];
      multiply<kWidth, 1>(step.first_form, step.slots, tile, digits);
#pragma unroll
      for (int slot = 0; slot < kWindowSlots; ++slot) send(digits[slot], slot, tile);
    }
    receive(forms, 0);
  }

 private:
  static constexpr u32 kSlotBytes = kSharedWindowBytes / kWindowSlots;
  static constexpr u32 kBlockBytes = kSlotBytes / 2;
  static constexpr u32 kTileBytes = kBlockBytes / 2;

  /// Gives a fragment of digits for each two forms of each tile.
  template <int Forms, int Tiles>
  QUARRY_DEVICE void multiply(int first_form, int slots, int first_tile, Fragment* digits) const {
    // The first product ignores these zeros. Left unset, ptxas may take two calls' sums for one, and drop a product.
    Fragment sums[Tiles][Forms] = {};
    __syncwarp();
    wgmma_begin();
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
#pragma unroll
      for (int tile = 0; tile < Tiles; ++tile) {
        wgmma(sums[tile], window_ + (slot * kSlotBytes + (first_tile + tile) * kTileBytes),
              table_ + (first_form * sizeof(FormTiles) + slot * sizeof(MatrixTile)), slot > 0);
      }
    }
    wgmma_wait();
#pragma unroll
    for (int i = 0; i < Tiles * Forms; ++i) {
      Fragment& form = sums[i / Forms][i % Forms];
      settle(form);
#pragma unroll
      for (int row = 0; row < 2; ++row) digits[i / 2][i % 2 * 2 + row] = digit(form, row);
    }
  }

  QUARRY_DEVICE void send(const Fragment& digits, int slot, int tile) const {
    store_matrices(digit_row_ + slot * kSlotBytes + tile * kTileBytes, digits);
  }

  template <int Forms>
  QUARRY_DEVICE void receive(Sum (&forms)[Forms], int first_slot) const {
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Forms; ++i) forms[i] = load_form(own_row_ + first_slot * kSlotBytes + i * kBlockBytes);
  }

  u32 own_row_;    ///< This thread's nonce, in block 0.
  u32 digit_row_;  ///< The row that this thread names to store_matrices: a tile's 16 rows, in two blocks.
  Operand window_;
  Operand table_;
};

}  // namespace quarry::cuda
