// The winners of past tuning.
#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "plugin/engines/engine.hpp"

namespace quarry {

/// Identifies this build of the library: the release and the linker's hash of its code.
std::string build_id();

/// One small file for each card and set of variants, which holds only while the driver and the build stay the same.
/// A file that is damaged, or cannot be written, costs a retune and nothing more. Any thread may call, and may then
/// wait for the disk.
class TuningCache {
 public:
  /// Keeps its files in `tuning/` under `data_folder`. With an empty path, it remembers only while it lives.
  explicit TuningCache(const std::filesystem::path& data_folder, std::string build = build_id());

  /// An index into `device.variants`.
  std::optional<std::size_t> recall(const DeviceInfo& device);
  /// Throws std::system_error if the file cannot be written, but remembers the winner all the same.
  void store(const DeviceInfo& device, std::size_t winner);

 private:
  std::string entry(const DeviceInfo& device, std::size_t winner) const;

  std::filesystem::path folder_;
  std::string build_;
  std::mutex mutex_;
  std::map<std::string, std::string> entries_;
};

}  // namespace quarry
