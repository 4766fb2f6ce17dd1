// Applies one function of word.glsl or field.glsl to every pair of a table's words. shader_test.cpp has the other side.
#version 450
#extension GL_GOOGLE_include_directive : require

#include "word.glsl"
#include "constants.glsl"
#include "field.glsl"
#include "launch.glsl"

const uint kWords = 128;

layout(binding = 0, std140) uniform Table { uvec2 words[kWords]; };

/// `terms` times b.
Sum repeated(Word b, uint terms) {
  Sum sum = term(b);
  for (uint i = 1; i < terms; ++i) sum = add(sum, term(b));
  return sum;
}

Word apply(uint function, Word a, Word b) {
  switch (function) {
    case 0: return add(a, b);
    case 1: return subtract(a, b);
    case 2: return product(low(a), high(b));
    case 3: return canonical(a);
    case 4: return multiply(a, b);
    case 5: return square(a);
    case 6: {
      Tally sum = tally(a);
      for (uint i = 0; i < 30; ++i) sum = add(sum, tally(b));
      return reduce(sum);
    }
  }
  const uint lane = function - 7;
  return scale_add(a, kDiagonalSizes[lane], kDiagonalFlips[lane], addend(repeated(b, kWidth + 1)));
}

void main() {
  const uint place = gl_GlobalInvocationID.x;
  if (place >= launch.count) return;
  const uint pair = launch.first + place;
  const Word result = apply(launch.threshold.x, word(words[pair / kWords]), word(words[pair % kWords]));
  report.hits[place] = Hit(pair, halves(result));
}
