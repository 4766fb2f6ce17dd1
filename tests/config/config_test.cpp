#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/schema.h>
#include <sys/stat.h>

#include "config/json.hpp"
#include "config/settings.hpp"
#include "config/source.hpp"
#include "config/spelling.hpp"
#include "tests/support/test.hpp"

using namespace quarry;
using config::Json;
using test::has;
namespace fs = std::filesystem;

namespace {

fs::path in_source(std::string_view path) { return fs::path(QUARRY_SOURCE_DIR) / path; }

Json read_json(const fs::path& path) { return Json::parse(test::read_file(path)); }

Json effective(const Settings& settings) { return Json::parse(to_json(settings))["mining"]; }

std::string refusal(const fs::path& path, std::string_view overrides = {}) {
  try {
    load_settings(path, overrides);
  } catch (const ConfigError& error) {
    return error.what();
  }
  return "accepted";
}

/// The verdict of a stock validator, as an editor would give it.
bool fits_schema(const std::string& text) {
  rapidjson::Document schema, document;
  schema.Parse(test::read_file(in_source("config/node.schema.json")).c_str());
  document.Parse<rapidjson::kParseCommentsFlag>(text.c_str());
  const rapidjson::SchemaDocument rules(schema);
  rapidjson::SchemaValidator validator(rules);
  return !document.HasParseError() && document.Accept(validator);
}

Json defaults_of(const Json& schema) {
  if (const Json* value = schema.find("default")) return *value;
  Json defaults = Json::object();
  for (const Json& property : schema["properties"].children()) defaults.set(property.key(), defaults_of(property));
  return defaults;
}

}  // namespace

TEST_CASE("the shared cases are accepted and refused as their manifest says") {
  const fs::path folder = in_source("tests/config/cases");
  std::string text = test::read_file(folder / "manifest.json");
  for (std::size_t at = 0; (at = text.find("{dir}")) != std::string::npos;) text.replace(at, 5, folder.string());
  const Json manifest = Json::parse(text);
  const auto is_json = [](const fs::path& file) { return file.extension() == ".json"; };
  REQUIRE(std::count_if(fs::directory_iterator(folder), {}, is_json) == std::ssize(manifest["cases"].children()) + 1);

  for (const Json& entry : manifest["cases"].children()) {
    const fs::path file = folder / entry["file"].text();
    const std::string message = refusal(file);
    CAPTURE(file, message);
    if (entry["accept"].is_true()) {
      Json expected = manifest["defaults"];
      for (const Json& setting : entry["settings"].children()) expected.set(setting.key(), setting);
      const Settings settings = load_settings(file);
      CHECK(effective(settings).dump() == expected.dump());
      CHECK(parse_settings(to_json(settings), "/elsewhere/node.json") == settings);
      CHECK(fits_schema(to_json(settings)));
    } else {
      const std::string place = fmt::format("{}:{}: ", file.string(), entry["line"].text());
      CHECK(message.starts_with(place));
      for (const Json& part : entry["parts"].children())
        CHECK_THAT(message.substr(file.string().size()), has(part.text()));
    }
  }
}

TEST_CASE("every example loads, mines, and fits the schema") {
  int count = 0;
  for (const fs::path& file : fs::directory_iterator(in_source("config/examples"))) {
    CAPTURE(file);
    CHECK(load_settings(file).enabled);
    CHECK(fits_schema(test::read_file(file)));
    ++count;
  }
  CHECK(count == 5);
  CHECK_FALSE(fits_schema(R"({"mining": {"engine": "fast"}})"));
}

TEST_CASE("the schema, the reference example and Settings have the same keys and defaults") {
  const Json defaults = effective(Settings{});
  CHECK(defaults_of(read_json(in_source("config/node.schema.json")))["mining"].dump() == defaults.dump());
  CHECK(read_json(in_source("config/examples/reference.json"))["mining"].dump() == effective({.enabled = true}).dump());
}

TEST_CASE("the rig example gives the typed settings") {
  const Settings settings = load_settings(in_source("config/examples/rig.json"));
  REQUIRE(settings.devices.size() == 3);
  CHECK(settings.devices[0] == CardSettings{0U});
  CHECK(settings.devices[1] == CardSettings{PciAddress{0, 0x41, 0, 0}, std::nullopt, "cuda-loop"});
  CHECK(std::get<Uuid>(settings.devices[2].card).bytes[15] == 0x48);
  CHECK(settings.devices[2].engine == EngineKind::kVulkan);
  CHECK(settings.cpu == CpuSettings{true, 4});
  CHECK(settings.temperature == TemperatureSettings{.pause_at = 85, .resume_at = 75});
  CHECK(settings.http == HttpSettings{"0.0.0.0", 9900});
}

TEST_CASE("overrides win key by key, and take the blame for their own faults") {
  const test::TemporaryFolder folder;
  const fs::path file = folder.write("node.json", R"({"mining": {"engine": "cuda", "devices": [0, 1], "http": {},
                                                     "cpu": {"enabled": true, "threads": 3}}})");
  const Settings settings = load_settings(file, R"({"cpu": {"threads": 2}, "devices": [1], "http": null})");
  CHECK(settings == Settings{.engine = EngineKind::kCuda, .devices = {{1U}}, .cpu = {true, 2}});
  CHECK(load_settings({}, R"({"enabled": true})") == Settings{.enabled = true});
  CHECK(load_settings({}) == Settings{});

  CHECK(refusal(file, R"({"cpu": {"threads": 0}})").starts_with("overrides: mining.cpu.threads: "));
  CHECK(refusal(file, R"({"kernel": "vulkan-u32"})").starts_with("overrides: mining.kernel: "));
  CHECK(refusal(file, "{").starts_with("overrides: "));
  CHECK(refusal(file, R"({"engine": "cpu"})").starts_with(file.string() + ":1: mining.devices: "));
}

TEST_CASE("a relative plugin starts at the file, also when the file is named by a relative path") {
  const Settings settings = parse_settings(R"({"mining": {"plugin": "lib/q.so"}})", "chain/node.json");
  CHECK(settings.plugin == fs::current_path() / "chain/lib/q.so");
  CHECK(parse_settings(R"({"mining": {"plugin": "q.so"}})", "node.json").plugin == fs::current_path() / "q.so");
}

TEST_CASE("what is not a config file is refused at once, by name") {
  const test::TemporaryFolder folder;
  CHECK(refusal(folder.path() / "none") ==
        (folder.path() / "none: cannot be read: No such file or directory").string());
  CHECK_THAT(refusal(folder.path()), has("is a folder"));
  REQUIRE(mkfifo((folder.path() / "pipe").c_str(), 0600) == 0);
  CHECK_THAT(refusal(folder.path() / "pipe"), has("not a regular file"));

  std::string text = R"({"mining": {}})";
  text.resize(config::kMaxFileSize, ' ');
  CHECK(refusal(folder.write("full", text)) == "accepted");
  CHECK_THAT(refusal(folder.write("over", text + " ")), has("1 MiB"));
  CHECK_THAT(refusal(folder.write("deep", std::string(config::kMaxFileSize, '['))), has("32 levels"));
}

TEST_CASE("a message is one short line, whatever the file holds") {
  const test::TemporaryFolder folder;
  const std::string text = "\\u001b[2J\\n" + std::string(5000, 'x');
  for (const std::string& member : {fmt::format(R"("{}": 1)", text), fmt::format(R"("engine": "{}")", text)}) {
    const std::string message = refusal(folder.write("node.json", R"({"mining": {)" + member + "}}"));
    CHECK_THAT(message, has("\\x1b[2J\\x0axxx"));
    CHECK(message.size() < 500);
  }
}

TEST_CASE("a fault of syntax quotes its line as it was written") {
  const test::TemporaryFolder folder;
  const fs::path file = folder.write("node.json", "{\"mining\": {\"http\": {\n  \"listen\": 127.0.0.1:9900\n}}}");
  CHECK_THAT(refusal(file), has(R"(:2: not valid JSON, in `"listen": 127.0.0.1:9900`)"));
}

TEST_CASE("numbers are read exactly, or not at all") {
  using config::parse_typed_number;
  CHECK(parse_typed_number("999999999999999999") == 999'999'999'999'999'999);
  CHECK(parse_typed_number("0e4000000000") == 0);
  CHECK(parse_typed_number("1.5e3") == 1500);
  CHECK(parse_typed_number("-12") == -12);
  CHECK(parse_typed_number("1000.000") == 1000);
  for (const char* text :
       {"",     ".",      "-",  "+",         "e",  "1e",   "1e+-1",       "+-0", "1e19", "1e-1",   "1.2.3",
        "1,00", "1,0000", "1_", "1,000_000", "0x", "0x-1", "0x100000000", "nan", "inf",  "12,000", "1e4000000000"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_typed_number(text));
  }
}

TEST_CASE("each kernel id names its engine") {
  CHECK(engine_of_kernel("cuda") == EngineKind::kCuda);
  CHECK(engine_of_kernel("cuda-wgmma") == EngineKind::kCuda);
  CHECK(engine_of_kernel("vulkan-u64") == EngineKind::kVulkan);
  CHECK(engine_of_kernel("cpu-avx512") == EngineKind::kCpu);
  CHECK_FALSE(engine_of_kernel("cuda-fast"));
  CHECK_FALSE(engine_of_kernel("auto"));
}
