// The diagnostics behind run_tool. docs/abi.md has their requests and replies.
#pragma once

#include "plugin/miner.hpp"

namespace quarry {

/// Takes one JSON object, and gives whether to go on.
using ToolOutput = std::function<bool(const std::string&)>;

/// Throws std::invalid_argument for a bad request; else ConfigError, PlanError or EngineError.
void run_tool(const HostOptions& options, const Environment& environment, std::string_view request,
              const ToolOutput& output);

}  // namespace quarry
