#include "config/settings.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <charconv>

#include "config/schema.hpp"
#include "config/source.hpp"

namespace quarry {
namespace {

using config::fault;
using config::Json;
using config::TextError;
using Kind = Json::Kind;

constexpr int kDefaultCooling = 10;

/// Takes a value out of the file, so that a fault in it is not blamed on a line there.
Json without_lines(const Json& value) {
  Json copy(value.kind(), value.text());
  for (const Json& child : value.children()) copy.push(without_lines(child));
  return std::move(copy).placed(value.key(), 0);
}

/// Objects are merged key by key; any other value replaces the old one.
Json merged(Json base, const Json& overrides) {
  if (!base.is(Kind::kObject) || !overrides.is(Kind::kObject)) return overrides;
  for (const Json& member : overrides.children()) base.set(member.key(), merged(base[member.key()], member));
  return base;
}

// These take values that have passed the schema, and give nothing for "auto", for null and for a missing key.

std::optional<std::string> text_of(const Json& value) {
  return value && value.text() != "auto" ? std::optional(value.text()) : std::nullopt;
}

std::optional<std::uint32_t> number_of(const Json& value) {
  return value.is(Kind::kNumber) ? std::optional(static_cast<std::uint32_t>(value.count())) : std::nullopt;
}

std::optional<bool> boolean_of(const Json& value) {
  return value.is(Kind::kBoolean) ? std::optional(value.is_true()) : std::nullopt;
}

/// Of an engine's name, or of a kernel id, which starts with one.
std::optional<EngineKind> engine_of(std::string_view name) {
  for (const EngineKind engine : {EngineKind::kCuda, EngineKind::kVulkan, EngineKind::kCpu}) {
    if (name.starts_with(to_string(engine))) return engine;
  }
  return std::nullopt;
}

/// The engine that an object asks for, by its `engine` or its `kernel`, which must agree.
std::optional<EngineKind> implied_engine(const Json& object, const std::string& path) {
  const Json& kernel = object["kernel"];
  const auto named = engine_of(object["engine"].text());
  const auto implied = engine_of(kernel.text());
  if (named && implied && named != implied) {
    throw fault(kernel, path + ".kernel",
                fmt::format(R"("{}" is a kernel of the {} engine, but "engine" is "{}"; set one of them to "auto")",
                            kernel.text(), to_string(*implied), to_string(*named)));
  }
  return named ? named : implied;
}

std::filesystem::path resolve(const std::filesystem::path& plugin, const std::filesystem::path& config) {
  // ".." stays, since the folder before it may be a link.
  std::filesystem::path resolved;
  for (const auto& part : std::filesystem::absolute(config.parent_path() / plugin)) {
    if (part != ".") resolved /= part;
  }
  return resolved;
}

CardName read_card_name(const Json& id) {
  if (const auto index = number_of(id)) return *index;
  if (const auto uuid = Uuid::parse(id.text())) return *uuid;
  return PciAddress::parse(id.text()).value();
}

std::vector<CardSettings> read_cards(const Json& list) {
  std::vector<CardSettings> cards;
  for (const Json& entry : list.children()) {
    const std::string path = fmt::format("mining.devices[{}]", cards.size());
    implied_engine(entry, path);
    const CardName name = read_card_name(entry.is(Kind::kObject) ? entry["id"] : entry);
    for (std::size_t i = 0; i < cards.size(); ++i) {
      if (cards[i].card != name) continue;
      throw fault(entry, path, fmt::format("names the same card as devices[{}]; keep one of them", i));
    }
    cards.push_back({name, engine_of(entry["engine"].text()), text_of(entry["kernel"])});
  }
  return cards;
}

TemperatureSettings read_temperature(const Json& limits) {
  const int pause_at = static_cast<int>(limits["pause_at"].count());
  const int resume_at = static_cast<int>(number_of(limits["resume_at"]).value_or(pause_at - kDefaultCooling));
  if (resume_at >= pause_at) {
    throw fault(limits["resume_at"], "mining.temperature.resume_at",
                fmt::format("must be under pause_at ({}), since a card resumes once it has cooled; try {}", pause_at,
                            pause_at - kDefaultCooling));
  }
  return {pause_at, resume_at};
}

/// Refuses what contradicts the choice of the CPU as the one engine.
void check_cpu_alone(const Json& mining, const Settings& settings) {
  if (!settings.devices.empty()) {
    throw fault(mining["devices"], "mining.devices",
                R"(lists cards, but the engine is "cpu"; to mine on both, use engine "auto" and cpu.enabled true)");
  }
  if (settings.cpu.enabled == false) {
    throw fault(mining["cpu"]["enabled"], "mining.cpu.enabled",
                R"(is false, but the engine is "cpu"; remove it, or to stop mining set mining.enabled to false)");
  }
  if (settings.kernel && settings.cpu.kernel && settings.kernel != settings.cpu.kernel) {
    throw fault(mining["cpu"]["kernel"], "mining.cpu.kernel",
                fmt::format(R"(differs from mining.kernel, which is "{}"; keep one of them)", *settings.kernel));
  }
}

Settings read_section(const Json& mining, const std::filesystem::path& config) {
  Settings settings;
  settings.enabled = boolean_of(mining["enabled"]).value_or(settings.enabled);
  if (mining["plugin"]) settings.plugin = resolve(mining["plugin"].text(), config);
  settings.plugin_sha256 = text_of(mining["plugin_sha256"]);
  settings.engine = engine_of(mining["engine"].text());
  settings.kernel = text_of(mining["kernel"]);
  settings.devices = read_cards(mining["devices"]);
  const Json& cpu = mining["cpu"];
  settings.cpu = {boolean_of(cpu["enabled"]), number_of(cpu["threads"]), text_of(cpu["kernel"])};
  settings.pipelined = boolean_of(mining["pipelined"]).value_or(settings.pipelined);
  settings.batch_nonces = number_of(mining["batch_nonces"]);
  settings.duty_percent = number_of(mining["duty_percent"]).value_or(settings.duty_percent);
  if (mining["temperature"]) settings.temperature = read_temperature(mining["temperature"]);
  if (mining["http"]) settings.http = parse_listen_address(mining["http"]["listen"].text()).value_or(HttpSettings{});
  if (const auto seconds = number_of(mining["log_interval_seconds"])) {
    settings.log_interval = std::chrono::seconds(*seconds);
  }
  if (implied_engine(mining, "mining") == EngineKind::kCpu) check_cpu_alone(mining, settings);
  return settings;
}

[[noreturn]] void refuse(const std::filesystem::path& path, const TextError& error) {
  const std::string line = error.line() == 0 ? "" : fmt::format(":{}", error.line());
  throw ConfigError(fmt::format("{}{}: {}", path.string(), line, error.what()));
}

Settings apply_overrides(const config::Schema& schema, Json mining, const std::filesystem::path& path,
                         std::string_view overrides) {
  constexpr std::string_view kSource = "overrides";
  try {
    if (!overrides.empty()) {
      mining = merged(std::move(mining), without_lines(schema.check_section(Json::parse(config::decode(overrides)))));
    }
  } catch (const TextError& error) {
    refuse(kSource, {0, error.what()});
  }
  try {
    return read_section(mining, path);
  } catch (const TextError& error) {
    refuse(error.line() == 0 ? kSource : path, error);
  }
}

Json or_auto(const Json& value) { return value ? value : "auto"; }

Json engine_to_json(std::optional<EngineKind> engine) { return engine ? to_string(*engine) : "auto"; }

Json cards_to_json(const std::vector<CardSettings>& cards) {
  Json list = Json::array();
  for (const CardSettings& card : cards) {
    const auto* index = std::get_if<std::uint32_t>(&card.card);
    list.push(Json::object({{"id", index != nullptr ? Json(*index) : card_name(card.card)},
                            {"engine", engine_to_json(card.engine)},
                            {"kernel", or_auto(card.kernel)}}));
  }
  return list;
}

}  // namespace

Settings load_settings(const std::filesystem::path& path, std::string_view overrides) {
  if (path.empty()) return apply_overrides(config::Schema(), Json::object(), path, overrides);
  try {
    return parse_settings(config::read_bytes(path), path, overrides);
  } catch (const TextError& error) {
    refuse(path, error);
  }
}

Settings parse_settings(std::string_view bytes, const std::filesystem::path& path, std::string_view overrides) {
  try {
    const config::Schema schema;
    const std::string text = config::decode(bytes);
    return apply_overrides(schema, schema.check_file(Json::parse(config::tidy(text), text)), path, overrides);
  } catch (const TextError& error) {
    refuse(path, error);
  }
}

std::string card_name(const CardName& card) {
  if (const auto* address = std::get_if<PciAddress>(&card)) return to_string(*address);
  if (const auto* uuid = std::get_if<Uuid>(&card)) return to_string(*uuid);
  return std::to_string(std::get<std::uint32_t>(card));
}

std::string to_json(const Settings& settings) {
  const auto& [cpu_enabled, cpu_threads, cpu_kernel] = settings.cpu;
  const auto& temperature = settings.temperature;
  const Json mining = Json::object({
      {"enabled", settings.enabled},
      {"plugin", settings.plugin ? settings.plugin->string() : Json()},
      {"plugin_sha256", settings.plugin_sha256},
      {"engine", engine_to_json(settings.engine)},
      {"kernel", or_auto(settings.kernel)},
      {"devices", cards_to_json(settings.devices)},
      {"cpu",
       Json::object(
           {{"enabled", or_auto(cpu_enabled)}, {"threads", or_auto(cpu_threads)}, {"kernel", or_auto(cpu_kernel)}})},
      {"pipelined", settings.pipelined},
      {"batch_nonces", or_auto(settings.batch_nonces)},
      {"duty_percent", settings.duty_percent},
      {"temperature", temperature
                          ? Json::object({{"pause_at", temperature->pause_at}, {"resume_at", temperature->resume_at}})
                          : Json()},
      {"http", settings.http ? Json::object({{"listen", listen_address(*settings.http)}}) : Json()},
      {"log_interval_seconds", settings.log_interval.count()},
  });
  return Json::object({{"mining", mining}}).dump_indented();
}

std::optional<HttpSettings> parse_listen_address(std::string_view text) {
  HttpSettings http;
  const std::size_t colon = text.rfind(':');
  const std::string_view port = text.substr(colon + 1);
  const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), http.port);
  if (error != std::errc{} || end != port.data() + port.size()) return std::nullopt;

  const std::string_view host = text.substr(0, colon == std::string_view::npos ? 0 : colon);
  if (host.empty() || host == "localhost") return http;
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  http.address = bracketed ? host.substr(1, host.size() - 2) : host;
  in6_addr bytes{};
  const bool valid = host.find('\0') == std::string_view::npos &&
                     inet_pton(bracketed ? AF_INET6 : AF_INET, http.address.c_str(), &bytes) == 1;
  return valid ? std::optional(http) : std::nullopt;
}

std::string listen_address(const HttpSettings& http) {
  const bool ipv6 = http.address.find(':') != std::string::npos;
  return fmt::format("{}:{}", ipv6 ? "[" + http.address + "]" : http.address, http.port);
}

std::optional<EngineKind> engine_of_kernel(std::string_view kernel) {
  return config::Schema().knows_kernel(kernel) ? engine_of(kernel) : std::nullopt;
}

}  // namespace quarry
