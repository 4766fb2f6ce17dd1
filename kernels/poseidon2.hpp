// The Poseidon2 permutation, plain and exact. The fast kernels are all tested against it.
#pragma once

#include "kernels/parameters.hpp"

namespace quarry {

/// x^7.
Felt sbox(Felt x);

/// The external matrix times `state`.
State external_layer(const State& state);

/// The internal matrix times `state`.
State internal_layer(const State& state);

State permute(State state);

}  // namespace quarry
