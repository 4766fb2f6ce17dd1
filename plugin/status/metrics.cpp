#include <fmt/core.h>

#include <cmath>
#include <functional>

#include "plugin/status/figures.hpp"
#include "plugin/status/render.hpp"
#include "plugin/support/text.hpp"

namespace quarry {
namespace {

using namespace std::chrono_literals;

/// Each is also an edge of Histogram, so the counts are exact.
constexpr std::array<Duration, 16> kBucketEdges = {10us, 20us, 50us, 100us, 200us, 500us, 1ms,   2ms,
                                                   5ms,  10ms, 20ms, 50ms,  100ms, 200ms, 500ms, 1s};

class Labels {
 public:
  Labels with(std::string_view name, std::string_view value) const {
    Labels more = *this;
    more.pairs_ += fmt::format("{}{}=\"", pairs_.empty() ? "" : ",", name);
    for (const char character : printable(value)) {
      if (character == '"' || character == '\\') more.pairs_ += '\\';
      more.pairs_ += character;
    }
    more.pairs_ += '"';
    return more;
  }

  std::string text() const { return pairs_.empty() ? "" : '{' + pairs_ + '}'; }

 private:
  std::string pairs_;
};

Labels label(std::string_view name, std::string_view value) { return Labels().with(name, value); }

Labels labels_of(const DeviceStatus& device) {
  return label("device", device_id(device)).with("engine", to_string(device.engine)).with("kernel", device.kernel);
}

/// Prometheus's text format.
class Exposition {
 public:
  /// Starts a metric, which the samples that follow belong to.
  Exposition& gauge(std::string_view name, std::string_view help) { return start(name, "gauge", help); }
  Exposition& counter(std::string_view name, std::string_view help) { return start(name, "counter", help); }
  Exposition& histogram(std::string_view name, std::string_view help) { return start(name, "histogram", help); }

  void sample(std::integral auto value, const Labels& labels = {}) { line("", labels, u64{value}); }

  void sample(double value, const Labels& labels = {}) {
    if (std::isfinite(value)) line("", labels, value);
  }

  /// What is not known has no sample, so that it cannot pass for zero.
  template <class Value>
  void sample(const std::optional<Value>& maybe, const Labels& labels = {}) {
    if (maybe) sample(*maybe, labels);
  }

  void sample(const Histogram& histogram, const Labels& labels = {}) {
    for (const Duration edge : kBucketEdges) {
      line("_bucket", labels.with("le", fmt::format("{}", in_seconds(edge))), histogram.count_up_to(edge));
    }
    line("_bucket", labels.with("le", "+Inf"), histogram.count());
    line("_sum", labels, in_seconds(histogram.sum()));
    line("_count", labels, histogram.count());
  }

  /// A sample for each device, from a member of DeviceStatus or a function of it.
  void sample_each(const std::vector<DeviceStatus>& devices, auto value_of) {
    for (const DeviceStatus& device : devices) sample(std::invoke(value_of, device), labels_of(device));
  }

  /// A sample for each state: 1 for the present one, and 0 for the others.
  void sample_states(std::span<const std::string_view> states, std::string_view present, const Labels& labels = {}) {
    for (const std::string_view state : states) sample(state == present, labels.with("state", state));
  }

  std::string take() { return std::move(text_); }

 private:
  Exposition& start(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
    return *this;
  }

  void line(std::string_view suffix, const Labels& labels, auto value) {
    text_ += fmt::format("{}{}{} {}\n", name_, suffix, labels.text(), value);
  }

  std::string text_;
  std::string_view name_;
};

/// The official miner's names. Its desktop app reads each as a name, a space and a plain integer.
void write_official(Exposition& out, const Snapshot& snapshot, const Figures& figures) {
  const auto whole = [](double rate) { return rate > 0 && rate < 1e19 ? static_cast<u64>(std::round(rate)) : 0; };
  out.gauge("miner_hash_rate", "Hashes a second, CPU and GPU.").sample(whole(figures.hashrate));
  out.gauge("miner_cpu_hash_rate", "Hashes a second on the CPU.").sample(whole(figures.cpu_hashrate));
  out.gauge("miner_gpu_hash_rate", "Hashes a second on GPUs.").sample(whole(figures.gpu_hashrate));
  out.counter("miner_hashes_total", "Hashes since the start.").sample(snapshot.hashes);
  out.gauge("miner_active_jobs", "1 while a template is being mined.").sample(snapshot.state == MinerState::kMining);
  out.gauge("miner_workers", "CPU threads and working GPUs.").sample(figures.cpu_threads + figures.gpus);
  out.gauge("miner_cpu_workers", "CPU threads.").sample(figures.cpu_threads);
  out.gauge("miner_gpu_devices", "Working GPUs.").sample(figures.gpus);
  out.gauge("miner_effective_cpus", "Logical processors that the process may use.").sample(snapshot.effective_cpus);
}

void write_state(Exposition& out, const Snapshot& snapshot) {
  const Health health(snapshot);
  out.gauge("quarry_build_info", "The release, as a label.").sample(true, label("version", QUARRY_VERSION));
  out.gauge("quarry_uptime_seconds", "Time since the start.").sample(in_seconds(snapshot.now - snapshot.started_at));
  out.gauge("quarry_state", "1 for the miner's state.").sample_states(kMinerStateNames, to_string(snapshot.state));
  out.gauge("quarry_state_duration_seconds", "Time in that state.")
      .sample(in_seconds(snapshot.now - snapshot.state_since));
  out.gauge("quarry_healthy", "1 while /health passes.").sample(!health.failing);
  out.gauge("quarry_problems", "How many problems /health lists.").sample(health.problems.size());
  out.gauge("quarry_restart_needed", "1 if a restart would bring CUDA back or apply a changed key.")
      .sample(snapshot.restart_restores_cuda || !snapshot.restart_keys.empty());
}

void write_work(Exposition& out, const Snapshot& snapshot, const Figures& figures) {
  out.gauge("quarry_difficulty", "Expected hashes for a block.");
  if (snapshot.difficulty) out.sample(snapshot.difficulty->approximate());
  out.gauge("quarry_height", "Height of the block being mined.");
  if (snapshot.height != 0) out.sample(snapshot.height);
  out.gauge("quarry_network_share_ratio", "Share of the network's hash rate.").sample(figures.network_share);
  out.gauge("quarry_expected_block_seconds", "Mean wait for a block.").sample(figures.expected_block_seconds);
  out.gauge("quarry_effort_ratio", "Work since the last block, in mean waits.").sample(snapshot.effort);
  out.counter("quarry_templates_total", "Templates from the node.").sample(snapshot.templates);
  out.counter("quarry_lost_hashes_total", "Hashes spent on replaced templates.").sample(snapshot.hashes_lost);
}

void write_blocks(Exposition& out, const Snapshot& snapshot) {
  const BlockCounts& run = snapshot.blocks.this_run;
  out.counter("quarry_blocks_found_total", "Seals handed to the node since the start.").sample(run.found);
  out.counter("quarry_blocks_final_total", "Of those, blocks that became final.").sample(run.final);
  out.counter("quarry_blocks_orphaned_total", "Of those, blocks that lost to another.").sample(run.orphaned);
  out.counter("quarry_stale_seals_total", "Valid seals that came too late to hand over.").sample(snapshot.stale_seals);

  out.gauge("quarry_journal_blocks", "Blocks of this run and earlier ones, by fate.");
  if (snapshot.blocks.loaded) {
    const BlockCounts& all = snapshot.blocks.lifetime;
    out.sample(all.pending, label("fate", "pending"));
    out.sample(all.refused, label("fate", "refused"));
    out.sample(all.final, label("fate", "final"));
    out.sample(all.orphaned, label("fate", "orphaned"));
    out.sample(all.unknown, label("fate", "unknown"));
  }
  out.histogram("quarry_seal_delay_seconds", "From a batch's end to the seal callback.").sample(snapshot.seal_delay);
}

void write_devices(Exposition& out, const std::vector<DeviceStatus>& devices) {
  using Device = DeviceStatus;
  out.gauge("quarry_device_info", "What each device is, as labels.");
  for (const Device& device : devices) {
    out.sample(true, labels_of(device)
                         .with("name", device.name)
                         .with("driver", device.driver)
                         .with("pci", device.pci ? to_string(*device.pci) : "")
                         .with("shape", device.shape));
  }
  out.gauge("quarry_device_state", "1 for the device's state.");
  for (const Device& device : devices) out.sample_states(kDeviceStateNames, to_string(device.state), labels_of(device));

  out.gauge("quarry_device_hash_rate", "Counted hashes a second.").sample_each(devices, &Device::hashrate);
  out.gauge("quarry_device_verified_hash_rate", "Hashes a second that checked shares imply.")
      .sample_each(devices, &Device::verified_hashrate);
  out.counter("quarry_device_hashes_total", "Counted hashes.").sample_each(devices, &Device::hashes);
  out.counter("quarry_device_verified_hashes_total", "Hashes that checked shares imply.")
      .sample_each(devices, &Device::verified_hashes);
  out.counter("quarry_device_shares_total", "Shares checked on the CPU.").sample_each(devices, &Device::shares_checked);
  out.counter("quarry_device_wrong_shares_total", "Of those, wrong ones.").sample_each(devices, &Device::shares_wrong);
  out.counter("quarry_device_faults_total", "Failures of the device.").sample_each(devices, &Device::faults);

  out.gauge("quarry_device_temperature_celsius", "Temperature.").sample_each(devices, &Device::temperature_celsius);
  out.gauge("quarry_device_power_watts", "Power draw.").sample_each(devices, &Device::power_watts);
  out.gauge("quarry_device_clock_hertz", "Core clock.").sample_each(devices, [](const Device& device) {
    return device.clock_mhz ? std::optional(*device.clock_mhz * 1e6) : std::nullopt;
  });
  out.gauge("quarry_device_other_processes", "Other processes that compute on the card.")
      .sample_each(devices, &Device::other_processes);

  out.histogram("quarry_batch_host_seconds", "The host's time on a batch.").sample_each(devices, &Device::host_time);
  out.histogram("quarry_batch_device_seconds", "The device's time on a batch.")
      .sample_each(devices, &Device::device_time);
  out.histogram("quarry_template_switch_seconds", "From a new template to the first hash of it.")
      .sample_each(devices, &Device::switch_delay);
}

}  // namespace

std::string render_metrics(const Snapshot& snapshot) {
  const Figures figures(snapshot);
  Exposition out;
  write_official(out, snapshot, figures);
  write_state(out, snapshot);
  write_work(out, snapshot, figures);
  write_blocks(out, snapshot);
  write_devices(out, snapshot.devices);
  return out.take();
}

}  // namespace quarry
