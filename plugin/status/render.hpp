// The forms in which a snapshot is shown. docs/monitoring.md describes each.
#pragma once

#include <string>

#include "plugin/status/status.hpp"

namespace quarry {

/// For the ABI's status call and /status. Always valid UTF-8, on one line.
std::string render_json(const Snapshot& snapshot);

/// For /metrics, in Prometheus's text format.
std::string render_metrics(const Snapshot& snapshot);

/// For the node's log: one line, free of control characters.
std::string render_log_line(const Snapshot& snapshot);

/// For /health.
struct HealthReport {
  bool passing;  ///< False only where no mining is being done and a restart may help.
  std::string json;
};
HealthReport render_health(const Snapshot& snapshot);

}  // namespace quarry
