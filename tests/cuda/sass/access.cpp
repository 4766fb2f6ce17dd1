// Operands, and the instructions that load and store for one thread.
#include <cstring>

#include "tests/cuda/sass/warp.hpp"

namespace quarry::test::sass {

std::byte* Memory::in_shared(u64 address, std::size_t size) {
  if (address % size != 0 || address + size > shared.size()) throw std::out_of_range("a bad shared address");
  return &shared[address];
}

std::byte* Memory::in_global(u64 address, std::size_t size) const {
  for (const std::span<std::byte> region : global) {
    const u64 offset = address - reinterpret_cast<std::uintptr_t>(region.data());
    if (address % size == 0 && offset < region.size() && offset + size <= region.size()) return &region[offset];
  }
  throw std::out_of_range("a bad global address");
}

u32 Thread::read(const Operand& operand, u32 n) const {
  switch (operand.kind) {
    case Operand::Kind::kRegister:
      return word(operand.index, n);
    case Operand::Kind::kImmediate:
      return static_cast<u32>(operand.value >> 32 * n);
    case Operand::Kind::kConstant:
      return memory->constants.at(operand.bank).at(offset(operand) / 4 + n);
    default:
      throw NotModelled("the operand " + operand.text);
  }
}

bool Thread::test(const Operand& predicate) const {
  if (predicate.kind != Operand::Kind::kPredicate) throw NotModelled("the predicate " + predicate.text);
  return (predicate.index == kTruePredicate || predicates.at(predicate.index)) != (predicate.sign == '!');
}

void Thread::write(const Operand& to, u32 value, u32 n) {
  if (to.kind != Operand::Kind::kRegister) throw NotModelled("the destination " + to.text);
  if (to.index != kZeroRegister) registers.at(to.index + n) = value;
}

void Thread::write_pair(const Operand& to, u64 value) {
  write(to, static_cast<u32>(value));
  write(to, static_cast<u32>(value >> 32), 1);
}

bool run_access(const Instruction& instruction, Thread& thread) {
  const std::string& opcode = instruction.opcode;
  const std::vector<Operand>& operands = instruction.operands;
  const u32 count = instruction.words();
  const std::size_t size = count * sizeof(u32);
  const auto place = [&](const Operand& at) {
    if (at.kind != Operand::Kind::kAddress) throw NotModelled("the address " + at.text);
    if (opcode.ends_with('S')) return thread.memory->in_shared(thread.offset(at), size);
    if (at.added != kZeroRegister) throw NotModelled("the address " + at.text);
    return thread.memory->in_global((u64{thread.word(at.index, 1)} << 32) + thread.word(at.index, 0) + at.value, size);
  };

  std::array<u32, 4> words{};
  if (opcode == "LDC" || opcode == "ULDC" || opcode == "LDCU") {
    for (u32 n = 0; n < count; ++n) words[n] = thread.read(operands[1], n);
    for (u32 n = 0; n < count; ++n) thread.write(operands[0], words[n], n);
  } else if (opcode == "LDS" || opcode == "LDG") {
    std::memcpy(words.data(), place(operands[1]), size);
    for (u32 n = 0; n < count; ++n) thread.write(operands[0], words[n], n);
  } else if (opcode == "STS" || opcode == "STG") {
    for (u32 n = 0; n < count; ++n) words[n] = thread.read(operands[1], n);
    std::memcpy(place(operands[0]), words.data(), size);
  } else if (opcode == "ATOMG" && count == 1 && (instruction.has("ADD") || instruction.has("MAX"))) {
    u32& target = *reinterpret_cast<u32*>(place(operands[2]));
    const u32 old = target, operand = thread.read(operands[3]);
    target = instruction.has("ADD") ? old + operand : std::max(old, operand);
    thread.write(operands[1], old);
  } else {
    return false;
  }
  return true;
}

}  // namespace quarry::test::sass
