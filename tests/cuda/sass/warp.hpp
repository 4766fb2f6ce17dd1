// The state that an instruction works on, and the three kinds of instruction that change it.
#pragma once

#include <array>
#include <span>

#include "tests/cuda/sass/listing.hpp"

namespace quarry::test::sass {

inline constexpr u32 kLanes = 32;

/// What a block can reach. Any other address throws.
struct Memory {
  ConstantBanks constants;
  std::vector<std::byte> shared;
  std::vector<std::span<std::byte>> global;  ///< At the host's own addresses.

  std::byte* in_shared(u64 address, std::size_t size);
  std::byte* in_global(u64 address, std::size_t size) const;
};

/// Each thread keeps its own copy of the uniform registers.
struct Thread {
  Memory* memory = nullptr;
  u32 id = 0;  ///< In its block.
  std::array<u32, kRegisters> registers{};
  std::array<bool, kPredicates> predicates{};

  u32 word(u32 index, u32 n) const { return index == kZeroRegister ? 0 : registers.at(index + n); }
  /// Word `n` of an operand, without its sign.
  u32 read(const Operand& operand, u32 n = 0) const;
  u64 read_pair(const Operand& operand) const { return u64{read(operand, 1)} << 32 | read(operand); }
  /// Of an operand in shared or constant memory.
  u32 offset(const Operand& at) const {
    return static_cast<u32>(word(at.index, 0) * at.scale + word(at.added, 0) + at.value);
  }
  bool test(const Operand& predicate) const;

  void write(const Operand& to, u32 value, u32 n = 0);
  void write_pair(const Operand& to, u64 value);
  void set(const Operand& predicate, bool value) { predicates.at(predicate.index) = value; }
};

using Warp = std::array<Thread, kLanes>;

// Each gives false for an instruction that is not of its kind.
bool run_arithmetic(const Instruction& instruction, Thread& thread);
bool run_access(const Instruction& instruction, Thread& thread);
/// Those in which the threads of a warp exchange data. `active` has a bit for each lane that takes part.
bool run_collective(const Instruction& instruction, Warp& warp, u32 active);

}  // namespace quarry::test::sass
