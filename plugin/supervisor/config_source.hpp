// The config file, as it changes.
#pragma once

#include "config/settings.hpp"
#include "plugin/support/small_file.hpp"

namespace quarry {

/// Watches by reading the file and comparing its bytes. Unlike inotify, that sees a save by rename, a swapped symlink,
/// a bind mount and a network share all alike; and unlike uv_fs_poll, it starts no thread pool in the host's process.
class ConfigSource {
 public:
  /// An empty path means no file.
  ConfigSource(const std::filesystem::path& path, std::string overrides)
      : path_(path.empty() ? path : std::filesystem::absolute(path)),
        overrides_(std::move(overrides)),
        seen_(read()),
        settled_(seen_) {}

  /// Throws ConfigError.
  Settings load() const { return load_settings(path_, overrides_); }

  /// True once for each edit, when two calls in a row have seen the same new bytes: an editor may be halfway through.
  bool edited() {
    const std::optional<std::string> bytes = read();
    return std::exchange(seen_, bytes) == bytes && std::exchange(settled_, bytes) != bytes;
  }

 private:
  /// Past the longest file that is accepted.
  static constexpr std::size_t kLimit = (1 << 20) + 1;

  std::optional<std::string> read() const { return path_.empty() ? std::nullopt : read_small_file(path_, kLimit); }

  std::filesystem::path path_;
  std::string overrides_;
  std::optional<std::string> seen_;
  std::optional<std::string> settled_;
};

}  // namespace quarry
