// NVIDIA machine code, as `cuobjdump -elf -sass` prints it.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/field.hpp"

namespace quarry::test::sass {

// Uniform registers and predicates are numbered after the ordinary ones.
inline constexpr u32 kZeroRegister = 255, kUniformRegisters = 256, kRegisters = 512;
inline constexpr u32 kTruePredicate = 7, kUniformPredicates = 8, kPredicates = 16;

struct Operand {
  enum class Kind { kRegister, kPredicate, kImmediate, kConstant, kAddress, kOther };

  Kind kind = Kind::kOther;
  std::string text;
  char sign = 0;              ///< '-', '~', '!' or none.
  u32 index = kZeroRegister;  ///< Of the register or predicate; for a constant or an address, of its base register.
  u32 scale = 1;              ///< Of an address's base register.
  u32 added = kZeroRegister;  ///< An address's second register.
  u32 bank = 0;               ///< Of a constant.
  u64 value = 0;              ///< An immediate, or the offset from the base register.

  bool uniform() const {
    return kind == Kind::kPredicate ? index >= kUniformPredicates
                                    : kind == Kind::kRegister && index >= kUniformRegisters;
  }
};

struct Instruction {
  std::string text;
  Operand guard{.kind = Operand::Kind::kPredicate, .index = kTruePredicate};
  std::string opcode;
  std::vector<std::string> modifiers;
  std::vector<Operand> operands;

  bool has(std::string_view modifier) const { return std::ranges::find(modifiers, modifier) != modifiers.end(); }
  /// How many registers it moves at once.
  u32 words() const { return has("128") ? 4 : has("64") ? 2 : 1; }
};

inline constexpr u32 kInstructionBytes = 16;

using ConstantBanks = std::map<u32, std::vector<u32>>;

struct Function {
  int architecture = 0;  ///< 86 for sm_86.
  std::string symbol;
  std::vector<Instruction> code;
  ConstantBanks constants;  ///< All but bank 0, which is the launch's.
};

/// The code uses something that the interpreter does not model, as that of another compiler version may.
struct NotModelled : std::runtime_error {
  explicit NotModelled(const std::string& what) : std::runtime_error("the interpreter does not model " + what) {}
};

/// Every kernel of a fatbin, for every architecture. cuobjdump must be on PATH.
std::vector<Function> disassemble(const std::filesystem::path& fatbin);

}  // namespace quarry::test::sass
