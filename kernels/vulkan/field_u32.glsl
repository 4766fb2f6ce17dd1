// field.glsl on pairs of 32-bit halves. A carry from uaddCarry reaches the next addition as a number, which is slow. So
// no carry is collected here: sums wrap, and a coarse sum of their terms' top bits tells how often.
//
// r0 + r1 B + r2 B^2 + r3 B^3 is (r0 - r2 - r3) + (r1 + r2) B: two such columns.

/// A sum of 32-bit terms that lies between -7 B and 7 B.
struct Column {
  uint wrapped;
  uint coarse;  ///< In units of 16.
};

Column column(uint x) { return Column(x, x >> 4); }
Column twice(uint x) { return Column(2u * x, x >> 3); }
Column add(Column a, uint b) { return Column(a.wrapped + b, a.coarse + (b >> 4)); }
Column add(Column a, Column b) { return Column(a.wrapped + b.wrapped, a.coarse + b.coarse); }
Column subtract(Column a, Column b) { return Column(a.wrapped - b.wrapped, a.coarse - b.coarse); }

/// Signed.
uint wraps(Column x) { return uint(int(x.coarse + (1u << 27) - (x.wrapped >> 4)) >> 28); }

/// lower + upper B. What the upper column carries comes round as B - 1.
Word gather(Column lower, Column upper) {
  const uint over = wraps(upper);
  return word(lower.wrapped - over, upper.wrapped + over + wraps(lower));
}

Word multiply(Word a, Word b) {
  const Word lowest = product(low(a), low(b)), highest = product(high(a), high(b));
  const Word first = product(low(a), high(b)), second = product(high(a), low(b));
  const Column r2 = add(add(column(low(highest)), high(first)), high(second));
  return gather(subtract(column(low(lowest)), add(r2, high(highest))),
                add(add(add(r2, high(lowest)), low(first)), low(second)));
}

Word square(Word a) {
  const Word lowest = product(low(a), low(a)), cross = product(low(a), high(a)), highest = product(high(a), high(a));
  const Column r2 = add(column(low(highest)), twice(high(cross)));
  return gather(subtract(column(low(lowest)), add(r2, high(highest))), add(add(r2, high(lowest)), twice(low(cross))));
}

struct Tally {
  uvec2 wrapped;  ///< Each half wraps by itself.
  uint coarse;    ///< The top byte of each half, in 16 bits of its own.
};

Tally tally(Word x) { return Tally(x, (high(x) >> 8 & 0xff0000u) | low(x) >> 24); }

Word reduce(Tally x) {
  const uint both = x.coarse - tally(x.wrapped).coarse + 0x800080u;
  const uint of_low = both >> 8 & 0xffu, of_high = both >> 24;
  return word(x.wrapped.x - of_high, x.wrapped.y + of_low + of_high);
}

#define Sum Tally
#define term tally

struct Addend {
  Column lower;
  Column upper;
};

Addend addend(Sum sum) {
  const Word x = reduce(sum);
  return Addend(column(low(x)), column(high(x)));
}

/// A Factor's sizes are small enough that two products' high halves add up without a carry.
Word scale_add(Word x, uvec4 sizes, uvec4 flips, Addend total) {
  const uvec4 operands = uvec4(low(x), low(x), high(x), high(x)) ^ flips;
  const Word p0 = product(operands[0], sizes[0]), p1 = product(operands[1], sizes[1]);
  const Word p2 = product(operands[2], sizes[2]), p3 = product(operands[3], sizes[3]);
  const Column r2 = column(high(p1) + high(p3));
  return gather(subtract(add(add(total.lower, low(p0)), low(p2)), r2),
                add(add(add(add(total.upper, high(p0) + high(p2)), low(p1)), low(p3)), r2));
}
