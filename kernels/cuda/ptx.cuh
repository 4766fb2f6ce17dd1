// The integer instructions, with explicit carries. Each function is one instruction for each word of its result.
//
// The hardware keeps carries in predicates: any number can be live, and each can be used twice, or inverted, for free.
// PTX has a single carry flag. So a Carry leaves the flag as a 0 or 1 in a register and returns to it by adding -1,
// in exactly the forms that ptxas recognises and turns back into a predicate. A subtraction reads that flag as the
// hardware has it, set for "no borrow". PTX does not promise this; the self-test checks it on every card.
//
// Off the device the same functions are plain C++, so that the arithmetic above them is tested without a card.
#pragma once

#include "kernels/field.hpp"

#ifdef __CUDACC__
#define QUARRY_DEVICE __device__ __forceinline__
#define QUARRY_TABLE __constant__ constexpr
#else
#define QUARRY_DEVICE inline
#define QUARRY_TABLE inline constexpr
#endif

namespace quarry::cuda {

/// How an architecture adds 64-bit words.
enum class Adder {
  kHalves,  ///< Half by half, so a 32-bit operand is widened for free, and two additions in a row can merge.
  kWhole,   ///< In one instruction on register pairs, so widening an operand costs copies.
};

#if __CUDA_ARCH__ >= 1200
inline constexpr Adder kAdder = Adder::kWhole;
#else
inline constexpr Adder kAdder = Adder::kHalves;
#endif

struct Carry {
  u32 bit;
};

template <class Word>
struct Carried {
  Word value;
  Carry carry;
};

QUARRY_DEVICE u32 low(u64 x) { return static_cast<u32>(x); }
QUARRY_DEVICE u32 high(u64 x) { return static_cast<u32>(x >> 32); }

#ifdef __CUDACC__

QUARRY_DEVICE u64 join(u32 low, u32 high) {
  u64 x;
  asm("mov.b64 %0, {%1, %2};" : "=l"(x) : "r"(low), "r"(high));
  return x;
}

QUARRY_DEVICE Carry operator!(Carry carry) {
  asm("{ .reg .pred p; setp.eq.u32 p, %0, 0; selp.u32 %0, 1, 0, p; }" : "+r"(carry.bit));
  return carry;
}

QUARRY_DEVICE u64 mul_wide(u32 a, u32 b) {
  u64 product;
  asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(a), "r"(b));
  return product;
}

QUARRY_DEVICE Carried<u64> mad_wide(u32 a, u32 b, u64 c) {
  u32 x0, x1, out;
  asm("mad.lo.cc.u32 %0, %3, %4, %5; madc.hi.cc.u32 %1, %3, %4, %6; addc.u32 %2, 0, 0;"
      : "=&r"(x0), "=&r"(x1), "=r"(out)
      : "r"(a), "r"(b), "r"(low(c)), "r"(high(c)));
  return {join(x0, x1), {out}};
}

QUARRY_DEVICE Carried<u64> mad_wide(u32 a, u32 b, u64 c, Carry in) {
  u32 x0, x1, out;
  asm("{ .reg .u32 t; add.cc.u32 t, %7, -1;"
      "madc.lo.cc.u32 %0, %3, %4, %5; madc.hi.cc.u32 %1, %3, %4, %6; addc.u32 %2, 0, 0; }"
      : "=&r"(x0), "=&r"(x1), "=r"(out)
      : "r"(a), "r"(b), "r"(low(c)), "r"(high(c)), "r"(in.bit));
  return {join(x0, x1), {out}};
}

QUARRY_DEVICE Carried<u32> add(u32 a, u32 b) {
  u32 sum, out;
  asm("add.cc.u32 %0, %2, %3; addc.u32 %1, 0, 0;" : "=r"(sum), "=r"(out) : "r"(a), "r"(b));
  return {sum, {out}};
}

QUARRY_DEVICE Carried<u32> add(u32 a, u32 b, Carry in) {
  u32 sum, out;
  asm("{ .reg .u32 t; add.cc.u32 t, %4, -1; addc.cc.u32 %0, %2, %3; addc.u32 %1, 0, 0; }"
      : "=r"(sum), "=r"(out)
      : "r"(a), "r"(b), "r"(in.bit));
  return {sum, {out}};
}

/// a - b - borrow, with the borrow out.
QUARRY_DEVICE Carried<u32> sub(u32 a, u32 b, Carry borrow) {
  u32 difference, out;
  asm("{ .reg .u32 t; add.cc.u32 t, %4, -1; subc.cc.u32 %0, %2, %3; addc.u32 %1, 0, 0; }"
      : "=r"(difference), "=r"(out)
      : "r"(a), "r"(b), "r"((!borrow).bit));
  return {difference, !Carry{out}};
}

QUARRY_DEVICE u32 add_wrapping(u32 a, u32 b, Carry in) {
  u32 sum;
  asm("{ .reg .u32 t; add.cc.u32 t, %3, -1; addc.u32 %0, %1, %2; }" : "=r"(sum) : "r"(a), "r"(b), "r"(in.bit));
  return sum;
}

/// a + b + c as one three-operand addition, which the compiler would otherwise pull apart to share its halves.
QUARRY_DEVICE u64 add_wrapping(u64 a, u64 b, u64 c) {
  u64 sum;
  asm("{ .reg .u64 t; add.u64 t, %1, %2; add.u64 %0, t, %3; }" : "=l"(sum) : "l"(a), "l"(b), "l"(c));
  return sum;
}

/// a + b - c, likewise.
QUARRY_DEVICE u64 add_sub_wrapping(u64 a, u64 b, u64 c) {
  u64 sum;
  asm("{ .reg .u64 t; add.u64 t, %1, %2; sub.u64 %0, t, %3; }" : "=l"(sum) : "l"(a), "l"(b), "l"(c));
  return sum;
}

/// a - b - borrow. Two of these in a row merge into one three-operand subtraction.
QUARRY_DEVICE u64 sub_wrapping(u64 a, u64 b, Carry borrow) {
  u64 difference;
  asm("{ .reg .u32 t; add.cc.u32 t, %3, -1; subc.u64 %0, %1, %2; }"
      : "=l"(difference)
      : "l"(a), "l"(b), "r"((!borrow).bit));
  return difference;
}

/// Byte i of the result is byte number (selector >> 4i) & 7 of the eight in (a, b).
QUARRY_DEVICE u32 pick_bytes(u32 a, u32 b, u32 selector) { return __byte_perm(a, b, selector); }

/// c plus the dot product of four unsigned bytes with four signed ones. It runs on the multiplier pipe.
QUARRY_DEVICE u32 dot_bytes(u32 bytes, u32 weights, u32 c) {
  u32 sum;
  asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(sum) : "r"(bytes), "r"(weights), "r"(c));
  return sum;
}

#else

inline u64 join(u32 low, u32 high) { return u64{high} << 32 | low; }
inline Carry operator!(Carry carry) { return {carry.bit ^ 1}; }
inline u64 mul_wide(u32 a, u32 b) { return u64{a} * b; }

inline Carried<u64> mad_wide(u32 a, u32 b, u64 c, Carry in = {}) {
  const u128 sum = u128{a} * b + c + in.bit;
  return {static_cast<u64>(sum), {static_cast<u32>(sum >> 64)}};
}

inline Carried<u32> add(u32 a, u32 b, Carry in = {}) {
  const u64 sum = u64{a} + b + in.bit;
  return {low(sum), {high(sum)}};
}

inline Carried<u32> sub(u32 a, u32 b, Carry borrow) {
  const u64 difference = u64{a} - b - borrow.bit;
  return {low(difference), {high(difference) & 1}};
}

inline u32 add_wrapping(u32 a, u32 b, Carry in) { return a + b + in.bit; }
inline u64 add_wrapping(u64 a, u64 b, u64 c) { return a + b + c; }
inline u64 add_sub_wrapping(u64 a, u64 b, u64 c) { return a + b - c; }
inline u64 sub_wrapping(u64 a, u64 b, Carry borrow) { return a - b - borrow.bit; }

inline u32 pick_bytes(u32 a, u32 b, u32 selector) {
  u32 picked = 0;
  for (int i = 0; i < 4; ++i) picked |= (low(join(a, b) >> 8 * (selector >> 4 * i & 7)) & 0xff) << 8 * i;
  return picked;
}

inline u32 dot_bytes(u32 bytes, u32 weights, u32 c) {
  for (int shift = 0; shift < 32; shift += 8) c += (bytes >> shift & 0xff) * static_cast<std::int8_t>(weights >> shift);
  return c;
}

#endif

}  // namespace quarry::cuda
