// `quarry devices`, `parity` and `tune`: the plugin does the work, and these show its result.
#include <fmt/core.h>

#include <algorithm>

#include "node_glue/command/commands.hpp"
#include "node_glue/command/console.hpp"

namespace quarry::command {
namespace {

void show_progress(const Json& step) {
  const double done = step["done"].number().value_or(0), total = step["total"].number().value_or(0);
  progress(fmt::format("{} {}", step["step"].text(), total > 0 ? format_share(done / total, 0) : ""));
}

/// Runs a tool, and prints its result as JSON or as `describe` puts it.
Json run_and_show(const Flags& flags, const Json& request, std::string (*describe)(const Json&)) {
  const Session session(flags, Json::object(), host::LogLevel::kWarning);
  Json result = host::run_tool(session.plugin, session.options, request, show_progress);
  print(flags.json ? result.dump() : describe(result));
  return result;
}

std::string label_of(const Json& device) {
  return device["index"] ? fmt::format("{}: {}", device["index"].text(), device["name"].text()) : device["name"].text();
}

std::string describe_engine(const Json& engine, const Json& device) {
  if (!engine["usable"].is_true()) return "unusable: " + engine["why"].text();
  std::string text = device["auto"].text() == engine["engine"].text() ? "chosen by auto; kernels" : "kernels";
  for (const Json& kernel : engine["kernels"].children()) text += " " + kernel.text();
  return engine["driver"].text().empty() ? text : fmt::format("{} ({})", text, engine["driver"].text());
}

std::string describe_devices(const Json& result) {
  std::string text;
  for (const Json& device : result["devices"].children()) {
    Table facts;
    if (device["pci"]) facts.add({"  pci", device["pci"].text()});
    if (device["uuid"]) facts.add({"  uuid", device["uuid"].text()});
    for (const Json& engine : device["engines"].children()) {
      facts.add({"  " + engine["engine"].text(), describe_engine(engine, device)});
    }
    if (device["other_processes"].count() > 0) {
      facts.add({"  busy", fmt::format("other processes on it: {}", device["other_processes"].text())});
    }
    text += fmt::format("{} ({}{})\n{}\n", label_of(device), device["class"].text(),
                        device["auto"] ? "" : "; auto skips it", facts.str());
  }
  for (const Json& engine : result["unavailable"].children()) {
    text += fmt::format("{} is unavailable: {}\n", engine["engine"].text(), engine["why"].text());
  }
  return text.substr(0, text.size() - 1);
}

std::string describe_parity(const Json& result) {
  Table table(
      {"device", "kernel", "shape", ">nonces", ">misses", ">hits", ">missed", ">false", ">bad seals", "result"});
  for (const Json& run : result["runs"].children()) {
    table.add({label_of(run), run["kernel"].text(), run["shape"].text(), run["count"].text(), run["misses"].text(),
               run["expected_hits"].text(), run["missed_hits"].text(), run["false_hits"].text(),
               run["bad_seals"].text(), run["passed"].is_true() ? "passed" : "FAILED " + run["error"].text()});
  }
  return table.str();
}

std::string describe_tuning(const Json& result) {
  Table table({"device", "kernel", "shape", ">rate", "result"});
  for (const Json& device : result["devices"].children()) {
    const char* best = device["stored"].is_true() ? "best, stored" : "best";
    for (const Json& variant : device["variants"].children()) {
      table.add({label_of(device), variant["kernel"].text(), variant["shape"].text(),
                 format_rate(variant["rate"].number()), variant["best"].is_true() ? best : variant["error"].text()});
    }
  }
  return table.str();
}

}  // namespace

ExitCode run_devices(const Flags& flags) {
  run_and_show(flags, Json::object({{"tool", "devices"}}), describe_devices);
  return ExitCode::kDone;
}

ExitCode run_parity(const Flags& flags, u64 count) {
  const Json result = run_and_show(flags, Json::object({{"tool", "parity"}, {"count", count}}), describe_parity);
  return result["passed"].is_true() ? ExitCode::kDone : ExitCode::kFailed;
}

ExitCode run_tune(const Flags& flags) {
  const Json result = run_and_show(flags, Json::object({{"tool", "tune"}}), describe_tuning);
  for (const Json& device : result["devices"].children()) {
    const auto is_best = [](const Json& variant) { return variant["best"].is_true(); };
    if (std::ranges::none_of(device["variants"].children(), is_best)) {
      throw std::runtime_error(fmt::format("no kernel works on {}", label_of(device)));
    }
  }
  return ExitCode::kDone;
}

}  // namespace quarry::command
