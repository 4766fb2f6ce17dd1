// The matrix unit's instructions, and the shared memory that feeds it. Addresses are in the shared window.
#pragma once

#include "kernels/cuda/ptx.cuh"

namespace quarry::cuda {

/// Four registers. Of a 16 x 8 tile of sums, thread 4g + t holds columns 2t and 2t + 1, of row g and then of row g + 8.
using Fragment = u32[4];

#define QUARRY_FRAGMENT(use, f) use(f[0]), use(f[1]), use(f[2]), use(f[3])

QUARRY_DEVICE u32 shared_address(const void* pointer) { return static_cast<u32>(__cvta_generic_to_shared(pointer)); }

QUARRY_DEVICE void load_shared(Fragment& to, u32 address) {
  asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];" : QUARRY_FRAGMENT("=r", to) : "r"(address) : "memory");
}

QUARRY_DEVICE void store_shared(u32 address, u32 word) {
  asm volatile("st.shared.u32 [%0], %1;" ::"r"(address), "r"(word) : "memory");
}

QUARRY_DEVICE void store_shared(u32 address, u64 a, u64 b) {
  asm volatile("st.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(low(a)), "r"(high(a)), "r"(low(b)),
               "r"(high(b))
               : "memory");
}

/// Thread r names the r-th of 32 rows of 16 bytes. Register i of thread 4g + t gets word t of row 8i + g.
QUARRY_DEVICE void load_matrices(Fragment& to, u32 row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : QUARRY_FRAGMENT("=r", to)
               : "r"(row)
               : "memory");
}

/// The inverse of load_matrices. From sm_90.
QUARRY_DEVICE void store_matrices(u32 row, const Fragment& from) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row), QUARRY_FRAGMENT("r", from)
               : "memory");
}

/// sums += a b, for a warp's 16 x 32 bytes and 32 x 8 bytes. From sm_80.
QUARRY_DEVICE void mma(Fragment& sums, const Fragment& a, u32 b0, u32 b1) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : QUARRY_FRAGMENT("+r", sums)
      : QUARRY_FRAGMENT("r", a), "r"(b0), "r"(b1));
}

// What follows is for sm_90a alone. A group of four warps multiplies 64 x 32 bytes, of which each warp has 16 rows.

/// Where an operand lies in shared memory, as blocks of 8 rows by 16 bytes.
struct Operand {
  u32 start_and_half_step;
  u32 row_step;

  /// `half_step` leads to the same rows' other 16 bytes, and `row_step` to the next 8 rows.
  static QUARRY_DEVICE Operand at(u32 address, u32 half_step, u32 row_step) {
    return {address / 16 + (half_step / 16 << 16), row_step / 16};
  }
  QUARRY_DEVICE Operand operator+(u32 bytes) const { return {start_and_half_step + bytes / 16, row_step}; }
  QUARRY_DEVICE u64 descriptor() const { return join(start_and_half_step, row_step); }
};

/// Lets wgmma see this thread's earlier stores to shared memory.
QUARRY_DEVICE void publish_to_wgmma() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

QUARRY_DEVICE void wgmma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

QUARRY_DEVICE void wgmma_wait() {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

/// Keeps the compiler from reading sums before the wgmma_wait() above this call.
QUARRY_DEVICE void settle(Fragment& sums) { asm volatile("" : QUARRY_FRAGMENT("+r", sums)::"memory"); }

/// Starts s = a b, or s += a b, for two tiles of columns.
QUARRY_DEVICE void wgmma(Fragment (&s)[2], Operand a, Operand b, bool accumulate) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %10, 0;"
      "wgmma.mma_async.sync.aligned.m64n16k32.s32.u8.u8 {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, p; }"
      : QUARRY_FRAGMENT("+r", s[0]), QUARRY_FRAGMENT("+r", s[1])
      : "l"(a.descriptor()), "l"(b.descriptor()), "r"(u32{accumulate}));
}

/// The same for twelve.
QUARRY_DEVICE void wgmma(Fragment (&s)[12], Operand a, Operand b, bool accumulate) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %50, 0;"
      "wgmma.mma_async.sync.aligned.m64n96k32.s32.u8.u8 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11,"
      "%12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29,"
      "%30, %31, %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47}, %48, %49, p; }"
      : QUARRY_FRAGMENT("+r", s[0]), QUARRY_FRAGMENT("+r", s[1]), QUARRY_FRAGMENT("+r", s[2]),
        QUARRY_FRAGMENT("+r", s[3]), QUARRY_FRAGMENT("+r", s[4]), QUARRY_FRAGMENT("+r", s[5]),
        QUARRY_FRAGMENT("+r", s[6]), QUARRY_FRAGMENT("+r", s[7]), QUARRY_FRAGMENT("+r", s[8]),
        QUARRY_FRAGMENT("+r", s[9]), QUARRY_FRAGMENT("+r", s[10]), QUARRY_FRAGMENT("+r", s[11])
      : "l"(a.descriptor()), "l"(b.descriptor()), "r"(u32{accumulate}));
}

#undef QUARRY_FRAGMENT

}  // namespace quarry::cuda
