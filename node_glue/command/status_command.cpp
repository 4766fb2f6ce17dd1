// `quarry status`: a running miner's /status, for a terminal.
#include <fmt/core.h>

#include "node_glue/command/commands.hpp"
#include "node_glue/command/console.hpp"
#include "node_glue/command/http_client.hpp"

namespace quarry::command {
namespace {

constexpr std::chrono::seconds kTimeLimit{10};
constexpr std::size_t kRecentBlocks = 10;

Endpoint configured_endpoint(const Flags& flags) {
  const std::optional<HttpSettings> http = flags.config.empty() ? HttpSettings{} : load_settings(flags.config).http;
  if (!http || http->port == 0) {
    throw UsageError(fmt::format(R"({} sets no port; add "http": {{"listen": "127.0.0.1:9900"}} to its mining section)",
                                 flags.config));
  }
  // A miner that listens everywhere listens on loopback too.
  const std::string host = http->address == "0.0.0.0" ? "127.0.0.1" : http->address == "::" ? "::1" : http->address;
  return {host, std::to_string(http->port)};
}

std::string count_blocks(const Json& counts) {
  std::string text = fmt::format("{} found", counts["found"].count());
  for (const char* fate : {"final", "pending", "orphaned", "refused", "unknown", "stale"}) {
    if (counts[fate].count() > 0) text += fmt::format(", {} {}", counts[fate].count(), fate);
  }
  return text;
}

std::string overview(const Json& status) {
  Table table;
  const auto add = [&](const std::string& name, const std::string& value, std::string_view suffix = "") {
    if (!value.empty()) table.add({name, fmt::format("{}{}", value, suffix)});
  };
  add("State", fmt::format("{} (for {})", status["reason"].text(), format_time(status["state_seconds"].number())));
  add("Health", status["health"]["status"].text());
  for (const Json& problem : status["health"]["problems"].children()) add("", problem.text());
  add("Hash rate", format_rate(status["hashrate"].number()));
  add("Verified rate", format_rate(status["verified_hashrate"].number()));
  add("Power", format_amount(status["power_watts"].number(), "W"));
  add("Height", status["height"].text());
  add("Difficulty", status["difficulty"].text());
  if (const auto share = status["network_share"].number()) add("Network share", fmt::format("{:.3g}%", 100 * *share));
  add("A block every", format_time(status["expected_block_seconds"].number()), ", on average");
  add("Effort", format_share(status["effort"].number()), " of an average wait");
  add("Blocks, this run", count_blocks(status["blocks"]));
  add("Blocks, in all", count_blocks(status["blocks"]["lifetime"]));
  if (const double hashes = status["hashes"].number().value_or(0); hashes > 0) {
    add("Work lost", format_share(status["hashes_lost"].number().value_or(0) / hashes, 3), " to template changes");
  }
  add("Quarry", fmt::format("{}, up {}", status["quarry"].text(), format_time(status["uptime_seconds"].number())));
  return table.str();
}

std::string device_table(const Json& devices) {
  Table table({"device", "name", "engine", "kernel", "state", ">rate", ">verified", ">temp", ">power", ">MH/J",
               ">faults", "note"});
  for (const Json& device : devices.children()) {
    table.add({device["id"].text(), device["name"].text(), device["engine"].text(), device["kernel"].text(),
               device["state"].text(), format_rate(device["hashrate"].number()),
               format_rate(device["verified_hashrate"].number()),
               format_amount(device["temperature_celsius"].number(), "C"),
               format_amount(device["power_watts"].number(), "W"),
               format_amount(device["megahashes_per_joule"].number(), "", 2), device["faults"].text(),
               device[device["reason"] ? "reason" : "last_fault"].text()});
  }
  return table.str();
}

std::string block_table(const Json& recent) {
  Table table({"found", ">height", "fate", "device", ">effort"});
  for (const Json& block : std::span(recent.children()).first(std::min(recent.children().size(), kRecentBlocks))) {
    table.add({block["time"].text(), block["height"].text(), block["fate"].text(), block["device"].text(),
               format_share(block["effort"].number(), 0)});
  }
  return table.str();
}

Json fetch_status(const Endpoint& endpoint) {
  try {
    Json status = Json::parse(http_get(endpoint, "/status", kTimeLimit));
    if (!status["quarry"] || !status["state"]) throw std::runtime_error("the reply is not Quarry's");
    return status;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("no status from {}: {}\nIs the node running, with mining.http.listen set to that?", endpoint.str(),
                    error.what()));
  }
}

}  // namespace

ExitCode run_status(const Flags& flags, const std::string& address) {
  const Json status = fetch_status(address.empty() ? configured_endpoint(flags) : Endpoint::parse(address));
  if (flags.json) {
    print(status.dump());
    return ExitCode::kDone;
  }
  print(overview(status));
  if (const Json& devices = status["devices"]; !devices.children().empty()) print("\n" + device_table(devices));
  if (const Json& recent = status["blocks"]["recent"]; !recent.children().empty()) print("\n" + block_table(recent));
  return ExitCode::kDone;
}

}  // namespace quarry::command
