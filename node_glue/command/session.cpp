#include "node_glue/command/session.hpp"

#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "node_glue/command/console.hpp"

namespace quarry::command {
namespace {

std::atomic<bool> interrupt_seen = false;

/// Reads `keys`, which stand for one flag, and blames a fault on that flag.
Settings read_flag(std::string_view flag, const Json& keys) {
  try {
    return load_settings({}, keys.dump());
  } catch (const ConfigError& error) {
    // The text is "overrides: KEY: fault".
    std::string_view fault = error.what();
    for (int part = 0; part < 2 && fault.find(": ") != fault.npos; ++part) fault.remove_prefix(fault.find(": ") + 2);
    throw UsageError(fmt::format("{}: {}", flag, fault));
  }
}

Json list_of(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push(text);
  return list;
}

/// Makes --engine and --kernel hold for every device, by clearing whatever in the file would contradict them.
void choose_engine(const Flags& flags, const Settings& file, Json& keys, Json& cpu) {
  const Settings chosen = read_flag(flags.kernel.empty() ? "--engine" : "--kernel", keys);
  const auto engine = chosen.kernel ? engine_of_kernel(*chosen.kernel) : chosen.engine;
  const auto suits = [&](const std::optional<std::string>& kernel) {
    return flags.kernel.empty() && kernel && engine_of_kernel(*kernel) == engine;
  };
  if (flags.engine.empty() && engine) keys.set("engine", to_string(*engine));
  if (flags.kernel.empty() && !suits(file.kernel)) keys.set("kernel", "auto");

  Json cards = Json::array();
  if (engine == EngineKind::kCpu) {
    if (!flags.devices.empty()) throw UsageError("--device names a card, but the engine is the CPU");
    cpu.set("enabled", "auto");
    if (!flags.kernel.empty()) cpu.set("kernel", "auto");
  } else {
    if (engine && flags.threads.empty()) cpu.set("enabled", "auto");
    for (const CardSettings& card : file.devices) {
      cards.push(Json::object({{"id", card_name(card.card)}, {"kernel", suits(card.kernel) ? *card.kernel : "auto"}}));
    }
  }
  keys.set("devices", cards);
}

}  // namespace

Json overrides_for(const Flags& flags, const Settings& file) {
  Json keys = Json::object(), cpu = Json::object();
  const auto add = [&](std::string_view flag, std::string_view key, const Json& value) {
    read_flag(flag, Json::object({{key, value}}));
    keys.set(key, value);
  };
  if (!flags.engine.empty()) add("--engine", "engine", flags.engine);
  if (!flags.kernel.empty()) add("--kernel", "kernel", flags.kernel);
  if (!flags.engine.empty() || !flags.kernel.empty()) choose_engine(flags, file, keys, cpu);
  if (!flags.devices.empty()) add("--device", "devices", list_of(flags.devices));
  if (!flags.threads.empty()) cpu.set("threads", flags.threads);
  add("--threads", "cpu", cpu);
  if (!flags.batch_nonces.empty()) add("--batch-nonces", "batch_nonces", flags.batch_nonces);
  if (!flags.listen.empty()) add("--listen", "http", Json::object({{"listen", flags.listen}}));
  if (flags.no_pipelining) keys.set("pipelined", false);
  return keys;
}

Session::Session(const Flags& flags, const Json& fixed, host::LogLevel level) {
  Json keys = fixed;
  if (flags.config.empty()) keys.set("enabled", true);
  const Json given = overrides_for(flags, load_settings(flags.config));
  for (const Json& key : given.children()) keys.set(key.key(), key);

  options = {.config = flags.config, .overrides = keys.dump(), .data_dir = flags.data_dir};
  options.on_log = [limit = flags.verbose ? host::LogLevel::kDebug : level](host::LogLevel at, std::string_view line) {
    const char* label = at == host::LogLevel::kError ? "error: " : at == host::LogLevel::kWarning ? "warning: " : "";
    if (at <= limit) note(fmt::format("{}{}", label, line));
  };
  settings = load_settings(options.config, options.overrides);
  plugin = host::load_plugin(settings);
  if (flags.verbose) note(fmt::format("loaded {}, version {}", plugin.path.string(), plugin.api->version));
}

DataFolder::DataFolder(const std::filesystem::path& named) : path_(named), temporary_(named.empty()) {
  if (!temporary_) return;
  std::string name = std::filesystem::temp_directory_path() / "quarry-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), "cannot make " + name);
  path_ = name;
}

DataFolder::~DataFolder() {
  if (std::error_code ignored; temporary_) std::filesystem::remove_all(path_, ignored);
}

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(signal, [](int) { interrupt_seen = true; });
    if (signal == SIGHUP && before == SIG_IGN) std::signal(signal, SIG_IGN);  // As nohup asked.
  }
}

bool interrupted() { return interrupt_seen; }

}  // namespace quarry::command
