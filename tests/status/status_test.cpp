#include <rapidjson/document.h>
#include <rapidjson/pointer.h>

#include <algorithm>
#include <limits>
#include <random>

#include "plugin/status/figures.hpp"
#include "plugin/status/render.hpp"
#include "plugin/support/text.hpp"
#include "plugin/support/units.hpp"
#include "tests/status/samples.hpp"
#include "tests/support/test.hpp"

namespace quarry::test {
namespace {

class Json {
 public:
  explicit Json(const std::string& text) {
    REQUIRE_FALSE(document_.Parse<rapidjson::kParseValidateEncodingFlag>(text.data(), text.size()).HasParseError());
  }

  const rapidjson::Value& at(const char* pointer) const {
    INFO(pointer);
    const rapidjson::Value* value = rapidjson::Pointer(pointer).Get(document_);
    REQUIRE(value != nullptr);
    return *value;
  }
  std::string text(const char* pointer) const { return at(pointer).IsString() ? at(pointer).GetString() : "no text"; }
  double number(const char* pointer) const { return at(pointer).IsNumber() ? at(pointer).GetDouble() : -1; }

 private:
  rapidjson::Document document_;
};

/// The JSON Pointer of every field in `value`, taking the first element of each array.
void collect_fields(const rapidjson::Value& value, const std::string& pointer, std::vector<std::string>& fields) {
  if (value.IsArray() && !value.Empty()) collect_fields(value[0], pointer + "/0", fields);
  if (!value.IsObject()) return;
  for (const auto& member : value.GetObject()) {
    fields.push_back(pointer + '/' + member.name.GetString());
    collect_fields(member.value, std::string(fields.back()), fields);
  }
}

std::string manual() { return read_file(QUARRY_SOURCE_DIR "/docs/monitoring.md"); }

TEST_CASE("a quantile is never too low, and at most a tenth too high") {
  std::mt19937_64 random(1);
  std::vector<Duration> durations;
  Histogram odd, even;
  for (int i = 0; i < 5000; ++i) {
    durations.emplace_back(1000 + random() % (u64{1} << (10 + random() % 26)));
    (i % 2 ? odd : even).record(durations.back());
  }
  const Histogram all = odd += even;
  std::ranges::sort(durations);
  for (const int percent : {1, 25, 50, 99}) {
    const Duration exact = durations[50 * percent - 1];
    CHECK(all.quantile(percent / 100.0) >= exact);
    CHECK(all.quantile(percent / 100.0) <= exact * 11 / 10);
  }
  CHECK(all.quantile(1) == durations.back());
  CHECK(all.count() == 5000);
}

TEST_CASE("a histogram has exact edges at round figures, and takes any duration") {
  Histogram histogram;
  CHECK(histogram.quantile(0.99) == 0ns);
  for (const Duration duration : {-5ns, 2'000'000ns, 2'000'001ns, 3'600'000'000'000ns}) {
    histogram.record(duration);
  }
  CHECK(histogram.count_up_to(1900us) == 1);
  CHECK(histogram.count_up_to(2ms) == 2);
  CHECK(histogram.quantile(0.75) == 2100us);
  CHECK(histogram.quantile(0.99) == 1h);
  CHECK(histogram.sum() == 1h + 4ms + 1ns);
}

TEST_CASE("the rate history starts fine, and then holds the last hour") {
  RateHistory history;
  const Instant start;
  for (int tick = 0; tick <= 12; ++tick) history.record(start + tick * 250ms, 250 * tick);
  CHECK(history.points().size() == 3);

  for (int second = 4; second <= 10'000; ++second) history.record(start + second * 1s, 1000 * second);
  const auto points = history.points();
  CHECK(points.size() < 120);
  CHECK(points.back().end > start + 9960s);
  CHECK(points.back().end - points.front().end > 1h);
  CHECK(std::ranges::all_of(points, [](const auto& point) { return point.rate == 1000; }));
}

TEST_CASE("any bytes become one line of UTF-8") {
  CHECK(printable("é € 😀") == "é € 😀");
  CHECK(printable(std::string("a\n\0\x1b\x7f\xc2\x9b!", 8)) == "a     !");
  CHECK(printable("\xc0\xaf") == "��");            // Overlong.
  CHECK(printable("\xe0\x80\xaf") == "���");       // Overlong.
  CHECK(printable("\xed\xa0\x80") == "���");       // A surrogate.
  CHECK(printable("\xf4\x90\x80\x80") == "����");  // Over U+10FFFF.
  CHECK(printable("cut \xf0\x9f\x98") == "cut ���");
}

TEST_CASE("rates and durations take the unit that suits them") {
  CHECK(format_rate(0) == "0 H/s");
  CHECK(format_rate(999'999'999) == "1.000 GH/s");
  CHECK(format_rate(812'340'000) == "812.3 MH/s");
  CHECK(format_duration(40ms) == "40 ms");
  CHECK(format_duration(600s) == "10 min");
  CHECK(format_duration(100h) == "4.2 days");
  CHECK(format_duration(std::chrono::duration<double>(1e150)) == "3e+142 years");
}

TEST_CASE("the JSON has the odds, and exact counts") {
  Snapshot snapshot = mining_snapshot();
  snapshot.devices[0].hashes = (u64{1} << 60) + 1;
  snapshot.devices[0].switch_delay.record(250us);
  snapshot.blocks.undecided = {block_at(7)};
  const Json json(render_json(snapshot));
  CHECK(json.text("/reason") == "mining on 1 GPU");
  CHECK(json.text("/time") == "2026-03-01T12:00:00.000Z");
  CHECK(json.number("/state_seconds") == 3600);
  CHECK(json.number("/expected_block_seconds") == Approx(100'000));
  CHECK(json.number("/network_share") == Approx(0.00012));
  CHECK(json.number("/devices/0/megahashes_per_joule") == Approx(2));
  CHECK(json.number("/devices/0/switch_delay/p99_seconds") == Approx(0.00025));
  CHECK(json.at("/devices/0/hashes").GetUint64() == (u64{1} << 60) + 1);
  CHECK(json.at("/devices/0/counted_ns").GetUint64() == 7'199'999'999'999);
  CHECK(json.text("/blocks/undecided/0/seal") == "07" + std::string(126, '0'));
}

TEST_CASE("what is not known is null in the JSON and absent from the metrics") {
  Snapshot snapshot{};
  snapshot.devices.push_back({.index = 0, .temperature_celsius = std::numeric_limits<double>::quiet_NaN()});
  const Json json(render_json(snapshot));
  for (const char* pointer : {"/difficulty", "/height", "/expected_block_seconds", "/verified_hashrate",
                              "/devices/0/power_watts", "/devices/0/temperature_celsius", "/seal_delay/p50_seconds"}) {
    CHECK(json.at(pointer).IsNull());
  }
  for (const char* name : {"\nquarry_difficulty", "\nquarry_device_power_watts", "\nquarry_device_temperature"}) {
    CHECK_THAT(render_metrics(snapshot), !has(name));
  }
}

TEST_CASE("the manual names every field and every metric") {
  Snapshot snapshot = mining_snapshot();
  snapshot.blocks.recent = snapshot.blocks.undecided = {block_at(1)};
  const std::string text = manual();
  const std::size_t example = text.find('{', text.find("```jsonc"));
  rapidjson::Document documented;
  documented.Parse<rapidjson::kParseCommentsFlag | rapidjson::kParseStopWhenDoneFlag>(&text.at(example));
  REQUIRE_FALSE(documented.HasParseError());

  std::vector<std::string> wanted, found;
  collect_fields(documented, "", wanted);
  collect_fields(Json(render_json(snapshot)).at(""), "", found);
  // The manual spells out a histogram's fields once.
  std::erase_if(found, [](const std::string& field) {
    return field.find("device_time/") != std::string::npos || field.find("_delay/") != std::string::npos;
  });
  CHECK_THAT(found, Catch::Matchers::UnorderedEquals(wanted));

  const std::string metrics = render_metrics(snapshot);
  for (std::size_t at = 0; (at = metrics.find("# TYPE ", at)) != std::string::npos;) {
    at += std::strlen("# TYPE ");
    const std::string name = '`' + metrics.substr(at, metrics.find(' ', at) - at) + '`';
    INFO(name);
    CHECK(text.find(name) != std::string::npos);
  }
}

TEST_CASE("the official miner's nine metrics are there before any job, as plain integers") {
  const std::string idle = render_metrics(Snapshot{});
  for (const std::string name : {"hash_rate", "cpu_hash_rate", "gpu_hash_rate", "hashes_total", "active_jobs",
                                 "workers", "cpu_workers", "gpu_devices", "effective_cpus"}) {
    CHECK_THAT(idle, has("\nminer_" + name + " 0\n"));
  }

  Snapshot snapshot = mining_snapshot();
  snapshot.effective_cpus = 8;
  snapshot.devices.push_back({.engine = EngineKind::kCpu, .threads = 3, .hashrate = 2'500'000.4});
  snapshot.devices.push_back({.index = 1, .state = DeviceState::kSetAside});
  for (const std::string line :
       {"hash_rate 1002500000", "cpu_hash_rate 2500000", "gpu_hash_rate 1000000000", "hashes_total 3600000000000",
        "active_jobs 1", "workers 4", "cpu_workers 3", "gpu_devices 1", "effective_cpus 8"}) {
    CHECK_THAT(render_metrics(snapshot), has("\nminer_" + line + '\n'));
  }
}

TEST_CASE("histograms are cumulative, and labelled with the kernel") {
  Snapshot snapshot = mining_snapshot();
  for (const auto duration : {1000us, 2000us, 2001us}) snapshot.devices[0].switch_delay.record(duration);
  const std::string bucket = R"(quarry_template_switch_seconds_bucket{device="gpu0",engine="cuda",kernel="cuda-loop",)";
  for (const char* rest : {"le=\"0.0005\"} 0\n", "le=\"0.001\"} 1\n", "le=\"0.002\"} 2\n", "le=\"+Inf\"} 3\n"}) {
    CHECK_THAT(render_metrics(snapshot), has(bucket + rest));
  }
}

TEST_CASE("a device's name stays text") {
  Snapshot snapshot = mining_snapshot();
  snapshot.devices[0].name = "<script>\"} 1\nminer_workers 9\\\xff";
  snapshot.devices[0].state = DeviceState::kHot;
  CHECK(Json(render_json(snapshot)).text("/devices/0/name") == "<script>\"} 1 miner_workers 9\\�");
  CHECK_THAT(render_metrics(snapshot), has(R"(name="<script>\"} 1 miner_workers 9\\�",)"));
  CHECK_THAT(render_log_line(snapshot), has("gpu0 (<script>\"} 1 miner_workers 9\\�) is paused for heat"));
}

TEST_CASE("the log line tells the rate and the odds, or why there are none") {
  Snapshot snapshot = mining_snapshot();
  snapshot.blocks.this_run = {.found = 3, .final = 2, .orphaned = 1};
  CHECK(render_log_line(snapshot) ==
        "mining on 1 GPU (for 60 min) | 1.000 GH/s (990.0 MH/s verified), 61 °C, 500 W | a block every 28 h on "
        "average, effort 4% | blocks: 3 found, 2 final, 1 orphaned");

  snapshot.state = MinerState::kNoPeers;
  snapshot.state_since = snapshot.now - 10min;
  CHECK(render_log_line(snapshot) ==
        "paused while the node has no peers (for 10 min) | blocks: 3 found, 2 final, 1 orphaned");

  snapshot.state_since = snapshot.now;
  CHECK(render_log_line(snapshot) == "paused while the node has no peers | blocks: 3 found, 2 final, 1 orphaned");
}

TEST_CASE("health fails only where a restart may help") {
  Snapshot snapshot = mining_snapshot();
  const auto status = [&] {
    const HealthReport report = render_health(snapshot);
    std::string word = Json(report.json).text("/status");
    CHECK(report.passing == (word != "failing"));
    return word;
  };
  REQUIRE(status() == "ok");

  SECTION("a long pause is no fault") {
    snapshot.state = GENERATE(MinerState::kSyncing, MinerState::kNoPeers, MinerState::kDisabled);
    snapshot.now += 24h;
    CHECK(status() == "ok");
  }
  SECTION("nor is the moment after one") {
    snapshot.state_since = snapshot.now += 24h;
    CHECK(status() == "ok");
  }
  SECTION("mining with no batch to show for it is") {
    snapshot.now += 3min;
    CHECK(status() == "failing");
  }
  SECTION("so is having no device") {
    snapshot.state = MinerState::kFailed;
    CHECK(status() == "failing");
  }
  SECTION("lesser faults are named") {
    snapshot.restart_restores_cuda = true;
    snapshot.config_fault = "line 3";
    snapshot.restart_keys = {"plugin"};
    snapshot.blocks.fault = "disk full";
    snapshot.warnings = {"port taken"};
    snapshot.devices.push_back({.index = 1, .name = "B", .state = DeviceState::kRecovering, .last_fault = "lost"});
    CHECK(status() == "degraded");
    for (const char* words : {"a restart of the node is needed", "line 3", "plugin", "disk full", "port taken",
                              "gpu1 (B) failed, and will be tried again: lost"}) {
      CHECK_THAT(render_health(snapshot).json, has(words));
    }
  }
}

}  // namespace
}  // namespace quarry::test
