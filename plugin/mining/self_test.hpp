// Known answers, through the real mining kernel.
#pragma once

#include <optional>
#include <string>

#include "plugin/engines/engine.hpp"

namespace quarry {

/// Tests the selected variant in both slots: all 64 bits of each nonce at both ends of a line, then the filter, by a
/// search of a whole grid for one known hash. Gives the first fault, if there is one. It takes about a millisecond
/// and one grid. The device must be idle and have no other user, as its epoch is changed. Throws EngineError.
std::optional<std::string> self_test(Device& device);

}  // namespace quarry
