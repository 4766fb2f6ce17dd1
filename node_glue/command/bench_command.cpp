// `quarry bench`: one miner for each kernel, which take turns on the devices.
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "config/spelling.hpp"
#include "node_glue/command/console.hpp"
#include "node_glue/command/trial.hpp"

namespace quarry::command {
namespace {

constexpr u64 kRoundsToCompare = 5;
constexpr double kMebibyte = 1 << 20;

struct Entrant {
  std::string kernel;
  std::unique_ptr<Trial> trial;  ///< Null once it has failed.
  std::string failure;
};

bool names(const CardSettings& card, const Json& device) {
  const std::string name = card_name(card.card);
  return name == device["index"].text() || name == device["pci"].text() || name == device["uuid"].text();
}

/// The kernels of every engine that can drive the devices that would mine, or of the one engine that was asked for.
std::vector<std::string> every_kernel(Flags flags) {
  flags.kernel = "auto";
  const Session session(flags, Json::object(), host::LogLevel::kWarning);
  const auto& [engine, cards] = std::tie(session.settings.engine, session.settings.devices);
  const Json listing =
      host::run_tool(session.plugin, session.options, Json::object({{"tool", "devices"}}), [](const Json&) {});

  std::vector<std::string> kernels;
  for (const Json& device : listing["devices"].children()) {
    const auto is_named = [&](const CardSettings& card) { return names(card, device); };
    if (cards.empty() ? !engine && !device["auto"] : std::ranges::none_of(cards, is_named)) continue;
    for (const Json& offer : device["engines"].children()) {
      if (engine && to_string(*engine) != offer["engine"].text()) continue;
      for (const Json& kernel : offer["kernels"].children()) {
        if (std::ranges::find(kernels, kernel.text()) == kernels.end()) kernels.push_back(kernel.text());
      }
    }
  }
  // With none, let the plugin say why.
  return kernels.empty() ? std::vector<std::string>{"auto"} : kernels;
}

class Contest {
 public:
  Contest(const Flags& flags, const BenchOptions& options) : flags_(flags), options_(options), data_(flags.data_dir) {
    for (const std::string& kernel : options.kernels) {
      const bool all = config::fold(kernel) == "all";
      for (const std::string& each : all ? every_kernel(flags) : std::vector{kernel}) entrants_.push_back({each});
    }
    if (entrants_.empty()) entrants_.emplace_back();
    if (entrants_.size() > 1 && !flags.listen.empty())
      throw UsageError("--listen serves one miner, so name one kernel");
    // A slip in the last name should not wait for the others to be tuned.
    for (const Entrant& entrant : entrants_) overrides_for(flags_for(entrant), {});
  }

  void run() {
    for (Entrant& entrant : entrants_) {
      attempt(entrant, [&] { entrant.trial = std::make_unique<Trial>(flags_for(entrant), options_); });
    }
    const u64 rounds = options_.rounds.value_or(entrants_.size() > 1 ? kRoundsToCompare : 1);
    for (u64 round = 0; round < rounds; ++round) {
      // Every other round runs backwards, so that a card that is warming up favours no kernel.
      for (std::size_t turn = 0; turn < entrants_.size(); ++turn) {
        Entrant& entrant = entrants_[round % 2 == 0 ? turn : entrants_.size() - 1 - turn];
        const std::string label = fmt::format("round {} of {} {}", round + 1, rounds, entrant.kernel);
        if (entrant.trial)
          attempt(entrant, [&] { entrant.trial->run_round(options_.time / rounds, config::trim(label)); });
      }
    }
  }

  /// The fastest first, and those that failed last.
  std::vector<Json> results() const {
    std::vector<Json> results;
    results.reserve(entrants_.size());
    for (const auto& [kernel, trial, failure] : entrants_) {
      results.push_back(trial ? trial->figures() : Json::object({{"kernel", kernel}, {"error", failure}}));
    }
    std::ranges::stable_sort(results, std::greater{}, [](const Json& each) { return each["hashrate"].number(); });
    return results;
  }

 private:
  Flags flags_for(const Entrant& entrant) const {
    Flags flags = flags_;
    flags.kernel = entrant.kernel;
    flags.data_dir = data_.path();
    return flags;
  }

  /// One kernel's failure on a device leaves the others in the contest.
  void attempt(Entrant& entrant, const std::function<void()>& step) {
    try {
      step();
      if (entrants_.size() > 1) entrant.trial->rest();
    } catch (const host::DeviceError& error) {
      if (entrants_.size() == 1) throw;
      entrant.failure = error.what();
      entrant.trial.reset();
    }
  }

  const Flags& flags_;
  const BenchOptions& options_;
  const DataFolder data_;
  std::vector<Entrant> entrants_;
};

std::string describe_one(const Json& result) {
  const auto value = [&](std::string_view field) { return result[field].number(); };
  const auto time = [&](std::string_view field) { return format_time(value(field)); };
  const auto mebibytes = [&](std::string_view field) { return format_amount(*value(field) / kMebibyte, "MiB", 1); };
  const double rate = *value("hashrate");
  const std::size_t rounds = result["rounds"].children().size();

  Table table;
  table.add({"device", result["device"].text()});
  table.add({"engine", result["engine"].text()});
  table.add({"kernel", fmt::format("{} {}", result["kernel"].text(), result["shape"].text())});
  table.add({"hash rate", rounds == 1 ? fmt::format("{} over {}", format_rate(rate), time("seconds"))
                                      : fmt::format("{}, the median of {} rounds; spread {}", format_rate(rate), rounds,
                                                    format_share(value("spread"), 2))});
  if (const auto verified = value("verified_hashrate")) {
    table.add({"verified", fmt::format("{}: {} of that, give or take {}", format_rate(verified),
                                       format_share(*verified / rate), format_share(value("verified_error")))});
  }
  if (result["template_changes"].count() > 0) {
    table.add({"useful", fmt::format("{}, with {} template changes", format_rate(value("useful_hashrate")),
                                     result["template_changes"].text())});
    table.add({"switch delay", fmt::format("p50 {}, p99 {}", time("switch_p50_seconds"), time("switch_p99_seconds"))});
  }
  if (value("clock_mhz")) table.add({"clock", format_amount(value("clock_mhz"), "MHz")});
  if (value("power_watts")) {
    table.add({"power", fmt::format("{}, {}", format_amount(value("power_watts"), "W"),
                                    format_amount(value("megahashes_per_joule"), "MH/J", 3))});
  }
  if (const auto host = value("batch_host_seconds"), device = value("batch_device_seconds"); host && device) {
    table.add(
        {"a batch", fmt::format("{}: host {} ({}), device {}", format_amount(value("batch_nonces"), "nonces"),
                                format_time(host), format_share(*host / (*host + *device), 2), format_time(device))});
  }
  table.add({"host CPU", format_share(value("cpu_cores"), 2) + " of a core"});
  table.add({"memory", fmt::format("{} resident, drivers included; {} at the start", mebibytes("resident_bytes"),
                                   mebibytes("resident_bytes_at_start"))});
  table.add({"first hash", fmt::format("{} after loading, of which drivers took {}", time("first_hash_seconds"),
                                       format_time(value("driver_seconds").value_or(0)))});
  return table.str();
}

std::string describe_several(const std::vector<Json>& results) {
  Table table({"kernel", "shape", ">median", ">spread", ">of best", ">verified", ">clock", ">power", ">MH/J",
               ">host CPU", ">switch p99", "error"});
  const std::optional<double> best = results.front()["hashrate"].number();
  for (const Json& result : results) {
    const auto value = [&](std::string_view field) { return result[field].number(); };
    const auto ratio = [](auto part, auto whole) { return part && whole ? format_share(*part / *whole) : ""; };
    table.add({result["kernel"].text(), result["shape"].text(), format_rate(value("hashrate")),
               format_share(value("spread"), 2), ratio(value("hashrate"), best),
               ratio(value("verified_hashrate"), value("hashrate")), format_amount(value("clock_mhz"), "MHz"),
               format_amount(value("power_watts"), "W"), format_amount(value("megahashes_per_joule"), "", 3),
               format_share(value("cpu_cores"), 2), format_time(value("switch_p99_seconds")), result["error"].text()});
  }
  return best ? fmt::format("{}, {} rounds\n{}", results.front()["device"].text(),
                            results.front()["rounds"].children().size(), table.str())
              : table.str();
}

}  // namespace

ExitCode run_bench(const Flags& flags, const BenchOptions& options) {
  catch_interrupts();
  Contest contest(flags, options);
  contest.run();

  const std::vector<Json> results = contest.results();
  if (flags.json) {
    Json all = Json::array();
    for (const Json& result : results) all.push(result);
    print(Json(results.front()).set("kernels", all).dump());
  } else {
    print(results.size() == 1 ? describe_one(results.front()) : describe_several(results));
  }
  return results.back()["error"] ? ExitCode::kFailed : ExitCode::kDone;
}

}  // namespace quarry::command
