#define CATCH_CONFIG_RUNNER
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>

#include "tests/support/test.hpp"

namespace quarry::test {
namespace {

constexpr int kSkippedExitCode = 77;
bool skipped = false;
bool checked = false;

#if __has_include(<catch2/catch_all.hpp>)
using Listener = Catch::EventListenerBase;
#else
using Listener = Catch::TestEventListenerBase;
#endif

struct AssertionCounter : Listener {
  using Listener::Listener;
  void testRunEnded(const Catch::TestRunStats& stats) override { checked = stats.totals.assertions.total() > 0; }
};

CATCH_REGISTER_LISTENER(AssertionCounter)

}  // namespace

void skip(std::string_view why) {
  skipped = true;
  std::cout << "skipped: " << Catch::getResultCapture().getCurrentTestName() << ": " << why << '\n';
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "quarry-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TemporaryFolder::write(const std::filesystem::path& name, std::string_view bytes) const {
  std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::binary) << bytes << std::flush)) {
    throw std::runtime_error("cannot write " + file.string());
  }
  return file;
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

}  // namespace quarry::test

int main(int argc, char** argv) {
  using namespace quarry::test;
  if (Catch::Session().run(argc, argv) != 0) return EXIT_FAILURE;
  return skipped && !checked ? kSkippedExitCode : EXIT_SUCCESS;
}
