#include "config/schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "config/settings.hpp"
#include "config/spelling.hpp"

namespace quarry::embedded {
std::span<const std::byte> config_schema();
}

namespace quarry::config {
namespace {

using Kind = Json::Kind;
using Rules = std::vector<const Json*>;

constexpr std::string_view kSection = "mining";

std::string in_quotes(std::string_view text) { return fmt::format("\"{}\"", excerpt(text)); }

std::string describe(const Json& value) {
  switch (value.kind()) {
    case Kind::kNull:
      return "null";
    case Kind::kString:
      return in_quotes(value.text());
    case Kind::kArray:
      return "a list";
    case Kind::kObject:
      return "an object";
    default:
      return excerpt(value.text());
  }
}

std::vector<std::string> keys_of(const Json& object) {
  std::vector<std::string> keys;
  for (const Json& member : object.children()) keys.push_back(member.key());
  return keys;
}

bool lists(const Json& array, std::string_view text) {
  return std::ranges::find(array.children(), text, &Json::text) != array.children().end();
}

TextError repeated(const Json& member, const Json& first, std::string_view path) {
  return fault(member, path, fmt::format("repeated key, first given on line {}; keep one of them", first.line()));
}

std::optional<Json> read_integer(const Json& value, const Json& rule) {
  std::optional<std::int64_t> number;
  if (value.is(Kind::kNumber)) number = parse_decimal(value.text());
  if (value.is(Kind::kString)) {
    const std::string text = fold(value.text());
    number = parse_typed_number(text);
    for (const Json& unit : rule["x-units"].children()) {
      if (number || !text.ends_with(unit.text())) continue;
      number = parse_typed_number(trim(std::string_view(text).substr(0, text.size() - unit.text().size())));
    }
  }
  if (!number || std::cmp_less(*number, rule["minimum"].count()) ||
      std::cmp_greater(*number, rule["maximum"].count())) {
    return std::nullopt;
  }
  return *number;
}

std::optional<Json> read_string(const std::string& text, std::string_view format) {
  const std::string folded = fold(text);
  bool valid = false;
  if (format == "path") {
    const auto is_control = [](unsigned char c) { return c < 0x20 || c == 0x7f; };
    if (!folded.empty() && !text.starts_with('~') && std::ranges::none_of(text, is_control)) return text;
  } else if (format == "sha256") {
    valid = folded.size() == 64 && folded.find_first_not_of("0123456789abcdef") == std::string::npos;
  } else if (format == "pci-address") {
    valid = PciAddress::parse(folded).has_value();
  } else if (format == "card-uuid") {
    valid = Uuid::parse(folded).has_value();
  } else if (format == "listen-address") {
    valid = parse_listen_address(folded).has_value();
  }
  return valid ? std::optional<Json>(std::in_place, folded) : std::nullopt;
}

/// The plain spelling of a value that holds no others, if the rule takes it.
std::optional<Json> read_scalar(const Json& value, const Json& rule) {
  const std::string& type = rule["type"].text();
  if (type == "integer") return read_integer(value, rule);
  if (type == "null" && !value) return std::optional<Json>(std::in_place);
  if (type == "string" && value.is(Kind::kString)) return read_string(value.text(), rule["format"].text());

  std::string word = fold(value.text());
  std::ranges::replace(word, '_', '-');
  if (type == "boolean" && (word == "true" || word == "false")) return word == "true";
  if (lists(rule["enum"], word)) return word;
  return std::nullopt;
}

class Checker {
 public:
  explicit Checker(const Json& root) : root_(root) {}

  Json check(const Json& value, const Json& schema, const std::string& path) const {
    const Rules rules = alternatives(schema);
    for (const Json* rule : rules) {
      if (auto plain = read(value, *rule, path)) return std::move(*plain).placed(value.key(), value.line());
    }
    throw fault(value, path,
                fmt::format("expected {}; found {}{}", expected(rules), describe(value), hint(value, rules)));
  }

 private:
  /// The simple rules that a schema offers, through "$ref" and "anyOf".
  Rules alternatives(const Json& schema) const {
    if (const std::string& reference = schema["$ref"].text(); !reference.empty()) {
      return alternatives(root_["definitions"][reference.substr(reference.rfind('/') + 1)]);
    }
    if (!schema["anyOf"]) return {&schema};
    Rules rules;
    for (const Json& option : schema["anyOf"].children()) {
      for (const Json* rule : alternatives(option)) rules.push_back(rule);
    }
    return rules;
  }

  std::optional<Json> read(const Json& value, const Json& rule, const std::string& path) const {
    const std::string& type = rule["type"].text();
    if (type == "object" && value.is(Kind::kObject)) return read_object(value, rule, path);
    if (type == "array" && value.is(Kind::kArray)) return read_array(value, rule, path);
    return read_scalar(value, rule);
  }

  Json read_object(const Json& object, const Json& rule, const std::string& path) const {
    Json plain = Json::object();
    for (const Json& member : object.children()) {
      const std::string member_path = path + "." + excerpt(member.key());
      const Json* schema = rule["properties"].find(member.key());
      if (schema == nullptr) throw fault(member, member_path, "unknown key; " + suggest_key(member.key(), rule));
      if (const Json* first = plain.find(member.key())) throw repeated(member, *first, member_path);
      plain.push(check(member, *schema, member_path));
    }
    for (const Json& key : rule["required"].children()) {
      if (plain.find(key.text()) == nullptr) throw fault(object, path, "add the key " + in_quotes(key.text()));
    }
    return plain;
  }

  Json read_array(const Json& array, const Json& rule, const std::string& path) const {
    if (array.children().size() > rule["maxItems"].count()) {
      throw fault(array, path, fmt::format("expected at most {} entries", rule["maxItems"].count()));
    }
    Json plain = Json::array();
    for (const Json& item : array.children()) {
      plain.push(check(item, rule["items"], fmt::format("{}[{}]", path, plain.children().size())));
    }
    return plain;
  }

  /// Lists every name by which someone might mean a key under `rule`, and beside each, how that key is written.
  void list_keys(const Json& rule, const std::string& parent, std::vector<std::string>& names,
                 std::vector<std::string>& spellings) const {
    for (const Json& property : rule["properties"].children()) {
      names.push_back(property.key());
      if (!parent.empty()) names.push_back(parent + "_" + property.key());
      for (const Json& mistake : property["x-mistakes"].children()) names.push_back(mistake.text());
      spellings.resize(names.size(),
                       in_quotes(property.key()) + (parent.empty() ? "" : " inside " + in_quotes(parent)));
    }
    for (const Json& property : rule["properties"].children()) {
      for (const Json* inner : alternatives(property)) list_keys(*inner, property.key(), names, spellings);
    }
  }

  std::string suggest_key(std::string_view key, const Json& rule) const {
    std::vector<std::string> names, spellings;
    list_keys(rule, "", names, spellings);
    if (const auto match = nearest(key, names)) return fmt::format("did you mean {}?", spellings[*match]);
    return "remove it, or use " + one_of(keys_of(rule["properties"]));
  }

  static std::string expected(const Rules& rules) {
    std::vector<std::string> choices;
    for (const Json* pointer : rules) {
      const Json& rule = *pointer;
      const std::string& type = rule["type"].text();
      for (const Json& word : rule["enum"].children()) choices.push_back(in_quotes(word.text()));
      if (type == "boolean") choices.insert(choices.end(), {"true", "false"});
      if (type == "string") choices.push_back(rule["title"].text());
      if (type == "null") choices.emplace_back("null");
      if (type == "array") choices.emplace_back("a list in [ ]");
      if (type == "object") choices.push_back("an object in { } with " + one_of(keys_of(rule["properties"])));
      if (type == "integer") {
        choices.push_back(fmt::format("a whole number from {} to {}", rule["minimum"].text(), rule["maximum"].text()));
      }
    }
    return one_of(choices);
  }

  static std::string hint(const Json& value, const Rules& rules) {
    if (!value.is(Kind::kString)) return "";
    std::vector<std::string> words;
    for (const Json* rule : rules) {
      if ((*rule)["type"].text() == "integer" && is_doubtful_number(trim(value.text()))) {
        return ", which reads differently from country to country; write plain digits";
      }
      for (const Json& word : (*rule)["enum"].children()) words.push_back(word.text());
    }
    const auto match = nearest(value.text(), words);
    return match ? fmt::format("; did you mean \"{}\"?", words[*match]) : "";
  }

  const Json& root_;
};

Json parse_schema() {
  const std::span<const std::byte> bytes = embedded::config_schema();
  return Json::parse({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace

TextError fault(const Json& value, std::string_view path, std::string_view problem) {
  return {value.line(), fmt::format("{}: {}", path, problem)};
}

Schema::Schema() : root_(parse_schema()) {}

Json Schema::check_file(const Json& file) const {
  constexpr std::string_view kSmallest = R"({"mining": {"enabled": true}})";
  if (!file.is(Kind::kObject)) {
    throw TextError(file.line(), fmt::format("expected an object such as {}; found {}", kSmallest, describe(file)));
  }
  const Json* section = file.find(kSection);
  if (section == nullptr) {
    for (const Json& member : file.children()) {
      if (!nearest(member.key(), {std::string(kSection), "miner"})) continue;
      throw fault(member, excerpt(member.key()), R"(there is no "mining" section; did you mean "mining" here?)");
    }
    throw TextError(file.line(), fmt::format("there is no \"mining\" section; add one, as in {}", kSmallest));
  }
  for (const Json& member : file.children()) {
    if (member.key() == kSection && &member != section) throw repeated(member, *section, kSection);
  }
  return check_section(*section);
}

Json Schema::check_section(const Json& section) const {
  return Checker(root_).check(section, root_["properties"][kSection], std::string(kSection));
}

bool Schema::knows_kernel(std::string_view id) const {
  const Json& definitions = root_["definitions"];
  return lists(definitions["gpu_kernel"]["enum"], id) || lists(definitions["cpu_kernel"]["enum"], id);
}

}  // namespace quarry::config
