#include <charconv>

#include "tests/plugin/soak/soak.hpp"

namespace {

constexpr const char* kUsage = R"(usage: plugin_soak --templates N              on fake cards, with injected faults
       plugin_soak --seconds N [OVERRIDES]    on this machine's devices; OVERRIDES is a JSON object of mining keys
       plugin_soak --cycles N [OVERRIDES]     on the same, with a new miner for each seal
)";

}  // namespace

int main(int argc, char** argv) {
  using namespace quarry;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  u64 count = 0;
  if (arguments.size() >= 2) std::from_chars(arguments[1].data(), arguments[1].data() + arguments[1].size(), count);
  const std::string mode = count > 0 ? arguments[0] : "";
  const bool real = mode == "--seconds" || mode == "--cycles";
  if ((!real && mode != "--templates") || arguments.size() > (real ? 3 : 2)) {
    fmt::print(stderr, kUsage);
    return 2;
  }

  std::string folder = std::filesystem::temp_directory_path() / "quarry-soak-XXXXXX";
  bool passed = false;
  try {
    if (mkdtemp(folder.data()) == nullptr) throw std::system_error(errno, std::generic_category(), folder);
    const std::string overrides = arguments.size() == 3 ? arguments[2] : "";
    if (mode == "--templates") passed = test::soak_with_faults(count, folder);
    if (mode == "--seconds") passed = test::soak_for_real(std::chrono::seconds(count), overrides, folder);
    if (mode == "--cycles") passed = test::soak_in_cycles(count, overrides, folder);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  fmt::print("{}\n", passed ? "passed" : "FAILED");
  return passed ? 0 : 1;
}
