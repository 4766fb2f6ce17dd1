// The instructions that stay within one thread's registers.
#include <bit>
#include <cmath>
#include <compare>

#include "tests/cuda/sass/warp.hpp"

namespace quarry::test::sass {
namespace {

/// One instruction on one thread. Its operands are a destination, carries out, sources, and carries in.
class Step {
 public:
  Step(const Instruction& instruction, Thread& thread)
      : instruction_(instruction), thread_(thread), operands_(instruction.operands) {
    while (first_source_ < operands_.size() && is_predicate(first_source_)) ++first_source_;
  }

  void add() {
    u128 sum = carries_in();
    for (std::size_t i = first_source_; i < operands_.size() && !is_predicate(i); ++i) sum += term(operands_[i]);
    put_sum(sum);
  }

  void multiply_add() {
    if (has("HI") || (has("WIDE") && !has("U32"))) throw NotModelled(instruction_.text);
    put_sum(term(source(0), false) * term(source(1), false) + term(source(2)) + carries_in());
  }

  /// The shifted value is a, or the upper word of (c, a).
  void shift_add() {
    const u32 shifted = has("HI") ? static_cast<u32>(pair(0, 2) << read(3) >> 32) : read(0) << read(2);
    if (source(0).sign != 0 || has("SX32")) throw NotModelled(instruction_.text);
    put_sum(shifted + term(source(1)) + carries_in());
  }

  void funnel_shift() {
    if (has("S32") || has("S64") || read(1) > 32) throw NotModelled(instruction_.text);
    const u64 shifted = has("L") ? pair(0, 2) << read(1) : pair(0, 2) >> read(1);
    put(static_cast<u32>(has("HI") ? shifted >> 32 : shifted));
  }

  void dot_product() {
    if (instruction_.modifiers != std::vector<std::string>{"4A", "U8", "S8"}) throw NotModelled(instruction_.text);
    u32 sum = read(2);
    for (u32 at = 0; at < 32; at += 8) sum += (read(0) >> at & 0xff) * static_cast<std::int8_t>(read(1) >> at);
    put(sum);
  }

  void permute_bytes() {
    u32 picked = 0;
    for (u32 i = 0; i < 4; ++i) {
      const u32 selector = read(1) >> 4 * i, byte = pair(0, 2) >> 8 * (selector & 7) & 0xff;
      picked |= ((selector & 8) != 0 ? byte / 128 * 255 : byte) << 8 * i;
    }
    put(picked);
  }

  /// Any function of three bits. A predicate may come first, to say whether the result is other than zero.
  void logic() {
    const std::size_t to = is_predicate(0) ? 1 : 0;
    const auto input = [&](std::size_t n, u32 set) { return thread_.read(operands_[to + n]) ^ (set != 0 ? 0 : ~0U); };
    u32 result = 0;
    for (u32 row = 0; row < 8; ++row) {
      if ((operands_[to + 4].value >> row & 1) != 0)
        result |= input(1, row & 4) & input(2, row & 2) & input(3, row & 1);
    }
    thread_.write(operands_[to], result);
    if (to == 1) thread_.set(operands_[0], result != 0 || thread_.test(operands_.back()));
  }

  /// With .EX these are upper words, and the last predicate is the verdict on the lower ones.
  void compare() {
    const std::strong_ordering order = has("U64")   ? thread_.read_pair(source(0)) <=> thread_.read_pair(source(1))
                                       : has("U32") ? read(0) <=> read(1)
                                                    : static_cast<int>(read(0)) <=> static_cast<int>(read(1));
    if (has("S64") || has("XOR")) throw NotModelled(instruction_.text);
    const bool holds = std::is_lt(order)   ? has("LT") || has("LE") || has("NE")
                       : std::is_gt(order) ? has("GT") || has("GE") || has("NE")
                       : has("EX")         ? thread_.test(source(3))
                                           : has("EQ") || has("LE") || has("GE");
    const bool other = thread_.test(source(2));
    thread_.set(operands_[0], has("OR") ? holds || other : holds && other);
  }

  void move() { put_sum(term(source(0))); }
  void select() { put(thread_.test(source(2)) ? read(0) : read(1)); }
  void count_bits() { put(std::popcount(read(0))); }
  void find_leading_one() { put(31 - std::countl_zero(read(0))); }

  void save_predicates() {
    u32 bits = 0;
    for (u32 i = 0; i < kTruePredicate; ++i) bits |= u32{thread_.predicates[i]} << i;
    put((read(1) & ~read(2)) | (bits & read(2)));
  }

  /// The compiler's way to load an immediate on the floating-point pipe: 0 times 0, plus two half-precision numbers.
  void load_halves() {
    if (source(0).index != kZeroRegister || source(1).index != kZeroRegister) throw NotModelled(instruction_.text);
    const auto bits = [](const Operand& number) {
      const double value = std::stod(number.text), size = std::abs(value);
      const int exponent = size == 0 ? -14 : std::max(std::ilogb(size), -14);
      return static_cast<u32>((std::signbit(value) ? 0x8000 : 0) + (exponent + 14) * 1024 +
                              std::ldexp(size, 10 - exponent));
    };
    put(bits(source(2)) << 16 | bits(source(3)));
  }

  /// There is one block, and its clock stands still.
  void read_special() {
    const std::string& name = source(0).text;
    const u32 lane = thread_.id % kLanes;
    if (name == "SRZ" || name == "SR_GLOBALTIMERLO") return thread_.write_pair(operands_[0], 0);
    if (name == "SR_CgaCtaId") return put(0);
    if (name == "SR_TID.X") return put(thread_.id);
    if (name == "SR_LANEID") return put(lane);
    if (name == "SR_LTMASK") return put((1U << lane) - 1);
    throw NotModelled(name);
  }

 private:
  bool has(std::string_view modifier) const { return instruction_.has(modifier); }
  bool wide() const { return has("WIDE") || has("64"); }
  bool is_predicate(std::size_t i) const { return operands_[i].kind == Operand::Kind::kPredicate; }
  const Operand& source(std::size_t n) const { return instruction_.operands.at(first_source_ + n); }
  u32 read(std::size_t n) const { return thread_.read(source(n)); }
  u64 pair(std::size_t low, std::size_t high) const { return u64{read(high)} << 32 | read(low); }
  void put(u32 value) { thread_.write(operands_[0], value); }

  /// The adder negates as a complement plus one, and that one may carry.
  u128 term(const Operand& operand, bool is_wide) const {
    const u128 value = is_wide ? thread_.read_pair(operand) : thread_.read(operand);
    return operand.sign == 0 ? value : (value ^ (is_wide ? ~u64{0} : kEpsilon)) + (operand.sign == '-' ? 1 : 0);
  }
  u128 term(const Operand& operand) const { return term(operand, wide()); }

  u32 carries_in() const {
    u32 carries = 0;
    for (std::size_t i = first_source_; i < operands_.size(); ++i) {
      if (is_predicate(i) && thread_.test(operands_[i])) ++carries;
    }
    return carries;
  }

  void put_sum(u128 sum) {
    wide() ? thread_.write_pair(operands_[0], static_cast<u64>(sum)) : put(static_cast<u32>(sum));
    for (std::size_t i = 1; i < first_source_; ++i) thread_.set(operands_[i], sum >> (wide() ? 64 : 32) >= i);
  }

  const Instruction& instruction_;
  Thread& thread_;
  std::span<const Operand> operands_;
  std::size_t first_source_ = 1;
};

}  // namespace

bool run_arithmetic(const Instruction& instruction, Thread& thread) {
  static const std::map<std::string_view, void (Step::*)()> kMeanings = {{"IADD", &Step::add},
                                                                         {"IADD3", &Step::add},
                                                                         {"VIADD", &Step::add},
                                                                         {"IMAD", &Step::multiply_add},
                                                                         {"LEA", &Step::shift_add},
                                                                         {"SHF", &Step::funnel_shift},
                                                                         {"IDP", &Step::dot_product},
                                                                         {"PRMT", &Step::permute_bytes},
                                                                         {"LOP3", &Step::logic},
                                                                         {"ISETP", &Step::compare},
                                                                         {"MOV", &Step::move},
                                                                         {"SEL", &Step::select},
                                                                         {"POPC", &Step::count_bits},
                                                                         {"FLO", &Step::find_leading_one},
                                                                         {"P2R", &Step::save_predicates},
                                                                         {"HFMA2", &Step::load_halves},
                                                                         {"S2R", &Step::read_special},
                                                                         {"S2UR", &Step::read_special},
                                                                         {"CS2R", &Step::read_special},
                                                                         {"CS2UR", &Step::read_special}};
  // The uniform datapath has the same instructions, with a U before their names.
  const std::string_view opcode = instruction.opcode;
  const auto meaning = kMeanings.find(opcode.substr(opcode.starts_with('U') ? 1 : 0));
  if (meaning == kMeanings.end()) return false;
  (Step(instruction, thread).*meaning->second)();
  return true;
}

}  // namespace quarry::test::sass
