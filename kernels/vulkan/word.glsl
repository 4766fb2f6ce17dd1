// 64-bit words, in two forms: the device's own where QUARRY_INT64 is 1, and pairs of 32-bit halves where it is 0.
// Arithmetic is modulo 2^64.

#if QUARRY_INT64

#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#define Word uint64_t

Word word(uvec2 halves) { return pack64(halves); }
uvec2 halves(Word x) { return unpack32(x); }
Word add(Word a, Word b) { return a + b; }
Word subtract(Word a, Word b) { return a - b; }
Word product(uint a, uint b) { return Word(a) * Word(b); }

#else

#define Word uvec2

Word word(uvec2 halves) { return halves; }
uvec2 halves(Word x) { return x; }

Word add(Word a, Word b) {
  uint carry;
  const uint low = uaddCarry(a.x, b.x, carry);
  return Word(low, a.y + b.y + carry);
}

Word subtract(Word a, Word b) {
  uint borrow;
  const uint low = usubBorrow(a.x, b.x, borrow);
  return Word(low, a.y - b.y - borrow);
}

Word product(uint a, uint b) {
  uint high, low;
  umulExtended(a, b, high, low);
  return Word(low, high);
}

#endif

Word word(uint low, uint high) { return word(uvec2(low, high)); }
Word widen(uint x) { return word(x, 0); }
uint low(Word x) { return halves(x).x; }
uint high(Word x) { return halves(x).y; }
