// The Goldilocks field on words. With B = 2^32, B^2 = B - 1 and B^3 = -1. An element is any 64-bit representative.
//
// Reductions drop a carry that matters only if a half of the answer, or the top quarter of a product, is within 64 of
// wrapping. That costs a few nonces in a million, never a bad seal: the exact hash checks every hit.
//
// Each form of word has its own shape of these:
//
//   multiply(a, b), square(a)
//   Tally, tally(x), reduce(t)     a sum of up to 31 elements that wraps around, beside a coarse sum of their top bits.
//                                  The difference between the two tells how often it wrapped
//   Sum, term(x)                   a sum of up to 13 elements
//   Addend, addend(s)              such a sum, made ready for scale_add
//   scale_add(x, sizes, flips, a)  x times a Factor of schedule.hpp, plus its excess, plus a

const uint kEpsilon = 0xffffffffu;

#if QUARRY_INT64
#include "field_u64.glsl"
#else
#include "field_u32.glsl"
#endif

Tally add(Tally a, Tally b) { return Tally(a.wrapped + b.wrapped, a.coarse + b.coarse); }

Word sbox(Word x) {
  const Word x2 = square(x);
  return multiply(multiply(x2, x), square(x2));
}

/// The representative under p.
Word canonical(Word x) { return high(x) == kEpsilon && low(x) != 0 ? widen(low(x) - 1) : x; }
