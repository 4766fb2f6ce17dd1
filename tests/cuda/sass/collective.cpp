// Votes, shuffles and the matrix unit. The layouts are those of the PTX manual's mma, ldmatrix and wgmma.
#include <bit>
#include <cstring>

#include "tests/cuda/sass/warp.hpp"

namespace quarry::test::sass {
namespace {

constexpr u32 kDepth = 32;  ///< Bytes in a row of either factor.

bool takes_part(u32 active, u32 lane) { return (active >> lane & 1) != 0; }

void give_to_all(Warp& warp, u32 active, const Operand& to, u32 value) {
  for (u32 lane = 0; lane < kLanes; ++lane) {
    if (to.uniform() || takes_part(active, lane)) warp[lane].write(to, value);
  }
}

void shuffle(const std::vector<Operand>& operands, Warp& warp, u32 active) {
  std::array<u32, kLanes> values{};
  for (u32 lane = 0; lane < kLanes; ++lane)
    values[lane] = warp[warp[lane].read(operands[3]) % kLanes].read(operands[2]);
  for (u32 lane = 0; lane < kLanes; ++lane) {
    if (takes_part(active, lane)) warp[lane].write(operands[1], values[lane]);
  }
}

/// Register i of thread 4g + t is word t of the row that thread 8i + g names.
void move_matrices(bool load, const Operand& registers, const Operand& rows, Warp& warp) {
  std::array<std::byte*, kLanes> named{};
  for (u32 lane = 0; lane < kLanes; ++lane) {
    named[lane] = warp[lane].memory->in_shared(warp[lane].offset(rows), 16);
  }
  for (u32 lane = 0; lane < kLanes; ++lane) {
    for (u32 i = 0; i < 4; ++i) {
      std::byte* const place = named[8 * i + lane / 4] + lane % 4 * sizeof(u32);
      u32* const word = &warp[lane].registers.at(registers.index + i);
      load ? std::memcpy(word, place, sizeof(u32)) : std::memcpy(place, word, sizeof(u32));
    }
  }
}

/// to = addend + a b, for a warp's 16 rows. `a` and `b` give byte k of a row and of a column.
template <class A, class B>
void multiply(Warp& warp, const Operand& to, const Operand& addend, u32 columns, A a, B b) {
  std::array<std::vector<u32>, kLanes> sums;
  for (u32 lane = 0; lane < kLanes; ++lane) {
    for (u32 i = 0; i < columns / 2; ++i) {
      const u32 row = lane / 4 + i / 2 % 2 * 8, column = i / 4 * 8 + lane % 4 * 2 + i % 2;
      u32 sum = warp[lane].read(addend, i);
      for (u32 k = 0; k < kDepth; ++k) sum += a(row, k) * b(column, k);
      sums[lane].push_back(sum);
    }
  }
  for (u32 lane = 0; lane < kLanes; ++lane) {
    for (u32 i = 0; i < columns / 2; ++i) warp[lane].write(to, sums[lane][i], i);
  }
}

void multiply_registers(const std::vector<Operand>& operands, Warp& warp) {
  const auto byte = [&](const Operand& factor, u32 line, u32 word, u32 k) {
    return warp[line % 8 * 4 + k % 16 / 4].read(factor, word) >> k % 4 * 8 & 0xff;
  };
  multiply(
      warp, operands[0], operands[3], 8,
      [&](u32 row, u32 k) { return byte(operands[1], row, row / 8 + k / 16 * 2, k); },
      [&](u32 column, u32 k) { return byte(operands[2], column, k / 16, k); });
}

/// Four uniform registers hold the two descriptors. Each warp of a group has 16 of the 64 rows.
void multiply_shared(const Instruction& instruction, Warp& warp) {
  const std::vector<Operand>& operands = instruction.operands;
  const Thread& thread = warp[0];
  const auto byte = [&](u32 descriptor, u32 line, u32 k) {
    const u32 low = thread.word(operands[1].index, descriptor), high = thread.word(operands[1].index, descriptor + 1);
    if (high >> 14 != 0) throw NotModelled("swizzled matrices");
    const u32 block = (low & 0x3fff) + k / 16 * (low >> 16 & 0x3fff) + line / 8 * high;
    return std::to_integer<u32>(*thread.memory->in_shared(16 * (block + line % 8) + k % 16, 1));
  };
  const bool accumulates =
      operands.size() < 4 || operands[3].kind != Operand::Kind::kPredicate || thread.test(operands[3]);
  const u32 first_row = thread.id / kLanes % 4 * 16, columns = std::stoi(instruction.modifiers[0].substr(3));
  multiply(
      warp, operands[0], accumulates ? operands[2] : Operand{.kind = Operand::Kind::kImmediate}, columns,
      [&](u32 row, u32 k) { return byte(0, first_row + row, k); },
      [&](u32 column, u32 k) { return byte(2, column, k); });
}

}  // namespace

bool run_collective(const Instruction& instruction, Warp& warp, u32 active) {
  const std::string& opcode = instruction.opcode;
  const std::vector<Operand>& operands = instruction.operands;
  const auto whole_warp = [&]() -> Warp& {
    if (active != ~0U) throw std::logic_error("part of a warp ran " + instruction.text);
    return warp;
  };
  const bool bytes = instruction.has("U8") && !instruction.has("S8");
  const bool four_matrices = instruction.has("M88") && instruction.has("4");

  if (opcode.starts_with("VOTE") && operands.size() == 3) {
    u32 ballot = 0;
    for (u32 lane = 0; lane < kLanes; ++lane) ballot |= u32{warp[lane].test(operands[2])} << lane;
    give_to_all(warp, active, operands[0], ballot & active);
  } else if (opcode == "R2UR") {
    give_to_all(warp, active, operands[0], warp[std::countr_zero(active)].read(operands[1]));
  } else if (opcode == "SHFL" && instruction.has("IDX")) {
    shuffle(operands, warp, active);
  } else if (opcode == "LDSM" && four_matrices) {
    move_matrices(true, operands[0], operands[1], whole_warp());
  } else if (opcode == "STSM" && four_matrices) {
    move_matrices(false, operands[1], operands[0], whole_warp());
  } else if (opcode == "IMMA" && instruction.has("16832") && bytes) {
    multiply_registers(operands, whole_warp());
  } else if (opcode == "IGMMA" && operands[1].kind == Operand::Kind::kAddress && bytes) {
    multiply_shared(instruction, whole_warp());
  } else {
    // An empty group of products compiles to one whose result goes nowhere.
    return opcode == "HGMMA" && operands[0].index == kZeroRegister;
  }
  return true;
}

}  // namespace quarry::test::sass
