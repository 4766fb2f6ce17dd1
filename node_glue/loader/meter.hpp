// Measuring a miner from outside, by its status.
#pragma once

#include <optional>

#include "node_glue/loader/miner.hpp"

namespace quarry::host {

/// A template of the greatest difficulty, so that the search of it never ends. Each `id` has its own pre_hash.
Template endless_template(u64 id);

/// Whether every device has finished starting and tuning, and at least one mines.
bool at_full_speed(const Json& status);

/// Throws DeviceError, with the plugin's reasons, if the miner has no working device.
void check_not_failed(const Json& status);

/// The entry of `status` for the same device as `device`, which is from another status of that miner.
const Json& same_device(const Json& status, const Json& device);

/// Hashes a second between two statuses, from each device's count at the end of a batch and the time of that end.
/// Nothing until each device that mines has ended a batch since `before`.
std::optional<double> rate_between(const Json& before, const Json& after);

}  // namespace quarry::host
