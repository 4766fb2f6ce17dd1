// The partial rounds as products of byte matrices: the constant matrices, and what they mean.
//
// Between S-boxes these rounds are linear, and their state has twelve elements. So each S-box input is an affine form
// of the inputs and outputs of the twelve S-boxes before it, and so is each lane at the end. A kernel keeps those 24
// elements in a window of six slots, four to a slot:
//
//   - The window starts with the S-box outputs of the fourth full round in slots 0 to 2.
//   - Pair n, which is rounds 2n and 2n + 1, takes two forms u and v of the window, and computes
//       x0 = u,  y0 = x0^7,  x1 = v + y0,  y1 = x1^7.
//     It puts (x0, y0, x1, y1) over the oldest slot. The forms are scaled so that y0 needs no factor here.
//   - Twelve more forms then give the S-box inputs of the fifth full round.
//
// The oldest element of the window follows from the others, so before each use a byte 1 is put in its place, to carry
// the forms' constant terms.
//
// A form is linear in the window's bytes too: byte k of an element with coefficient c has coefficient c 256^k mod p.
// The eight bytes of that are one row of a matrix, and the form is the sum of 256^n times the dot product of column n.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "kernels/parameters.hpp"

namespace quarry::cuda {

inline constexpr int kWindowSlots = 6;
inline constexpr int kFirstSlots = kWidth / 4;
inline constexpr int kPairs = kPartialRounds / 2;
inline constexpr int kForms = kPartialRounds + kWidth;

/// One use of the window.
struct Step {
  int first_form;
  int slots;        ///< The forms read only this many slots.
  int slot_of_one;  ///< The slot whose first byte is set to 1 beforehand.
  int next_slot;    ///< Unused or oldest: free once the forms are known.
};

/// Steps 0 to 10 are the pairs, and step 11 gives the lanes.
constexpr Step window_step(int n) {
  const int next = (kFirstSlots + n) % kWindowSlots;
  // Until pair 0 has run, none of the first twelve elements is spare, and the 1 needs a slot to itself.
  const int slots = n == 0 ? kFirstSlots + 1 : std::min(kFirstSlots + n, +kWindowSlots);
  return {.first_form = 2 * n, .slots = slots, .slot_of_one = next < slots ? next : 0, .next_slot = next};
}

/// A slot's 32 bytes by a form's 8 columns, laid out as both mma.sync and wgmma read them.
struct MatrixTile {
  u8 bytes[2][8][16];  ///< [byte / 16][column][byte % 16]
};

using FormTiles = MatrixTile[kWindowSlots];

struct MatrixTable {
  FormTiles forms[kForms];
};

/// The bytes of the MatrixTable, derived from the Poseidon2 parameters.
std::vector<std::byte> matrix_table();

}  // namespace quarry::cuda
