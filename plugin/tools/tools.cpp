#include "config/json.hpp"
#include "plugin/tools/session.hpp"

namespace quarry {
namespace {

struct ToolRequest {
  std::string tool;
  u64 count = 1'000'000;
};

config::Json parse_object(std::string_view text) {
  try {
    config::Json json = config::Json::parse(text);
    if (!json.is(config::Json::Kind::kObject)) throw std::invalid_argument("the request is not a JSON object");
    return json;
  } catch (const config::TextError& error) {
    throw std::invalid_argument(fmt::format("the request is not JSON: {}", error.what()));
  }
}

ToolRequest parse_request(std::string_view text) {
  const config::Json json = parse_object(text);
  ToolRequest request{json["tool"].text()};
  for (const config::Json& member : json.children()) {
    if (member.key() == "count" && request.tool == "parity") {
      request.count = member.count();
      if (request.count == 0) throw std::invalid_argument("the request's count is not a whole number of at least 1");
    } else if (member.key() != "tool") {
      throw std::invalid_argument(fmt::format("the request has an unknown key, \"{}\"", member.key()));
    }
  }
  return request;
}

}  // namespace

std::vector<Placement> ToolSession::placements() const {
  const Settings settings = load_settings(options.config_path, options.overrides);
  Plan plan = make_plan(settings, Survey(environment, engines_needed(settings)).wait(), environment);
  for (const auto& [level, line] : plan.notes) log->write(level, line);
  return std::move(plan.placements);
}

void ToolSession::progress(std::string_view step, u64 done, u64 total) const {
  JsonWriter json;
  json.object([&] {
    json.field("event", "progress");
    json.field("step", step);
    json.field("done", done);
    json.field("total", total);
  });
  if (!output_(json.str())) throw Cancelled{};
}

void ToolSession::result(std::string_view tool, const std::function<void(JsonWriter&)>& write_fields) const {
  JsonWriter json;
  json.object([&] {
    json.field("event", "result");
    json.field("tool", tool);
    write_fields(json);
  });
  log->close();  // So that what was logged comes first.
  output_(json.str());
}

void write_identity(JsonWriter& json, const Placement& placement) {
  json.field("index", placement.index);
  json.field("name", placement.routes.front().name);
  json.field("engine", to_string(placement.routes.front().engine));
}

void run_tool(const HostOptions& options, const Environment& environment, std::string_view request,
              const ToolOutput& output) {
  const ToolRequest parsed = parse_request(request);
  const ToolSession session(options, environment, output);
  try {
    if (parsed.tool == "devices") return list_devices(session);
    if (parsed.tool == "parity") return check_parity(session, parsed.count);
    if (parsed.tool == "tune") return tune(session);
  } catch (const ToolSession::Cancelled&) {
    return;
  }
  throw std::invalid_argument(fmt::format("there is no tool \"{}\", only devices, parity and tune", parsed.tool));
}

}  // namespace quarry
