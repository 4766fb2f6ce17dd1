// Catch2 of either major version, and what every suite shares.
#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
using Catch::Approx;
#else
#include <catch2/catch.hpp>
#endif

#include <filesystem>
#include <string>
#include <string_view>

namespace quarry::test {

/// Matches text that contains `part`. Catch2's own name for this differs between its versions.
inline auto has(const std::string& part) {
#if __has_include(<catch2/catch_all.hpp>)
  return Catch::Matchers::ContainsSubstring(part);
#else
  return Catch::Matchers::Contains(part);
#endif
}

/// Says that the current test cannot run here; the caller then returns. If that leaves a suite with nothing checked,
/// CTest reports it as skipped, so tests that need a GPU belong in a suite of their own.
void skip(std::string_view why);

/// The folder of public test files beside the checkout, which may be missing.
inline std::filesystem::path shared_folder() { return std::filesystem::path(QUARRY_SOURCE_DIR) / ".." / "shared"; }

/// A new empty folder, removed with all that is in it at the end of the scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  /// Writes a file, making the folders on the way, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);

}  // namespace quarry::test
