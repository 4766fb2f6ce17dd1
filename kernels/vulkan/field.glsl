// The Goldilocks field on words. With B = 2^32, B^2 = B - 1 and B^3 = -1. An element is any 64-bit representative.
//
// Reductions drop a carry that matters only if the answer is within 2^38 of 0 or of p, and fold drops one more. That
// costs a nonce now and then, never a bad seal: the exact hash checks every hit.
//
// Compilers chain carries through 64-bit additions, but hand over those of uaddCarry as numbers. So the two forms of
// word want different shapes of three things:
//
//   fold(r0, r1, r2, r3)   r0 + r1 B + r2 B^2 + r3 B^3, as r0 + (r1 + r2) B - r2 - r3. May be wrong if r3, or r2 + r3,
//                          is B - 1
//   multiply(a, b)         the exact product, folded
//   Tally                  a sum of up to 31 elements that wraps around, beside a coarse sum of their top bits. The
//                          difference between the two tells how often it wrapped

const uint kEpsilon = 0xffffffffu;

#if QUARRY_INT64

Word fold(uint r0, uint r1, uint r2, uint r3) {
  const Word upper = Word(r1) + r2;
  return word(r0, low(upper) + high(upper)) - r2 - (r3 + high(upper));
}

Word multiply(Word a, Word b) {
  const Word lowest = product(low(a), low(b));
  const Word first = product(high(a), low(b)) + high(lowest);
  const Word second = product(low(a), high(b));
  const Word middle = Word(low(first)) + low(second);
  const Word upper = product(high(a), high(b)) + high(first) + (high(second) + high(middle));
  return fold(low(lowest), low(middle), low(upper), high(upper));
}

struct Tally {
  Word wrapped;
  uint coarse;  ///< In units of 2^37.
};

Tally tally(Word x) { return Tally(x, high(x) >> 5); }

Word reduce(Tally x) {
  const uint wraps = (x.coarse - tally(x.wrapped).coarse + (1u << 26)) >> 27;
  return multiply_add(wraps, kEpsilon, x.wrapped);
}

#else

Word fold(uint r0, uint r1, uint r2, uint r3) {
  uint up, down;
  const uint upper = uaddCarry(r1, r2, up);
  const uint less = uaddCarry(r2, r3, down);
  return subtract(word(r0, upper + up - down), widen(less + up));
}

Word multiply(Word a, Word b) {
  const Word lowest = product(low(a), low(b)), highest = product(high(a), high(b));
  const Word first = product(low(a), high(b)), second = product(high(a), low(b));
  uvec4 carries;
  const uint r1 = uaddCarry(uaddCarry(high(lowest), low(first), carries[0]), low(second), carries[1]);
  const uint partial = uaddCarry(low(highest), high(first) + carries[0], carries[2]);
  const uint r2 = uaddCarry(partial, high(second) + carries[1], carries[3]);
  return fold(low(lowest), r1, r2, high(highest) + carries[2] + carries[3]);
}

struct Tally {
  uvec2 wrapped;  ///< Each half wraps by itself.
  uint coarse;    ///< The top byte of each half, in 16 bits of its own.
};

Tally tally(Word x) { return Tally(x, (high(x) >> 8 & 0xff0000u) | low(x) >> 24); }

Word reduce(Tally x) {
  const uint wraps = x.coarse - tally(x.wrapped).coarse + 0x800080u;
  const uint of_low = wraps >> 8 & 0xffu, of_high = wraps >> 24;
  return subtract(word(x.wrapped.x, x.wrapped.y + of_low + of_high), widen(of_high));
}

#endif

Tally add(Tally a, Tally b) { return Tally(a.wrapped + b.wrapped, a.coarse + b.coarse); }

Word sbox(Word x) {
  const Word square = multiply(x, x);
  return multiply(multiply(square, x), multiply(square, square));
}

/// A sum of up to 64 elements, as lows + highs B: the form in which scale_add takes it at no cost.
struct Sum {
  Word lows;
  Word highs;
};

Sum term(Word x) { return Sum(widen(low(x)), widen(high(x))); }
Sum add(Sum a, Sum b) { return Sum(add(a.lows, b.lows), add(a.highs, b.highs)); }

/// x times a Factor of schedule.hpp, plus its excess, plus `addend`.
Word scale_add(Word x, uvec4 sizes, uvec4 flips, Sum addend) {
  const uvec4 operands = halves(x).xxyy ^ flips;
  const Word lows = multiply_add(operands[2], sizes[2], multiply_add(operands[0], sizes[0], addend.lows));
  const Word highs = multiply_add(operands[3], sizes[3], multiply_add(operands[1], sizes[1], addend.highs));
  const Word upper = add(add(widen(high(lows)), widen(low(highs))), widen(high(highs)));
  return subtract(word(low(lows), low(upper) + high(upper)), widen(high(highs) + high(upper)));
}

/// The representative under p.
Word canonical(Word x) { return high(x) == kEpsilon && low(x) != 0 ? widen(low(x) - 1) : x; }
