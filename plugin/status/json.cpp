#include "plugin/journal/block_json.hpp"
#include "plugin/status/figures.hpp"
#include "plugin/status/render.hpp"

namespace quarry {
namespace {

constexpr int kVersion = 1;

std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

/// std::optional::transform, which C++20 lacks.
template <class Value, class Function>
auto transform(const std::optional<Value>& maybe, Function function) {
  return maybe ? std::optional(function(*maybe)) : std::nullopt;
}

std::int64_t monotonic_ns(Instant instant) { return std::chrono::nanoseconds(instant.time_since_epoch()).count(); }

void write_texts(JsonWriter& json, const std::vector<std::string>& texts) {
  json.array([&] {
    for (const std::string& text : texts) json.value(text);
  });
}

void write_histogram(JsonWriter& json, const Histogram& histogram) {
  const auto unless_none = [&](Duration duration) {
    return histogram.count() > 0 ? std::optional(in_seconds(duration)) : std::nullopt;
  };
  json.object([&] {
    json.field("count", histogram.count());
    json.field("sum_seconds", in_seconds(histogram.sum()));
    json.field("p50_seconds", unless_none(histogram.quantile(0.5)));
    json.field("p99_seconds", unless_none(histogram.quantile(0.99)));
    json.field("max_seconds", unless_none(histogram.max()));
  });
}

void write_device(JsonWriter& json, const DeviceStatus& device) {
  const auto text = [](const auto& name) { return to_string(name); };
  json.field("id", device_id(device));
  json.field("index", device.index);
  json.field("name", device.name);
  json.field("driver", unless_empty(device.driver));
  json.field("pci", transform(device.pci, text));
  json.field("uuid", transform(device.uuid, text));
  json.field("engine", to_string(device.engine));
  json.field("kernel", unless_empty(device.kernel));
  json.field("shape", unless_empty(device.shape));
  json.field("threads", device.engine == EngineKind::kCpu ? std::optional(device.threads) : std::nullopt);
  json.field("state", to_string(device.state));
  json.field("reason", unless_empty(device.reason));
  json.field("hashrate", device.hashrate);
  json.field("verified_hashrate", device.verified_hashrate);
  json.field("hashes", device.hashes);
  json.field("counted_ns", transform(device.counted_at, monotonic_ns));
  json.field("verified_hashes", device.verified_hashes);
  json.field("hashes_lost", device.hashes_lost);
  json.field("shares_checked", device.shares_checked);
  json.field("shares_wrong", device.shares_wrong);
  json.field("shares_expected", device.shares_expected);
  json.field("faults", device.faults);
  json.field("last_fault", unless_empty(device.last_fault));
  json.field("temperature_celsius", device.temperature_celsius);
  json.field("power_watts", device.power_watts);
  json.field("clock_mhz", device.clock_mhz);
  json.field("megahashes_per_joule", megahashes_per_joule(device));
  json.field("other_processes", device.other_processes);
  write_histogram(json.key("host_time"), device.host_time);
  write_histogram(json.key("device_time"), device.device_time);
  write_histogram(json.key("switch_delay"), device.switch_delay);
}

void write_counts(JsonWriter& json, const BlockCounts& counts) {
  json.field("found", counts.found);
  json.field("pending", counts.pending);
  json.field("refused", counts.refused);
  json.field("final", counts.final);
  json.field("orphaned", counts.orphaned);
  json.field("unknown", counts.unknown);
}

void write_recent_block(JsonWriter& json, const Block& block) {
  write_finding(json, block);
  json.field("fate", to_string(block.fate));
  write_block_hash(json, block.hash);
}

void write_undecided_block(JsonWriter& json, const Block& block) {
  write_height(json, block.height);
  json.field("pre_hash", to_hex(block.pre_hash));
  json.field("seal", to_hex(block.seal));
  write_block_hash(json, block.hash);
}

template <class Item>
void write_objects(JsonWriter& json, const std::vector<Item>& items, void (*write_fields)(JsonWriter&, const Item&)) {
  json.array([&] {
    for (const Item& item : items) json.object([&] { write_fields(json, item); });
  });
}

void write_blocks(JsonWriter& json, const Snapshot& snapshot) {
  write_counts(json, snapshot.blocks.this_run);
  json.field("stale", snapshot.stale_seals);
  json.key("lifetime").object([&] { write_counts(json, snapshot.blocks.lifetime); });
  write_objects(json.key("recent"), snapshot.blocks.recent, write_recent_block);
  write_objects(json.key("undecided"), snapshot.blocks.undecided, write_undecided_block);
  json.field("journal_loaded", snapshot.blocks.loaded);
}

void write_state(JsonWriter& json, const Snapshot& snapshot) {
  json.field("state", to_string(snapshot.state));
  json.field("reason", state_reason(snapshot));
  json.field("state_seconds", in_seconds(snapshot.now - snapshot.state_since));
}

void write_health(JsonWriter& json, const Health& health, const Snapshot& snapshot) {
  json.field("status", health.status());
  write_texts(json.key("problems"), health.problems);
  json.field("restart_restores_cuda", snapshot.restart_restores_cuda);
}

void write_work(JsonWriter& json, const Snapshot& snapshot) {
  const Figures figures(snapshot);
  json.field("hashrate", figures.hashrate);
  json.field("verified_hashrate", figures.verified_hashrate);
  json.field("power_watts", figures.power_watts);
  json.field("hashes", snapshot.hashes);
  json.field("hashes_lost", snapshot.hashes_lost);
  json.field("templates", snapshot.templates);
  write_height(json, snapshot.height);
  json.field("difficulty", transform(snapshot.difficulty, [](const Difficulty& value) { return value.decimal(); }));
  json.field("network_share", figures.network_share);
  json.field("expected_block_seconds", figures.expected_block_seconds);
  json.field("effort", snapshot.effort);
}

void write_history(JsonWriter& json, const Snapshot& snapshot) {
  for (const RateHistory::Point& point : snapshot.history.points()) {
    json.array([&] {
      json.value(in_seconds(std::chrono::round<std::chrono::milliseconds>(snapshot.now - point.end)));
      json.value(std::round(point.rate));
    });
  }
}

}  // namespace

std::string render_json(const Snapshot& snapshot) {
  JsonWriter json;
  json.object([&] {
    json.field("version", kVersion);
    json.field("quarry", QUARRY_VERSION);
    json.field("time", format_time(snapshot.wall_now));
    json.field("monotonic_ns", monotonic_ns(snapshot.now));
    json.field("uptime_seconds", in_seconds(snapshot.now - snapshot.started_at));
    write_state(json, snapshot);
    json.key("health").object([&] { write_health(json, Health(snapshot), snapshot); });
    write_work(json, snapshot);
    write_objects(json.key("devices"), snapshot.devices, write_device);
    json.key("blocks").object([&] { write_blocks(json, snapshot); });
    write_histogram(json.key("seal_delay"), snapshot.seal_delay);
    json.key("startup").object([&] {
      json.field("first_hash_seconds", transform(snapshot.first_hash_after, in_seconds));
      json.field("driver_seconds", transform(snapshot.driver_start, in_seconds));
    });
    json.key("config").object([&] {
      json.field("fault", unless_empty(snapshot.config_fault));
      write_texts(json.key("restart_keys"), snapshot.restart_keys);
    });
    json.field("http", unless_empty(snapshot.http_address));
    json.key("history").array([&] { write_history(json, snapshot); });
  });
  return json.str();
}

HealthReport render_health(const Snapshot& snapshot) {
  const Health health(snapshot);
  JsonWriter json;
  json.object([&] {
    write_health(json, health, snapshot);
    write_state(json, snapshot);
  });
  return {!health.failing, json.str()};
}

}  // namespace quarry
