#include "node_glue/command/trial.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <thread>
#include <utility>

#include "node_glue/command/console.hpp"
#include "node_glue/loader/meter.hpp"

namespace quarry::command {
namespace {

using namespace std::chrono_literals;

constexpr Seconds kPoll = 10ms;
constexpr Seconds kLongestSleep = 250ms;

/// A benchmark must neither take the node's port nor wait for its config to switch mining on.
Json bench_keys() { return Json::object({{"enabled", true}, {"http", Json()}, {"log_interval_seconds", 0}}); }

Seconds cpu_time(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

u64 resident_bytes() {
  u64 total_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

/// A figure that leaves out a device, or includes its recovery, would mislead.
void check_no_fault(const Json& status) {
  host::check_not_failed(status);
  for (const Json& device : status["devices"].children()) {
    if (device["faults"].count() == 0) continue;
    throw host::DeviceError(fmt::format("{} failed: {}", device["name"].text(), device["last_fault"].text()));
  }
}

/// The devices' values of a field, each once, joined by "+".
std::string distinct(const Json& devices, std::string_view field) {
  std::vector<std::string> seen;
  std::string text;
  for (const Json& device : devices.children()) {
    const std::string& value = device[field].text();
    if (value.empty() || std::ranges::find(seen, value) != seen.end()) continue;
    text += seen.empty() ? value : "+" + value;
    seen.push_back(value);
  }
  return text;
}

/// Of the device on which it is longest.
std::optional<double> worst_switch_delay(const Json& devices, std::string_view field) {
  std::optional<double> worst;
  for (const Json& device : devices.children()) worst = std::max(worst, device["switch_delay"][field].number());
  return worst;
}

}  // namespace

Trial::Trial(const Flags& flags, const BenchOptions& options)
    : options_(options),
      session_(flags, bench_keys(), host::LogLevel::kWarning),
      miner_(session_.plugin, session_.options, [](const host::Found&) {}) {
  next_template();
  while (!host::at_full_speed(first_status_ = read().status)) {
    progress(fmt::format("starting and tuning {}", flags.kernel));
    mine_for(kPoll);
  }
}

void Trial::run_round(Seconds length, std::string_view label) {
  next_template();
  next_template_due_ = Clock::time_point::max();
  // A count pairs with the end of a batch, so the clock starts only once one of this round has ended.
  const Json rested = read().status;
  mine_for(options_.warm_up);
  while (!host::rate_between(rested, read().status)) mine_for(kPoll);

  Round round{.start = read(), .templates = templates_};
  if (options_.template_every) {
    // Half a period in, so that the round holds its fair share of changes and none falls on its edge.
    next_template_due_ = round.start.time + std::chrono::round<Clock::duration>(*options_.template_every / 2);
  }
  for (Seconds done{}; done < length; done = round.end.time - round.start.time) {
    progress(fmt::format("{}: {}", label, format_share(done / length, 0)));
    mine_for(std::min({length - done, length / 10, kLongestSleep}));
    round.end = read();
    // Sensors lag, so early readings may be of whatever ran before.
    if (round.end.time - round.start.time > length / 2) sample_sensors(round.end.status["devices"]);
  }
  std::optional<double> rate;
  for (; !(rate = host::rate_between(round.start.status, round.end.status)); round.end = read()) mine_for(kPoll);
  round.rate = *rate;
  round.templates = templates_ - round.templates;
  rounds_.push_back(std::move(round));
}

Json Trial::figures() const {
  std::vector<double> rates;
  Json in_order = Json::array();
  Seconds time{}, process_time{};
  u64 templates = 0;
  for (const Round& round : rounds_) {
    rates.push_back(round.rate);
    in_order.push(round.rate);
    time += round.end.time - round.start.time;
    process_time += round.end.process_time - round.start.process_time;
    templates += round.templates;
  }
  std::ranges::sort(rates);
  const double median = (rates[(rates.size() - 1) / 2] + rates[rates.size() / 2]) / 2;

  const Json& last = rounds_.back().end.status["devices"];
  const double hashes = growth("hashes"), batches = growth("host_time", "count");
  // Shares differ in the work that they stand for, so their count has less noise than the sum of that work.
  const double shares = growth("shares_checked") - growth("shares_wrong"), expected = growth("shares_expected");
  const double host_time = growth("host_time", "sum_seconds"), device_time = growth("device_time", "sum_seconds");
  const auto first_hash = first_status_["startup"]["first_hash_seconds"].number();
  const auto switch_delay = [&](std::string_view field) {
    return templates > 0 ? worst_switch_delay(last, field) : std::nullopt;
  };

  return Json::object({
      {"hashrate", median},
      {"engine", distinct(last, "engine")},
      {"kernel", distinct(last, "kernel")},
      {"shape", distinct(last, "shape")},
      {"device", distinct(last, "name")},
      {"seconds", time.count()},
      {"rounds", in_order},
      {"spread", (rates.back() - rates.front()) / median},
      {"useful_hashrate", median * (1 - growth("hashes_lost") / hashes)},
      {"verified_hashrate", median * shares / expected},
      {"verified_error", 1 / std::sqrt(expected)},
      {"clock_mhz", megahertz_.value()},
      {"temperature_celsius", celsius_.value()},
      {"power_watts", watts_.value()},
      {"megahashes_per_joule", median / 1e6 / watts_.value()},
      {"cpu_cores", process_time / time},
      {"resident_bytes", rounds_.back().end.resident_bytes},
      {"resident_bytes_at_start", rounds_.front().start.resident_bytes},
      {"first_hash_seconds", load_time_.count() + first_hash.value_or(NAN)},
      {"driver_seconds", first_status_["startup"]["driver_seconds"]},
      {"batch_nonces", hashes / batches},
      {"batch_host_seconds", host_time / batches},
      {"batch_device_seconds", device_time / batches},
      {"template_changes", templates},
      {"switch_p50_seconds", switch_delay("p50_seconds")},
      {"switch_p99_seconds", switch_delay("p99_seconds")},
  });
}

Trial::Reading Trial::read() {
  const Seconds before = cpu_time(CLOCK_THREAD_CPUTIME_ID);
  Reading reading{.status = miner_.status(), .time = Clock::now(), .resident_bytes = resident_bytes()};
  check_no_fault(reading.status);
  check_cards_free(reading.status);
  time_reading_ += cpu_time(CLOCK_THREAD_CPUTIME_ID) - before;
  reading.process_time = cpu_time(CLOCK_PROCESS_CPUTIME_ID) - time_reading_;
  return reading;
}

void Trial::check_cards_free(const Json& status) {
  for (const Json& device : status["devices"].children()) {
    if (device["other_processes"].count() == 0) continue;
    const std::string fact =
        fmt::format("another process is using {} ({})", device["name"].text(), device["id"].text());
    if (!options_.force) throw std::runtime_error(fact + ", so the figures would be too low; stop it, or pass --force");
    if (!std::exchange(warned_of_others_, true)) note("warning: " + fact);
  }
}

void Trial::next_template() { miner_.set_template(host::endless_template(++templates_)); }

void Trial::mine_for(Seconds length) {
  const Clock::time_point end = Clock::now() + std::chrono::ceil<Clock::duration>(length);
  while (!interrupted() && Clock::now() < end) {
    std::this_thread::sleep_until(
        std::min({end, next_template_due_, Clock::now() + std::chrono::ceil<Clock::duration>(kLongestSleep)}));
    if (Clock::now() < next_template_due_) continue;
    next_template();
    next_template_due_ += std::chrono::ceil<Clock::duration>(*options_.template_every);
  }
  if (interrupted()) throw std::runtime_error("interrupted");
}

double Trial::growth(std::string_view group, std::string_view field) const {
  const auto value = [&](const Json& device) {
    return (field.empty() ? device[group] : device[group][field]).number().value_or(0);
  };
  double sum = 0;
  for (const Round& round : rounds_) {
    for (const Json& device : round.end.status["devices"].children()) {
      sum += value(device) - value(host::same_device(round.start.status, device));
    }
  }
  return sum;
}

void Trial::sample_sensors(const Json& devices) {
  std::optional<double> total_watts;
  for (const Json& device : devices.children()) {
    megahertz_.add(device["clock_mhz"].number());
    celsius_.add(device["temperature_celsius"].number());
    if (const auto watts = device["power_watts"].number()) total_watts = total_watts.value_or(0) + *watts;
  }
  watts_.add(total_watts);
}

}  // namespace quarry::command
