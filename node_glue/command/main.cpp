// The `quarry` command line.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <csignal>
#include <random>

#include "config/spelling.hpp"
#include "node_glue/command/commands.hpp"
#include "node_glue/command/console.hpp"

namespace quarry::command {
namespace {

/// Turns an option's text into its value, or throws std::invalid_argument.
template <class Value>
using Parser = std::function<Value(const std::string&)>;

[[noreturn]] void expected(std::string_view what, std::string_view text) {
  throw std::invalid_argument(fmt::format(R"(expected {}; found "{}")", what, config::excerpt(text)));
}

template <class Number>
std::optional<Number> read_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

Parser<u64> whole_number(u64 least, u64 most) {
  return [=](const std::string& text) {
    std::optional<u64> value = read_number<u64>(text);
    if (const auto typed = config::parse_typed_number(text); typed >= 0) value = *typed;
    if (!value || value < least || value > most)
      expected(fmt::format("a whole number from {} to {}", least, most), text);
    return *value;
  };
}

Parser<Seconds> seconds(double least) {
  constexpr double kMost = 1e9;
  return [=](const std::string& text) {
    const auto value = read_number<double>(text);
    if (!(value >= least && value <= kMost)) expected(fmt::format("a number of seconds, {} or more", least), text);
    return Seconds(*value);
  };
}

double percentage(const std::string& text) {
  const auto value = read_number<double>(std::string_view(text).substr(0, text.size() - text.ends_with('%')));
  if (!(value >= 0 && value <= 100)) expected("a percentage from 0 to 100", text);
  return *value / 100;
}

Difficulty difficulty(const std::string& text) {
  const auto typed = config::parse_typed_number(text);
  return typed > 0 ? Difficulty(*typed) : Difficulty::from_decimal(text);
}

/// Options whose values are read by our own parsers, which keeps CLI11's templates few.
class Subcommand {
 public:
  Subcommand(CLI::App& parent, const std::string& name, const std::string& description)
      : app_(*parent.add_subcommand(name, description)) {}

  bool chosen() const { return app_.parsed(); }

  CLI::Option* flag(const std::string& name, bool& target, const std::string& help) {
    return app_.add_flag_callback(
        name, [&target] { target = true; }, help);
  }

  CLI::Option* text(const std::string& name, const std::string& type, std::string& target, const std::string& help) {
    return each(name, type, help, [&target](const std::string& text) { target = text; });
  }

  /// May be repeated, or hold several values with commas between them.
  CLI::Option* list(const std::string& name, const std::string& type, std::vector<std::string>& target,
                    const std::string& help) {
    return each(name, type, help, [&target](const std::string& text) { target.push_back(text); })
        ->delimiter(',')
        ->take_all();
  }

  template <class Target, class Parse>
  CLI::Option* value(const std::string& name, const std::string& type, Target& target, const Parse& parse,
                     const std::string& help) {
    return each(name, type, help, [&target, parse](const std::string& text) { target = parse(text); });
  }

 private:
  CLI::Option* each(const std::string& name, const std::string& type, const std::string& help,
                    const std::function<void(const std::string&)>& take) {
    const auto take_all = [name, take](const CLI::results_t& texts) {
      try {
        for (const std::string& text : texts) text.empty() ? expected("a value", text) : take(text);
      } catch (const std::invalid_argument& error) {
        throw CLI::ValidationError(name, error.what());
      }
      return true;
    };
    return app_.add_option(name, CLI::callback_t(take_all), help)->type_name(type);
  }

  CLI::App& app_;
};

void add_common(Subcommand& command, Flags& flags, const std::string& json_help = "Print JSON") {
  command.text("--config", "FILE", flags.config, "The node config file [$QUARRY_CONFIG]");
  command.flag("--json", flags.json, json_help);
}

void add_device_choice(Subcommand& command, Flags& flags) {
  command.text("--engine", "E", flags.engine, "auto, cuda, vulkan or cpu");
  command.list("--device", "CARD", flags.devices, "A card's index, PCI address or UUID; may be repeated [every card]");
  command.text("--threads", "N", flags.threads, "Threads for the CPU engine [all cores but one]");
  command.flag("-v,--verbose", flags.verbose, "Show all of the plugin's log");
}

void add_kernel(Subcommand& command, Flags& flags) {
  command.text("--kernel", "K", flags.kernel, "A kernel id that `quarry devices` lists");
}

void add_mining(Subcommand& command, Flags& flags) {
  command.text("--data-dir", "DIR", flags.data_dir, "For the journal and the tuning cache [a temporary folder]");
  command.text("--listen", "ADDRESS", flags.listen, "Serve the status page and metrics on PORT or ADDRESS:PORT");
  command.text("--batch-nonces", "N", flags.batch_nonces, "Fix the size of a batch [sized by time]");
  command.flag("--no-pipelining", flags.no_pipelining, "Queue no second batch behind the one that runs");
}

void add_devnet_options(Subcommand& command, devnet::Options& options, bool& forever) {
  devnet::Scenario& scenario = options.scenario;
  command.value("--blocks", "N", options.blocks, whole_number(1, UINT64_MAX),
                "End after mining N blocks [5, if no other end is given]");
  command.value("--seconds", "S", options.time_limit, seconds(0.001), "End after S seconds");
  command.flag("--forever", forever, "End only on Ctrl-C");
  command.value("--difficulty", "D", options.difficulty, difficulty,
                "Hold the difficulty at D [retarget from the hash rate]");
  command.value("--block-time", "S", scenario.block_time, seconds(0.001), "The time for a block to aim at [1]");
  command.value("--finality-depth", "N", options.finality_depth, whole_number(1, 10'000),
                "A block is final under N others [100]");
  command.value("--rebuild-every", "S", scenario.rebuild_every, seconds(0.001),
                "Rebuild the template after S seconds, as transactions do");
  command.value("--rivals", "PERCENT", scenario.rival_chance, percentage, "How many of our blocks a rival's replaces");
  command.value("--sync-pauses", "PERCENT", scenario.sync_chance, percentage, "How many of our blocks follow a sync");
  command.value("--peer-pauses", "PERCENT", scenario.alone_chance, percentage,
                "How many of our blocks follow a time with no peers");
  command.value("--pause-seconds", "S", scenario.pause_length, seconds(0), "The length of a pause [1]");
  command.value("--seed", "N", scenario.seed, whole_number(0, UINT64_MAX),
                "Repeat a run's templates, rivals and pauses [random]");
}

void add_bench_options(Subcommand& command, BenchOptions& options) {
  command.list("--kernel", "K", options.kernels, "A kernel id; name several, or `all`, to compare [what would mine]");
  command.value("--seconds", "S", options.time, seconds(0.001), "Timed seconds for each kernel, over all rounds [5]");
  command.value("--rounds", "N", options.rounds, whole_number(1, 1000),
                "Rounds to take the median of [1; 5 to compare]");
  command.value("--warm-up", "S", options.warm_up, seconds(0), "Untimed seconds before each round [0.3]");
  command.value("--template-every", "S", options.template_every, seconds(1e-6),
                "Change the template every S seconds, and report the delay");
  command.flag("--force", options.force, "Run even if another process is using a card");
}

ExitCode run(int argc, char** argv) {
  CLI::App app("Tries, times and watches Quarry, the mining plugin for the Quantus node.", "quarry");
  app.set_version_flag("-V,--version", "quarry " QUARRY_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Exit codes: 0 done, 1 a negative answer or a failure, 2 bad usage or a bad config.");

  Flags flags;
  if (const char* path = std::getenv("QUARRY_CONFIG")) flags.config = path;

  devnet::Options devnet_options{.scenario = {.seed = std::random_device()()}};
  bool forever = false;
  Subcommand devnet(app, "devnet", "Mine a built-in chain, with the plugin loaded as a node loads it");
  add_devnet_options(devnet, devnet_options, forever);
  add_common(devnet, flags, "Print a line of JSON for each block and other event");
  add_kernel(devnet, flags);
  add_device_choice(devnet, flags);
  add_mining(devnet, flags);

  BenchOptions bench_options;
  Subcommand bench(app, "bench", "Time the live mining path, or compare kernels");
  add_bench_options(bench, bench_options);
  add_common(bench, flags);
  add_device_choice(bench, flags);
  add_mining(bench, flags);

  u64 count = 1'000'000;
  Subcommand parity(app, "parity", "Compare the mining kernels with the exact hash");
  parity.value("--count", "N", count, whole_number(1, 10'000'000'000), "Nonces for each kernel [1000000]");
  add_common(parity, flags);
  add_kernel(parity, flags);
  add_device_choice(parity, flags);

  Subcommand tune(app, "tune", "Time each kernel and launch shape, as the plugin does on a new card");
  tune.text("--data-dir", "DIR", flags.data_dir, "Store the winners here: quarry/ in the chain's folder, for a node");
  add_common(tune, flags);
  add_kernel(tune, flags);
  add_device_choice(tune, flags);

  Subcommand devices(app, "devices", "List each card, with the engines and kernels that can drive it");
  add_common(devices, flags);

  std::string address;
  Subcommand status(app, "status", "Show how a running miner is doing");
  status.text("ADDRESS", "", address, "PORT, HOST:PORT or a URL [the config's http.listen, else 127.0.0.1:9900]");
  add_common(status, flags);

  std::string pre_hash, seal, target;
  Subcommand verify(app, "verify", "Print a seal's hash, and exit with 0 if the chain would take it");
  verify.text("PRE_HASH", "", pre_hash, "64 hex digits")->required();
  verify.text("SEAL", "", seal, "128 hex digits")->required();
  verify.text("DIFFICULTY", "", target, "In decimal")->required();

  Subcommand check_config(app, "check-config", "Print a config file's effective settings, or its fault");
  check_config.text("FILE", "", flags.config, "The node config file [$QUARRY_CONFIG]");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::kDone : ExitCode::kBadUsage;
  }
  if (devnet.chosen()) return run_devnet(flags, devnet_options, forever);
  if (bench.chosen()) return run_bench(flags, bench_options);
  if (parity.chosen()) return run_parity(flags, count);
  if (tune.chosen()) return run_tune(flags);
  if (devices.chosen()) return run_devices(flags);
  if (status.chosen()) return run_status(flags, address);
  if (verify.chosen()) return run_verify(pre_hash, seal, target);
  if (check_config.chosen()) return run_check_config(flags.config);
  note(app.help());
  return ExitCode::kBadUsage;
}

ExitCode complain(const std::exception& error, ExitCode code) {
  note(fmt::format("quarry: {}", error.what()));
  return code;
}

ExitCode run_and_explain(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const UsageError& error) {
    return complain(error, ExitCode::kBadUsage);
  } catch (const ConfigError& error) {
    return complain(error, ExitCode::kBadUsage);
  } catch (const std::system_error& error) {
    // A reader such as `head` has had enough, which needs no remark.
    return error.code() == std::errc::broken_pipe ? ExitCode::kFailed : complain(error, ExitCode::kFailed);
  } catch (const std::exception& error) {
    return complain(error, ExitCode::kFailed);
  }
}

}  // namespace
}  // namespace quarry::command

int main(int argc, char** argv) {
  // A closed pipe then fails a write, and the miner stops and cleans up as after any other error.
  std::signal(SIGPIPE, SIG_IGN);
  return static_cast<int>(quarry::command::run_and_explain(argc, argv));
}
