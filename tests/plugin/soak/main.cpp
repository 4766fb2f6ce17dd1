#include <charconv>

#include "tests/plugin/soak/soak.hpp"

namespace {

constexpr const char* kUsage = R"(usage: plugin_soak --templates N              on fake cards, with injected faults
       plugin_soak --seconds N [OVERRIDES]    on this machine's devices; OVERRIDES is a JSON object of mining keys
)";

}  // namespace

int main(int argc, char** argv) {
  using namespace quarry;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  u64 count = 0;
  if (arguments.size() >= 2) std::from_chars(arguments[1].data(), arguments[1].data() + arguments[1].size(), count);
  const bool faults = arguments.size() == 2 && arguments[0] == "--templates";
  if (count == 0 || (!faults && (arguments.size() > 3 || arguments[0] != "--seconds"))) {
    fmt::print(stderr, kUsage);
    return 2;
  }

  std::string folder = std::filesystem::temp_directory_path() / "quarry-soak-XXXXXX";
  bool passed = false;
  try {
    if (mkdtemp(folder.data()) == nullptr) throw std::system_error(errno, std::generic_category(), folder);
    passed = faults ? test::soak_with_faults(count, folder)
                    : test::soak_for_real(std::chrono::seconds(count), argc == 4 ? arguments[2] : "", folder);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  fmt::print("{}\n", passed ? "passed" : "FAILED");
  return passed ? 0 : 1;
}
