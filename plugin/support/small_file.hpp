// Reading a file that may be missing, huge or not a file at all.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <optional>
#include <string>

#include "plugin/support/descriptor.hpp"

namespace quarry {

/// The bytes of a regular file, or at least its first `limit`. Nothing if it cannot be read. Never waits on a pipe.
inline std::optional<std::string> read_small_file(const std::filesystem::path& path, std::size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat about {};
  if (!file || fstat(file.get(), &about) != 0 || !S_ISREG(about.st_mode)) return std::nullopt;
  std::string bytes;
  std::array<char, 4096> block{};
  while (bytes.size() < limit) {
    const ssize_t length = read(file.get(), block.data(), block.size());
    if (length < 0) return std::nullopt;
    if (length == 0) break;
    bytes.append(block.data(), length);
  }
  return bytes;
}

}  // namespace quarry
