#include "kernels/poseidon2.hpp"

namespace quarry {
namespace {

void full_round(State& state, const State& constants) {
  for (std::size_t i = 0; i < kWidth; ++i) state[i] = sbox(state[i] + constants[i]);
  state = external_layer(state);
}

}  // namespace

// Not in the header, where the linker could take its one copy from a file that is not optimised.
Felt sbox(Felt x) {
  const Felt square = x * x;
  return (square * x) * (square * square);
}

State external_layer(const State& state) {
  State mixed;
#pragma GCC unroll 12
  for (std::size_t row = 0; row < kWidth; ++row) {
    u128 sum = 0;
#pragma GCC unroll 12
    for (std::size_t column = 0; column < kWidth; ++column) {
      sum += u128{state[column].value()} * external_entry(row, column);
    }
    mixed[row] = Felt::reduce(sum);
  }
  return mixed;
}

State internal_layer(const State& state) {
  Felt sum;
  for (const Felt lane : state) sum += lane;
  State mixed;
  for (std::size_t i = 0; i < kWidth; ++i) mixed[i] = sum + kDiagonal[i] * state[i];
  return mixed;
}

State permute(State state) {
  state = external_layer(state);
  for (std::size_t round = 0; round < kHalfRounds; ++round) full_round(state, kFullConstants[round]);
  for (const Felt constant : kPartialConstants) {
    state[0] = sbox(state[0] + constant);
    state = internal_layer(state);
  }
  for (std::size_t round = 0; round < kHalfRounds; ++round) full_round(state, kFullConstants[kHalfRounds + round]);
  return state;
}

}  // namespace quarry
