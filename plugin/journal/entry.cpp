#include "plugin/journal/entry.hpp"

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <charconv>
#include <map>
#include <stdexcept>

#include "kernels/hex.hpp"
#include "plugin/journal/block_json.hpp"

namespace quarry {
namespace {

constexpr u64 kVersion = 1;
/// Names are cut to this, which bounds both a line and the memory that a block takes.
constexpr std::size_t kLongestName = 256;

/// The strings and numbers at the top level of one JSON object, as text. Its getters throw std::invalid_argument for a
/// value that is missing or malformed.
class Fields : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Fields> {
 public:
  bool parse(std::string_view line) {
    // RapidJSON 1.1 mishandles extreme exponents, so numbers are converted here. It also stops at a zero byte.
    constexpr unsigned kFlags =
        rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseValidateEncodingFlag;
    rapidjson::MemoryStream stream(line.data(), line.size());
    return !rapidjson::Reader().Parse<kFlags>(stream, *this).IsError() && stream.Tell() == line.size();
  }

  bool has(std::string_view key) const { return values_.contains(key); }

  const std::string& text(std::string_view key) const {
    const auto value = values_.find(key);
    if (value == values_.end()) throw std::invalid_argument("missing field");
    return value->second;
  }

  template <class Number>
  Number number(std::string_view key) const {
    const std::string& digits = text(key);
    Number value{};
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc{} || end != digits.data() + digits.size()) throw std::invalid_argument("malformed number");
    return value;
  }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON finds these by name.
  bool StartObject() { return enter(); }
  bool StartArray() { return depth_ > 0 && enter(); }
  bool EndObject(rapidjson::SizeType) { return leave(); }
  bool EndArray(rapidjson::SizeType) { return leave(); }
  bool Key(const char* text, rapidjson::SizeType length, bool) {
    key_.assign(text, length);
    return true;
  }
  /// Numbers come here too.
  bool String(const char* text, rapidjson::SizeType length, bool) {
    if (depth_ == 1) values_[key_].assign(text, length);
    return true;
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  bool enter() {
    ++depth_;
    return true;
  }
  bool leave() {
    --depth_;
    return true;
  }

  std::map<std::string, std::string, std::less<>> values_;
  std::string key_;
  int depth_ = 0;
};

u64 height_in(const Fields& fields) { return fields.has("height") ? fields.number<u64>("height") : 0; }

std::string name_in(const Fields& fields, std::string_view key) {
  return fields.has(key) ? fields.text(key).substr(0, kLongestName) : "";
}

Block read_block(const Fields& fields, WallTime time) {
  return {.found_at = time,
          .height = height_in(fields),
          .pre_hash = from_hex<PreHash>(fields.text("pre_hash")),
          .seal = from_hex<Seal>(fields.text("seal")),
          .difficulty = Difficulty::from_decimal(fields.text("difficulty")),
          .device = name_in(fields, "device"),
          .kernel = name_in(fields, "kernel"),
          .effort = fields.has("effort") ? std::optional(fields.number<double>("effort")) : std::nullopt};
}

std::optional<Entry> read_entry(const Fields& fields) {
  if (fields.number<u64>("version") != kVersion) return std::nullopt;
  const std::optional<WallTime> time = parse_time(fields.text("time"));
  if (!time) return std::nullopt;
  const std::string& event = fields.text("event");
  if (event == "found") return read_block(fields, *time);

  const std::optional<Fate> fate = event == "fate" ? parse_fate(fields.text("fate")) : std::nullopt;
  if (!fate) return std::nullopt;
  Outcome outcome{.seal = from_hex<Seal>(fields.text("seal")), .fate = *fate, .height = height_in(fields)};
  if (fields.has("block_hash")) outcome.hash = from_hex<BlockHash>(fields.text("block_hash"));
  return DatedOutcome{*time, outcome};
}

void write_event(JsonWriter& json, Block block) {
  block.device.resize(std::min(block.device.size(), kLongestName));
  block.kernel.resize(std::min(block.kernel.size(), kLongestName));
  json.field("event", "found");
  write_finding(json, block);
}

void write_event(JsonWriter& json, const DatedOutcome& dated) {
  json.field("event", "fate");
  json.field("time", format_time(dated.time));
  write_height(json, dated.outcome.height);
  json.field("fate", to_string(dated.outcome.fate));
  json.field("seal", to_hex(dated.outcome.seal));
  write_block_hash(json, dated.outcome.hash);
}

}  // namespace

std::string format_entry(const Entry& entry) {
  JsonWriter json;
  json.object([&] {
    json.field("version", kVersion);
    std::visit([&](const auto& event) { write_event(json, event); }, entry);
  });
  return json.str() + '\n';
}

std::optional<Entry> parse_entry(std::string_view line) {
  Fields fields;
  if (line.size() > kLongestLine || !fields.parse(line)) return std::nullopt;
  try {
    return read_entry(fields);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

}  // namespace quarry
