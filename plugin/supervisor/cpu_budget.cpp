#include "plugin/supervisor/cpu_budget.hpp"

#include <sched.h>

#include <algorithm>
#include <sstream>

#include "plugin/support/small_file.hpp"

namespace quarry {
namespace {

std::string contents(const std::filesystem::path& file) { return read_small_file(file, 65536).value_or(""); }

/// v2 has "QUOTA PERIOD" in one file, with "max" for no limit. v1 has a file for each, with -1.
std::optional<double> quota_of(const std::filesystem::path& group) {
  std::istringstream text(contents(group / "cpu.max") + " " + contents(group / "cpu.cfs_quota_us") + " " +
                          contents(group / "cpu.cfs_period_us"));
  long long quota = 0;
  long long period = 0;
  text >> quota >> period;
  return quota > 0 && period > 0 ? std::optional(static_cast<double>(quota) / static_cast<double>(period))
                                 : std::nullopt;
}

u32 affinity_count() {
  std::array<cpu_set_t, 8> mask{};  // For 8,192 processors, the most that Linux is built for.
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) return 1;
  return static_cast<u32>(CPU_COUNT_S(sizeof mask, mask.data()));
}

}  // namespace

std::optional<double> cgroup_quota(const std::filesystem::path& root) {
  std::optional<double> tightest;
  // Each line is "ID:CONTROLLERS:PATH", and v2's names no controllers.
  std::istringstream lines(contents(root / "proc/self/cgroup"));
  for (std::string id, controllers, path;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    // A container may see its own group at the mount point, and none of the path: so every step up is tried.
    for (auto group = std::filesystem::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = quota_of(root / "sys/fs/cgroup" / controllers / group)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
      if (group.empty()) break;
    }
  }
  return tightest;
}

u32 effective_cpus(const std::filesystem::path& root) {
  const double allowed = affinity_count();
  return static_cast<u32>(std::clamp(cgroup_quota(root).value_or(allowed), 1.0, allowed));
}

}  // namespace quarry
