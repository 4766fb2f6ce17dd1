// The Goldilocks field on words. With B = 2^32, B^2 = B - 1 and B^3 = -1. An element is any 64-bit representative.
//
// Each function drops a carry that random operands almost never raise, and says which. That costs a nonce now and then,
// never a bad seal: the exact hash checks every hit.

const uint kEpsilon = 0xffffffffu;

/// r0 + r1 B + r2 B^2 + r3 B^3, as r0 + (r1 + r2) B - r2 - r3.
/// Wrong only if the answer has a representative within 2^34 of a multiple of 2^64.
Word fold(uint r0, uint r1, uint r2, uint r3) {
  uint carry;
  const uint upper = uaddCarry(r1, r2, carry);
  return subtract(word(r0, upper + carry), add(add(widen(r2), widen(r3)), widen(carry)));
}

Word multiply(Word a, Word b) {
  const Word lowest = product(low(a), low(b));
  const Word first = multiply_add(high(a), low(b), widen(high(lowest)));
  const Word second = multiply_add(low(a), high(b), widen(low(first)));
  const Word upper = add(multiply_add(high(a), high(b), widen(high(first))), widen(high(second)));
  return fold(low(lowest), low(second), low(upper), high(upper));
}

Word square(Word x) { return multiply(x, x); }

Word sbox(Word x) {
  const Word x2 = square(x);
  return multiply(multiply(x2, x), square(x2));
}

/// A sum of up to 64 elements, as lows + highs B. Halves are summed apart, so no addition leaves its word.
struct Sum {
  Word lows;
  Word highs;
};

Sum term(Word x) { return Sum(widen(low(x)), widen(high(x))); }
Sum add(Sum a, Sum b) { return Sum(add(a.lows, b.lows), add(a.highs, b.highs)); }

Word reduce(Sum x) {
  const Word small = multiply_add(high(x.highs), kEpsilon, x.lows);
  return word(low(small), high(small) + low(x.highs));
}

/// x times a Factor of schedule.hpp, plus its excess, plus `addend`.
Word scale_add(Word x, uvec4 sizes, uvec4 flips, Sum addend) {
  const uvec4 operands = halves(x).xxyy ^ flips;
  const Word lows = multiply_add(operands[2], sizes[2], multiply_add(operands[0], sizes[0], addend.lows));
  const Word highs = multiply_add(operands[3], sizes[3], multiply_add(operands[1], sizes[1], addend.highs));
  const Word upper = add(highs, widen(high(lows)));
  return fold(low(lows), low(upper), high(upper), 0);
}

/// The representative under p.
Word canonical(Word x) { return high(x) == kEpsilon && low(x) != 0 ? widen(low(x) - 1) : x; }
