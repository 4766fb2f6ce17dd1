// One card, open for mining.
#pragma once

#include <memory>

#include "plugin/engines/engine.hpp"

namespace quarry::cuda {

/// `ordinal` is CUDA's number for the card. Throws EngineError.
std::unique_ptr<Device> open_device(int ordinal);

}  // namespace quarry::cuda
