// Run by the build: writes the constants that the shaders are compiled with, as GLSL, to the file that it is given.
#include <fstream>
#include <string_view>

#include "kernels/vulkan/schedule.hpp"

int main(int argc, char** argv) {
  using namespace quarry;
  using namespace quarry::vulkan;
  if (argc != 2) return 2;
  std::ofstream out(argv[1]);

  const auto constant = [&](std::string_view name, u64 value) {
    out << "const uint " << name << " = " << value << "u;\n";
  };
  constant("kWidth", kWidth);
  constant("kPartialRounds", kPartialRounds);
  constant("kSteps", kSteps);
  constant("kPaddingStep", kPaddingStep);
  constant("kFirstPartialStep", kPartialSteps[0]);
  constant("kSecondPartialStep", kPartialSteps[1]);
  constant("kRisingLane", kRisingLane);
  constant("kFallingLane", kFallingLane);
  constant("kLaneStep", kLaneStep);
  constant("kMaxHits", kMaxHits);

  const auto factors = [&](std::string_view name, auto of_part) {
    out << "const uvec4 " << name << "[kWidth] = {\n";
    for (const Felt entry : kDiagonal) {
      out << "  {";
      for (const std::int64_t part : Factor(entry).parts) out << of_part(part) << "u, ";
      out << "},\n";
    }
    out << "};\n";
  };
  factors("kDiagonalSizes", Factor::size);
  factors("kDiagonalFlips", [](std::int64_t part) { return part < 0 ? kEpsilon : 0; });
  return out.flush() ? 0 : 1;
}
