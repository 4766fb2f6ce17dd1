// field.glsl on the device's 64-bit integers. Sums of 32-bit halves are taken in 64 bits, where compilers chain carries.
//
// r0 + r1 B + r2 B^2 + r3 B^3 is r0 + (r1 + r2) B - r2 - r3, and what r1 + r2 carries comes round as B - 1.

Word multiply(Word a, Word b) {
  const Word lowest = product(low(a), low(b));
  const Word first = product(high(a), low(b)) + high(lowest), second = product(low(a), high(b));
  const Word highest = product(high(a), high(b));
  const Word r2 = Word(low(highest)) + high(first) + high(second);
  const Word upper = r2 + low(first) + low(second);
  return word(low(lowest), low(upper) + high(upper)) - r2 - (high(highest) + high(upper));
}

Word square(Word a) {
  const Word lowest = product(low(a), low(a)), cross = product(low(a), high(a));
  const Word highest = product(high(a), high(a)) + (cross >> 31);
  const Word upper = Word(low(highest)) + high(lowest) + low(cross) * 2u;
  return word(low(lowest), low(upper) + high(upper)) - low(highest) - (high(highest) + high(upper));
}

struct Tally {
  Word wrapped;
  uint coarse;  ///< In units of 2^37.
};

Tally tally(Word x) { return Tally(x, high(x) >> 5); }

Word reduce(Tally x) {
  const uint wraps = (x.coarse - tally(x.wrapped).coarse + (1u << 26)) >> 27;
  return word(low(x.wrapped) - wraps, high(x.wrapped) + wraps);
}

/// lows + highs B, which rides in the addends of scale_add's multiplies as it is.
struct Sum {
  Word lows;
  Word highs;
};

Sum term(Word x) { return Sum(widen(low(x)), widen(high(x))); }
Sum add(Sum a, Sum b) { return Sum(a.lows + b.lows, a.highs + b.highs); }

#define Addend Sum
#define addend(sum) sum

Word multiply_add(uint a, uint b, Word c) { return product(a, b) + c; }

Word scale_add(Word x, uvec4 sizes, uvec4 flips, Addend total) {
  const uvec4 operands = uvec4(low(x), low(x), high(x), high(x)) ^ flips;
  const Word lows = multiply_add(operands[2], sizes[2], multiply_add(operands[0], sizes[0], total.lows));
  const Word highs = multiply_add(operands[3], sizes[3], multiply_add(operands[1], sizes[1], total.highs));
  const Word upper = widen(high(lows)) + widen(low(highs)) + widen(high(highs));
  return word(low(lows), low(upper) + high(upper)) - widen(high(highs) + high(upper));
}
