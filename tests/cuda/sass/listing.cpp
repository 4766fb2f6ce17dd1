#include "tests/cuda/sass/listing.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <sstream>

namespace quarry::test::sass {
namespace {

using Kind = Operand::Kind;

std::vector<std::string> split(const std::string& text, std::string_view separators) {
  std::vector<std::string> parts;
  for (std::size_t end = 0, at = 0; (at = text.find_first_not_of(separators, end)) != std::string::npos;) {
    end = text.find_first_of(separators, at);
    parts.push_back(text.substr(at, end - at));
  }
  return parts;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_hex(std::string_view text) { return text.starts_with("0x") || text.starts_with("-0x"); }
u64 wide_number(const std::string& text) { return std::strtoull(text.c_str(), nullptr, 0); }
u32 number(const std::string& text) { return static_cast<u32>(wide_number(text)); }

/// The number of a name such as R7, UR7, RZ, P1 or UPT, where `letter` is R or P.
std::optional<u32> numbered(std::string_view name, char letter, u32 constant, u32 first_uniform) {
  const bool uniform = name.starts_with('U');
  name.remove_prefix(uniform ? 1 : 0);
  if (name.size() < 2 || name[0] != letter) return std::nullopt;
  if (name[1] == 'Z' || name[1] == 'T') return constant;
  if (!is_digit(name[1])) return std::nullopt;
  return number(std::string(name.substr(1))) + (uniform ? first_uniform : 0);
}

std::optional<u32> register_number(std::string_view name) {
  return numbered(name, 'R', kZeroRegister, kUniformRegisters);
}

/// The inside of the last brackets: up to two registers, and an offset.
void parse_location(const std::string& inside, Operand& operand) {
  for (const std::string& term : split(inside, "+")) {
    if (is_hex(term)) {
      operand.value = wide_number(term);
      continue;
    }
    const std::optional<u32> base = register_number(term);
    if (!base) operand.kind = Kind::kOther;
    (operand.index == kZeroRegister ? operand.index : operand.added) = base.value_or(kZeroRegister);
    if (const std::size_t at = term.find(".X"); at != std::string::npos) operand.scale = number(term.substr(at + 2));
  }
}

Operand parse_operand(std::string text) {
  Operand operand{.text = text};
  if (is_hex(text)) return {.kind = Kind::kImmediate, .text = text, .value = wide_number(text)};
  if (text[0] == '-' || text[0] == '~' || text[0] == '!') {
    operand.sign = text[0];
    text.erase(0, 1);
  }
  if (text.find('[') != std::string::npos) {
    const std::vector<std::string> parts = split(text.substr(0, text.rfind(']')), "[]");
    operand.kind = parts[0] == "c" ? Kind::kConstant : Kind::kAddress;
    if (operand.kind == Kind::kConstant) operand.bank = number(parts[1]);
    parse_location(parts.back(), operand);
  } else if (const auto index = register_number(text)) {
    operand.kind = Kind::kRegister;
    operand.index = *index;
  } else if (const auto predicate = numbered(text, 'P', kTruePredicate, kUniformPredicates)) {
    operand.kind = Kind::kPredicate;
    operand.index = *predicate;
  }
  return operand;
}

Instruction parse_instruction(const std::string& text) {
  Instruction instruction{.text = text.substr(text.find_first_not_of(' '))};
  const std::vector<std::string> words = split(text, " ,");
  auto word = words.begin();
  if (word->starts_with('@')) instruction.guard = parse_operand(word++->substr(1));
  const std::vector<std::string> name = split(*word++, ".");
  instruction.opcode = name.front();
  instruction.modifiers.assign(name.begin() + 1, name.end());
  for (; word != words.end(); ++word) instruction.operands.push_back(parse_operand(*word));
  return instruction;
}

std::string output_of(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the one command is a literal, and its path comes in a variable.
  std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "r"), pclose);
  std::string output;
  std::array<char, 1 << 16> block{};
  while (pipe && std::feof(pipe.get()) == 0 && std::ferror(pipe.get()) == 0) {
    output.append(block.data(), std::fread(block.data(), 1, block.size(), pipe.get()));
  }
  if (!pipe || pclose(pipe.release()) != 0) throw std::runtime_error(command + " failed");
  return output;
}

}  // namespace

std::vector<Function> disassemble(const std::filesystem::path& fatbin) {
  constexpr std::string_view kArchitecture = "arch = sm_", kBank = ".nv.constant", kFunction = "\t\tFunction : ";
  std::vector<Function> functions;
  int architecture = 0;
  std::map<std::string, ConstantBanks> banks;  // By function; under "", those that all share.
  std::vector<u32>* bank = nullptr;

  setenv("QUARRY_FATBIN", fatbin.c_str(), 1);
  std::istringstream listing(output_of(R"(cuobjdump -elf -sass "$QUARRY_FATBIN")"));
  for (std::string line; std::getline(listing, line);) {
    if (bank != nullptr && is_hex(line)) {
      for (const std::string& word : split(line, " \t")) bank->push_back(number(word));
      continue;
    }
    bank = nullptr;
    if (line.starts_with(kArchitecture)) {
      architecture = static_cast<int>(number(line.substr(kArchitecture.size())));
      banks.clear();
    } else if (line.starts_with(kBank)) {
      const std::vector<std::string> name = split(line.substr(kBank.size()), ".");
      bank = &banks[name.size() > 1 ? name[1] : ""][number(name[0])];
    } else if (line.starts_with(kFunction)) {
      const std::string symbol = line.substr(kFunction.size());
      functions.push_back({architecture, symbol, {}, banks[""]});
      functions.back().constants.merge(banks[symbol]);
    } else if (const std::size_t at = line.find("*/"), end = line.find(';'); at < end && end != std::string::npos) {
      functions.back().code.push_back(parse_instruction(line.substr(at + 2, end - at - 2)));
    }
  }
  return functions;
}

}  // namespace quarry::test::sass
