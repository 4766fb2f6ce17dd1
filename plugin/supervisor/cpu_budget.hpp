// How much of the processor this process may use.
#pragma once

#include <filesystem>
#include <optional>

#include "kernels/field.hpp"

namespace quarry {

/// The tightest CPU quota, in cores, on this process's cgroup or any above it, under cgroup v1 or v2.
/// `root` is where /proc and /sys are found.
std::optional<double> cgroup_quota(const std::filesystem::path& root = "/");

/// The logical processors in the affinity mask, or the whole cores of the quota if those are fewer. At least 1.
u32 effective_cpus(const std::filesystem::path& root = "/");

}  // namespace quarry
