#include <fmt/core.h>

#include <cmath>

#include "plugin/status/figures.hpp"
#include "plugin/status/render.hpp"
#include "plugin/support/text.hpp"
#include "plugin/support/units.hpp"

namespace quarry {
namespace {

std::string describe_rate(const Figures& figures) {
  std::string text = format_rate(figures.hashrate);
  if (figures.verified_hashrate) text += fmt::format(" ({} verified)", format_rate(*figures.verified_hashrate));
  return text;
}

std::string describe_sensors(const Snapshot& snapshot, const Figures& figures) {
  std::optional<double> hottest;
  for (const DeviceStatus& device : snapshot.devices) hottest = std::max(hottest, device.temperature_celsius);
  std::string text;
  if (hottest) text += fmt::format(", {:.0f} °C", *hottest);
  if (figures.power_watts) text += fmt::format(", {:.0f} W", *figures.power_watts);
  return text;
}

std::string describe_blocks(const Snapshot& snapshot) {
  const BlockCounts& run = snapshot.blocks.this_run;
  std::string text = fmt::format("blocks: {} found", run.found);
  for (const auto& [count, name] : {std::pair{run.final, "final"},
                                    {run.orphaned, "orphaned"},
                                    {run.refused, "refused"},
                                    {snapshot.stale_seals, "stale"}}) {
    if (count > 0) text += fmt::format(", {} {}", count, name);
  }
  return text;
}

}  // namespace

std::string render_log_line(const Snapshot& snapshot) {
  const Figures figures(snapshot);
  const std::string reason = state_reason(snapshot);
  std::string line = reason;
  if (const Duration lasted = snapshot.now - snapshot.state_since; lasted >= std::chrono::seconds(1)) {
    line += fmt::format(" (for {})", format_duration(lasted));
  }
  if (snapshot.state == MinerState::kMining) {
    line += " | " + describe_rate(figures) + describe_sensors(snapshot, figures);
    if (figures.expected_block_seconds) {
      line += fmt::format(" | a block every {} on average, effort {:.0f}%",
                          format_duration(std::chrono::duration<double>(*figures.expected_block_seconds)),
                          100 * snapshot.effort);
    }
  }
  line += " | " + describe_blocks(snapshot);
  for (const std::string& problem : Health(snapshot).problems) {
    if (problem != reason) line += " | " + problem;
  }
  return printable(line);
}

}  // namespace quarry
